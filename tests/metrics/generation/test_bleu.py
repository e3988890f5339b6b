import pytest
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from sacrebleu import BLEU

import textgauge as tg
from support.laws import check_laws, value_of
from support.texts import ENGLISH, examples_of, random_pairs, reference_sets
from textgauge.core.errors import InputError
from textgauge.metrics.catalog import create

PREDICTIONS, REFERENCES = random_pairs(150, most_references=3)
EXAMPLES = examples_of(PREDICTIONS, REFERENCES)
BOAT = "the red boat left early"


def per_example(examples, spelling):
    metric = create("generation", spelling).settle(examples)
    return metric.per_example(metric.statistic.count(examples))


def bleu(predictions, references, spelling="bleu"):
    return value_of(examples_of(predictions, references), spelling)


def notes(predictions, references, spelling="bleu"):
    run = tg.score("generation", prediction=predictions, reference=references, metrics=[spelling])
    return " ".join(run.to_dict()["notes"])


@pytest.mark.parametrize(
    ("options", "standard"),
    [
        *((f"tokenize={t}", {"tokenize": t}) for t in ["13a", "intl", "zh", "char", "none"]),
        ("tokenize=13a,lowercase=true", {"lowercase": True}),
        ("tokenize=13a,max_order=1", {"max_ngram_order": 1}),
        ("tokenize=13a,max_order=9", {"max_ngram_order": 9}),
        *((f"tokenize=13a,smooth={s}", {"smooth_method": s}) for s in ["none", "floor", "add-k"]),
        ("tokenize=13a,smooth=add-k,smooth_value=2", {"smooth_method": "add-k", "smooth_value": 2}),
    ],
)
def test_equals_sacrebleu_by_corpus_and_by_sentence(options, standard):
    corpus = BLEU(**standard).corpus_score(PREDICTIONS, reference_sets(REFERENCES))
    assert value_of(EXAMPLES, f"bleu({options})") == pytest.approx(corpus.score)
    sentence = BLEU(effective_order=True, **standard).sentence_score
    expected = [sentence(*pair).score for pair in zip(PREDICTIONS, REFERENCES, strict=True)]
    assert per_example(EXAMPLES, f"bleu({options})") == pytest.approx(expected)


def test_method4_equals_nltk_by_sentence():
    predictions, references = random_pairs(200, 1, 2, ENGLISH.split(), [" "], longest=10)
    smoothing = SmoothingFunction().method4
    expected = [
        100 * sentence_bleu([r.split() for r in texts], p.split(), smoothing_function=smoothing)
        for p, texts in zip(predictions, references, strict=True)
    ]
    found = per_example(examples_of(predictions, references), "bleu(tokenize=none,smooth=method4)")
    assert found == pytest.approx(expected, abs=1e-9)


def test_long_documents_equal_sacrebleu():
    predictions, references = random_pairs(3, 2, 2, longest=9000)
    expected = BLEU().corpus_score(predictions, reference_sets(references)).score
    assert bleu(predictions, references, "bleu(tokenize=13a)") == pytest.approx(expected)


def test_laws():
    check_laws(EXAMPLES, "bleu")


def test_details_explain_the_score():
    examples = examples_of([BOAT, "nobody saw it go away"], [BOAT, "we had soup for lunch today"])
    metric = create("generation", "bleu").settle(examples)
    details = metric.details(metric.statistic.count(examples).total)
    assert (details["precision_4"], details["reference_length"]) == (50, 11)
    assert details["brevity_penalty"] == pytest.approx(0.904837)


def test_a_perfect_corpus_scores_exactly_100():
    texts = [f"{BOAT} today", "yes"]
    assert bleu(texts, texts) == 100


def test_a_missing_prediction_is_an_empty_one():
    assert bleu([BOAT, None], [BOAT, BOAT]) == bleu([BOAT, ""], [BOAT, BOAT]) < 100
    assert bleu([None], [BOAT]) == 0


def test_a_corpus_without_4_grams_scores_0_and_says_why():
    assert bleu(["thank you"], ["thank you"]) == 0
    assert "4-grams" in notes(["thank you"], ["thank you"])
    assert per_example(examples_of(["thank you"], ["thank you"]), "bleu") == [100]
    assert bleu(["thank you"], ["thank you"], "bleu(effective_order=true)") == 100


def test_tokenised_predictions_get_a_note():
    assert "detokenised" in notes([f"{BOAT} ."], [f"{BOAT}."])
    assert "detokenised" not in notes([f"{BOAT}."], [f"{BOAT}."])


def test_zh_keeps_sacrebleus_treatment_of_rare_characters_and_char_mends_it():
    pair = ["他写下𠮷𠀋二字"], ["他写下𠮷𡈽二字"]
    assert bleu(*pair, "bleu(tokenize=zh)") == pytest.approx(37.99, abs=0.005)
    assert bleu(*pair, "bleu(tokenize=char)") == pytest.approx(48.89, abs=0.005)


@pytest.mark.parametrize(
    "options", ["max_order=0", "max_order=999", "smooth_value=1", "smooth=floor,smooth_value=0"]
)
def test_senseless_options_are_refused(options):
    with pytest.raises(InputError):
        create("generation", f"bleu({options})")
