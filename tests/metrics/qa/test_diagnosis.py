import polars as pl

from support.edited import examples_of
from support.laws import value_of
from textgauge.metrics.catalog import create, family

CASES = [
    ("correct", "the Broncos", ["Denver", "Broncos"]),
    ("too_long", "It was in May 1999.", ["spring", "May 1999"]),
    ("too_short", "上海", ["上海市"]),
    ("wrong", "May 2001", ["May 1999"]),
    ("wrong", "1999 May", ["May 1999"]),
    ("wrongly_abstained", "", ["Denver"]),
    ("wrongly_answered", "Denver", []),
    ("missing", None, []),
    ("correct", "", []),
]
KINDS, PREDICTIONS, ANSWERS = zip(*CASES, strict=True)
EXAMPLES = examples_of("qa", PREDICTIONS, ANSWERS, text=["When?"] * len(CASES))
METRIC = create("qa", "token_f1")


def test_each_inexact_answer_has_one_fault():
    diagnosis = family("qa").diagnose(EXAMPLES, METRIC)
    expected = [(row, kind) for row, kind in enumerate(KINDS) if kind != "correct"]
    assert diagnosis.faults.select("row", "kind").rows() == expected
    assert set(diagnosis.kinds) == set(KINDS) - {"correct"}


def test_a_repair_gives_the_nearest_answer():
    diagnosis = family("qa").diagnose(EXAMPLES, METRIC)
    too_long = diagnosis.repair(diagnosis.faults.filter(pl.col("kind") == "too_long"))
    assert too_long.prediction.to_list() == ["May 1999"]
    assert value_of(diagnosis.repair(diagnosis.faults), "exact_match") == 1


def test_faults_follow_the_rule_of_the_metric():
    examples = examples_of("qa", ["3.5"], ["35"])
    assert len(family("qa").diagnose(examples, METRIC).faults) == 1
    assert (
        family("qa").diagnose(examples, create("qa", "token_f1(normalize=squad)")).faults.is_empty()
    )


def test_evidence_marks_what_is_too_much_and_what_is_lacking():
    marked = [
        [(p.role, p.text[m.start : m.end], m.kind) for p in passages for m in p.marks]
        for passages in family("qa").evidence(EXAMPLES, METRIC)
    ]
    assert marked[:4] == [
        [("prediction", "the Broncos", "correct")],
        [("prediction", "It was in", "too_long")],
        [("reference", "市", "too_short")],
        [("reference", "1999", "wrong"), ("prediction", "2001", "wrong")],
    ]
    assert marked[-2:] == [[], []]
