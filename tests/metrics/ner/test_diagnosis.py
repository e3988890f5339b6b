import polars as pl
import pytest

from support.laws import value_of
from support.reading import read
from support.sequences import examples_of, spans_in
from textgauge.core.errors import InputError
from textgauge.metrics.catalog import create
from textgauge.metrics.ner import FAMILY
from textgauge.metrics.ner.entities import character_spans

EXAMPLES = examples_of(
    ["B-PER O", "B-PER I-PER O B-LOC", "B-ORG O O", "B-ORG I-ORG"],
    ["B-PER O", "B-PER O O B-ORG", "O O B-LOC", "O B-LOC"],
    tokens=[["Ann", "left"], ["Bo", "Li", "in", "Oslo"], list("央行说"), ["Oslo", "Bank"]],
)


def ask(question, examples=EXAMPLES, spelling="micro_f1"):
    return question(examples, create("ner", spelling).settle(examples))


def marked(passage):
    return [(passage.text[mark.start : mark.end], mark.kind, mark.label) for mark in passage.marks]


def test_each_error_has_one_kind():
    assert ask(FAMILY.diagnose).faults.select("row", "kind", "label", "predicted").rows() == [
        (1, "wrong_label", "LOC", "ORG"),
        (1, "boundary", "PER", "PER"),
        (2, "missed", "ORG", None),
        (2, "spurious", "LOC", "LOC"),
        (3, "wrong_label", "ORG", "LOC"),
    ]


def test_what_the_metric_accepts_is_no_error():
    assert "boundary" not in ask(FAMILY.diagnose, spelling="micro_f1(match=overlap)").faults["kind"]


def test_repair_mends_only_the_faults_given():
    diagnosis = ask(FAMILY.diagnose)
    mended = diagnosis.repair(
        diagnosis.faults.filter(pl.col("kind").is_in(["boundary", "spurious"]))
    )
    assert spans_in(mended.prediction) == [[(0, 2, "PER"), (3, 4, "ORG")], []]
    assert value_of(diagnosis.repair(diagnosis.faults), "micro_f1") == 1
    assert len(diagnosis.repair(diagnosis.faults.clear())) == 0


def test_the_confusion_matrix_adds_up_to_the_counts():
    tally = FAMILY.breakdown(EXAMPLES, []).confusion.count(EXAMPLES)
    assert dict(zip(tally.keys.rows(), tally.total["pairs"][0], strict=True)) == {
        (None, "LOC"): 1,
        (None, "PER"): 1,
        ("LOC", "ORG"): 1,
        ("ORG", None): 1,
        ("ORG", "LOC"): 1,
        ("PER", None): 1,
        ("PER", "PER"): 1,
    }


def test_evidence_marks_the_words():
    _, (gold, predicted), (chinese, _), _ = ask(FAMILY.evidence)
    assert marked(gold) == [("Bo Li", "boundary", "PER"), ("Oslo", "wrong_label", "LOC")]
    assert marked(predicted) == [("Bo", "boundary", "PER"), ("Oslo", "wrong_label", "ORG")]
    assert chinese.text == "央行说"


def test_evidence_without_words():
    [(gold, _)] = ask(FAMILY.evidence, examples_of(["O B-PER"], [None]))
    assert marked(gold) == [("B-PER", "missed", "PER")]
    [(gold, predicted)] = ask(FAMILY.evidence, examples_of([[(3, 5, "A")]], [[(-2, 0, "A")]]))
    assert marked(gold) == [("[3, 5)", "missed", "A")]
    assert marked(predicted) == [("(not in the text)", "spurious", "A")]


def test_evidence_spells_the_mentions_that_the_text_lacks():
    answers = ['{"A": ["Bo"]}', '{"A": ["Al", "Bo"], "B": ["Zed"]}']
    examples = read("ner", answers, [{"text": "Bo left", "label": [[0, 2, "A"]]}] * 2)
    _, (_, predicted) = ask(FAMILY.evidence, examples)
    assert marked(predicted) == [
        ("Bo", "correct", "A"),
        ("Zed (not in the text)", "spurious", "B"),
        ("Al (not in the text)", "spurious", "A"),
    ]


def test_character_spans():
    found = character_spans(EXAMPLES.take(slice(1, 3)), "reference")
    assert found["text"].to_list() == ["Bo Li in Oslo", "央行说"]
    assert spans_in(found["spans"]) == [[(0, 5, "PER"), (9, 13, "LOC")], [(0, 1, "ORG")]]
    with pytest.raises(InputError, match="example 1: the entities come with no text"):
        character_spans(examples_of(["B-PER"], ["O"]), "reference")
