from types import SimpleNamespace

import pytest
from rouge_score.rouge_scorer import RougeScorer

import textgauge as tg
from support.laws import check_laws, value_of
from support.texts import ENGLISH, examples_of, random_pairs
from textgauge.core.errors import InputError
from textgauge.metrics.catalog import create
from textgauge.metrics.generation import rouge

NAMES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
PARTS = {"f1": "fmeasure", "precision": "precision", "recall": "recall"}
BOAT = "the red boat left early"


def score(prediction, reference, spelling):
    return value_of(examples_of([prediction], [reference]), spelling)


def assert_equals_rouge_score(predictions, references, standard, options):
    examples = examples_of(predictions, references)
    expected = [standard.score_multi(r, p) for p, r in zip(predictions, references, strict=True)]
    for name in NAMES:
        lines = ",sentences=lines" if name == "rougeLsum" else ""
        for part, field in PARTS.items():
            metric = create("generation", f"{name}({options},part={part}{lines})").settle(examples)
            assert metric.per_example(metric.statistic.count(examples)) == pytest.approx(
                [getattr(scores[name], field) for scores in expected]
            )


@pytest.mark.parametrize("stem", [False, True])
@pytest.mark.parametrize(("count", "longest"), [(100, 15), (5, 400)])
def test_equals_rouge_score(stem, count, longest):
    words = [*ENGLISH.split(), "café", "it's", "3.5", "."]
    pairs = random_pairs(count, 0, 3, words, [" "] * (longest // 2) + ["\n"], longest)
    standard = RougeScorer(NAMES, use_stemmer=stem)
    assert_equals_rouge_score(*pairs, standard, f"tokenize=ascii,stem={stem}")


def test_equals_rouge_score_on_characters_of_many_scripts():
    characters = SimpleNamespace(tokenize=lambda text: list("".join(text.lower().split())))
    standard = RougeScorer(NAMES, tokenizer=characters)
    assert_equals_rouge_score(*random_pairs(40, 1, 2, longest=40), standard, "tokenize=char")


@pytest.mark.parametrize("name", NAMES)
def test_laws(name):
    check_laws(examples_of(*random_pairs(60, most_references=2)), name)


@pytest.mark.parametrize("tokenize", ["words", "13a", "jieba"])
def test_sharing_a_pass_changes_no_score(tokenize):
    predictions, references = random_pairs(60, most_references=2)
    spellings = [f"{name}(tokenize={tokenize})" for name in NAMES]
    examples = examples_of(predictions, references)
    metrics = [create("generation", spelling).settle(examples) for spelling in spellings]
    fused = metrics[0].statistic
    for metric in metrics[1:]:
        fused = fused.fuse(metric.statistic) or fused
    totals = fused.count(examples).total
    sharing = [metric for metric in metrics if metric.column in totals]
    assert len(sharing) == (3 if tokenize == "13a" else 4)
    for metric, spelling in zip(sharing, spellings, strict=False):
        assert metric.reduce(totals)[0] == value_of(examples, spelling)


def test_letters_beyond_ascii_count():
    assert score("我们明天去上海开会", "我们明天去上海开会", "rouge1") == 1
    assert score("工厂关闭5天", "利润增长5%", "rouge1(tokenize=char)") == pytest.approx(1 / 6)
    assert score("schün", "schön", "rouge1") == 0


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("failure", [None, "", "..."])
def test_an_empty_output_is_a_failure(name, failure):
    assert value_of(examples_of([BOAT, failure], [BOAT, BOAT]), name) == 0.5


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("roads closed. rain fell.", "rain fell. roads closed.", 1),
        ("roads closed. rain fell.\n", "rain fell. roads closed.\n", 1),
        ("道路封闭。天降大雨！", "天降大雨！道路封闭。", 1),
        ("roads closed.rain fell", "rain fell.roads closed", 0.5),
        ("a b. c d\ne", "c d. a b\ne", 0.6),
    ],
)
def test_sentences_end_at_line_breaks_or_else_at_stops(prediction, reference, expected):
    assert score(prediction, reference, "rougeLsum") == pytest.approx(expected)


def test_references_that_cannot_score_get_a_note():
    run = tg.score("generation", prediction=["yes", "?"], reference=["yes", "?"], metrics=NAMES)
    notes = " ".join(run.to_dict()["notes"])
    assert "single token" in notes
    assert "no letter or digit" in notes


def test_a_very_long_text_is_scored_then_announced_then_refused(monkeypatch, capsys):
    text = " ".join(map(str, range(20_000)))
    monkeypatch.setitem(rouge._SLOW, "L", 10_000**2)
    assert score(text, text, "rougeL") == 1
    assert "example 1 is very long" in capsys.readouterr().err
    with pytest.raises(InputError, match="the reference has 20,000 tokens in one sentence"):
        score("short", text, "rougeLsum")
    with pytest.raises(InputError, match="example 2: the prediction has 200,001 tokens"):
        value_of(examples_of(["a", "a " * 200_001], ["a", "a"]), "rougeL")
