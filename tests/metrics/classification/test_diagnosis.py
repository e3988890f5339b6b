import polars as pl
import pytest

from support.classes import as_lists, classified, random_matrices
from support.laws import value_of
from textgauge.metrics.classification import FAMILY
from textgauge.metrics.classification.labels import Accuracy

SINGLE = classified("aabb", ["a", "b", None, "b"])
SEVERAL = classified([["a", "b"], ["a"], [], ["c"]], [["b", "c"], ["a"], None, []])


def diagnose(examples):
    return FAMILY.diagnose(examples, Accuracy())


def test_faults_of_single_labels():
    assert diagnose(SINGLE).faults.rows() == [
        (1, "wrong_label", "a", "b"),
        (2, "unanswered", "b", None),
    ]


def test_faults_of_several_labels():
    assert diagnose(SEVERAL).faults.rows() == [
        (0, "missed", "a", None),
        (0, "spurious", "c", "c"),
        (2, "unanswered", None, None),
        (3, "missed", "c", None),
    ]


@pytest.mark.parametrize(
    ("kind", "mended"),
    [("missed", [["a", "b", "c"], ["c"]]), ("spurious", [["b"]]), ("unanswered", [[]])],
)
def test_a_repair_mends_only_what_it_is_given(kind, mended):
    diagnosis = diagnose(SEVERAL)
    repaired = diagnosis.repair(diagnosis.faults.filter(pl.col("kind") == kind))
    assert repaired.prediction.list.sort().to_list() == mended


def test_mending_every_fault_leaves_none():
    truth, scores = random_matrices(0)
    for examples in (SINGLE, SEVERAL, classified(as_lists(truth), as_lists(scores > 0.5))):
        diagnosis = diagnose(examples)
        assert value_of(diagnosis.repair(diagnosis.faults), "accuracy") == 1
        assert len(diagnosis.repair(diagnosis.faults.clear())) == 0


def test_evidence_marks_each_label():
    examples = SEVERAL.with_columns(text=pl.lit("合同"))
    text, reference, prediction = FAMILY.evidence(examples, Accuracy())[0]

    def marked(passage):
        return [(passage.text[mark.start : mark.end], mark.kind) for mark in passage.marks]

    assert text.text == "合同"
    assert marked(reference) == [("a", "missed"), ("b", "correct")]
    assert marked(prediction) == [("b", "correct"), ("c", "spurious")]


def test_scores_alone_have_no_faults_and_are_shown_as_they_are():
    examples = classified("ab", scores={"a": [0.25, 0.5]})
    assert diagnose(examples).faults.is_empty()
    assert FAMILY.evidence(examples, Accuracy())[0][-1].text == "a 0.25"
