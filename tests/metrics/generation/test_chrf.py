import pytest
from sacrebleu import CHRF

from support.laws import check_laws, value_of
from support.texts import examples_of, random_pairs, reference_sets
from textgauge.core.errors import InputError
from textgauge.metrics.catalog import create

PREDICTIONS, REFERENCES = random_pairs(120, most_references=3, longest=12)
EXAMPLES = examples_of(PREDICTIONS, REFERENCES)


@pytest.mark.parametrize(
    ("spelling", "options"),
    [
        ("chrf", {}),
        ("chrf++", {"word_order": 2}),
        ("chrf++(lowercase=true)", {"word_order": 2, "lowercase": True}),
        ("chrf(whitespace=true)", {"whitespace": True}),
        ("chrf(eps_smoothing=true)", {"eps_smoothing": True}),
        ("chrf(char_order=3,word_order=1,beta=1)", {"char_order": 3, "word_order": 1, "beta": 1}),
    ],
)
def test_equals_sacrebleu_by_corpus_and_by_sentence(spelling, options):
    standard, metric = CHRF(**options), create("generation", spelling)
    corpus = standard.corpus_score(PREDICTIONS, reference_sets(REFERENCES))
    assert value_of(EXAMPLES, spelling) == pytest.approx(corpus.score)
    pairs = zip(PREDICTIONS, REFERENCES, strict=True)
    expected = [standard.sentence_score(*pair).score for pair in pairs]
    assert metric.per_example(metric.statistic.count(EXAMPLES)) == pytest.approx(expected)


@pytest.mark.parametrize("longest", [40, 150, 4000])
def test_longer_texts_equal_sacrebleu(longest):
    predictions, references = random_pairs(4000 // longest + 1, 1, 2, longest=longest)
    expected = CHRF().corpus_score(predictions, reference_sets(references)).score
    assert value_of(examples_of(predictions, references), "chrf") == pytest.approx(expected)


@pytest.mark.parametrize("spelling", ["chrf", "chrf++"])
def test_laws(spelling):
    check_laws(EXAMPLES, spelling)


def test_the_ends_of_the_scale_are_exact():
    texts = ["the red boat", "是"]
    assert value_of(examples_of(texts, texts), "chrf++") == 100
    assert value_of(examples_of([None, ""], texts), "chrf++") == 0


@pytest.mark.parametrize("options", ["char_order=0", "word_order=-1", "beta=0", "beta=1e200"])
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError):
        create("generation", f"chrf({options})")
