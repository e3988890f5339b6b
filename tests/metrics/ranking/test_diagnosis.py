import polars as pl
import pytest

from support.rankings import random_run, ranked
from textgauge.metrics.catalog import create
from textgauge.metrics.ranking import FAMILY

RUN = {
    "perfect": ["a", "x"],
    "lost": ["x", "y"],
    "low": ["n", "b", "a"],
    "gaps": ["x", "n", "a"],
    "hopeless": ["x"],
}
JUDGMENTS = {
    "perfect": {"a": 1, "n": 0},
    "lost": {"a": 1},
    "low": {"a": 2, "b": 1, "n": 0, "z": 1},
    "gaps": {"a": 1, "n": 0},
    "hopeless": {"n": 0},
    "absent": {"a": 1},
}


def diagnose(examples, spelling="ndcg@10"):
    return FAMILY.diagnose(examples, create("ranking", spelling))


def test_each_query_gets_its_kinds():
    examples = ranked(RUN, JUDGMENTS)
    faults = diagnose(examples).faults
    assert [(examples["id"][row], kind) for row, kind in faults["row", "kind"].rows()] == [
        ("lost", "nothing_retrieved"),
        ("low", "ranked_low"),
        ("gaps", "ranked_low"),
        ("gaps", "unjudged"),
        ("absent", "nothing_retrieved"),
    ]


def test_a_fault_is_one_that_costs_the_metric():
    faults = diagnose(ranked(RUN, JUDGMENTS), "recall@10").faults
    assert set(faults["kind"]) == {"nothing_retrieved"}


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("nothing_retrieved", {"lost": "1a 2x 3y", "absent": "1a"}),
        ("ranked_low", {"low": "1a 2b 3n", "gaps": "1a 2x 3n"}),
        ("unjudged", {"gaps": "1n 2a"}),
    ],
)
def test_a_repair_mends_its_own_kind_alone(kind, expected):
    diagnosis = diagnose(ranked(RUN, JUDGMENTS))
    mended = diagnosis.repair(diagnosis.faults.filter(kind=kind))
    assert {
        query: " ".join(f"{result['rank']}{result['document']}" for result in ranking)
        for query, ranking in mended.frame["id", "prediction"].rows()
    } == expected


@pytest.mark.parametrize("spelling", ["ndcg@10", "map(min_grade=2)", "mrr@3", "bpref"])
def test_no_repair_lowers_a_query(spelling):
    examples, metric = ranked(*random_run(3, queries=30, depth=250)), create("ranking", spelling)
    diagnosis = FAMILY.diagnose(examples, metric)
    before = metric.per_example(metric.statistic.count(examples))
    for faults in [diagnosis.faults, *diagnosis.faults.partition_by("kind")]:
        mended = diagnosis.repair(faults)
        after = metric.per_example(metric.statistic.count(mended))
        assert (after >= before[faults["row"].unique().sort()] - 1e-12).all()
        steps = mended.prediction.list.eval(pl.element().struct.field("rank").diff()).list.min()
        assert (steps.drop_nulls() > 0).all()


def test_evidence_marks_what_a_person_should_see():
    log = [{"query": "押金", "retrieved": ["x", "n", "a"], "relevant": {"a": 2, "n": 0, "z": 1}}]
    [passages] = FAMILY.evidence(ranked(log), create("ranking", "ndcg@2"))
    assert [
        (passage.text, [(passage.text[mark.start : mark.end], mark.kind) for mark in passage.marks])
        for passage in passages
    ] == [
        ("押金", []),
        ("a (2), z (1)", [("a (2)", "correct"), ("z (1)", "differs")]),
        ("1. x (?), 2. n (0), 3. a (2)", [("1. x (?)", "unjudged"), ("3. a (2)", "ranked_low")]),
    ]
