from itertools import permutations

import numpy as np
import pytest
import pytrec_eval

import textgauge as tg
from support.laws import check_laws, value_of
from support.rankings import random_run, ranked
from textgauge.core.errors import InputError
from textgauge.metrics.catalog import create

TREC_NAMES = {
    "map": "map",
    "map@5": "map_cut_5",
    "mrr": "recip_rank",
    "precision": "set_P",
    "precision@10": "P_10",
    "precision@200": "P_200",
    "recall": "set_recall",
    "recall@10": "recall_10",
    "recall@200": "recall_200",
    "hit@1": "success_1",
    "hit@5": "success_5",
    "r_precision": "Rprec",
    "bpref": "bpref",
}
GRADED_NAMES = {"ndcg": "ndcg", "ndcg@5": "ndcg_cut_5", "ndcg@200": "ndcg_cut_200"}


def score(run, judgments, *metrics):
    return tg.score("ranking", prediction=run, reference=judgments, metrics=metrics)


def notes_of(result):
    return "\n".join(result.to_dict()["notes"])


@pytest.mark.parametrize("seed", range(12))
def test_each_query_scores_as_in_trec_eval(seed):
    run, judgments = random_run(seed, depth=300 if seed % 3 else 20)
    level = 1 + seed % 2
    names = {f"{ours}(min_grade={level})": theirs for ours, theirs in TREC_NAMES.items()}
    names |= GRADED_NAMES
    expected = pytrec_eval.RelevanceEvaluator(judgments, names.values(), level).evaluate(run)
    examples = ranked(run, judgments)
    for spelling, name in names.items():
        metric = create("ranking", spelling)
        values = metric.per_example(metric.statistic.count(examples))
        theirs = [expected[query][name] for query in examples["id"]]
        np.testing.assert_allclose(values, theirs, atol=1e-12, err_msg=spelling)


@pytest.mark.parametrize(
    "spelling",
    ["ndcg@10(gain=exp)", "map(min_grade=2)", "mrr@3", "hit@5", "judged", "bpref", "r_precision"],
)
def test_laws(spelling):
    run, judgments = random_run(1)
    del run["q3"]
    check_laws(ranked(run, judgments), spelling)


@pytest.mark.parametrize(
    ("grades", "spelling", "expected"),
    [
        ({"a": 1, "z": 3}, "ndcg", 0.2754),
        ({"a": 1, "b": 3}, "ndcg", 0.7967),
        ({"a": 1, "b": 3}, "ndcg(gain=exp)", 0.7098),
        ({"a": 1, "b": 3}, "ndcg(min_grade=2)", 0.6309),
        ({"a": 0.5, "b": 1.5}, "ndcg", 0.7967),
        ({"a": 0.5, "b": 1.5}, "mrr", 0.5),
        ({"a": 0.5, "b": 1.5}, "mrr(min_grade=0.5)", 1),
        ({"a": -1, "b": 1}, "ndcg", 0.6309),
        ({"a": 1, "b": 5000}, "ndcg(gain=exp)", 0.6309),
        ({"a": 1, "y": 1, "z": 1}, "map@2", 1 / 3),
        ({"b": 0, "z": 1}, "judged@10", 0.5),
        ({"b": 0, "z": 1}, "judged@1", 0),
    ],
)
def test_grades(grades, spelling, expected):
    examples = ranked({"q": ["a", "b"]}, {"q": grades})
    assert value_of(examples, spelling) == pytest.approx(expected, abs=1e-4)


def test_a_perfect_run_scores_exactly_one():
    judgments = {"q": {f"d{number}": 1 + number / 7 for number in range(30)}}
    result = score(judgments, judgments, "ndcg", "ndcg@7(gain=exp)", "map", "bpref", "r_precision")
    assert {found["value"] for found in result.to_dict()["scores"].values()} == {1.0}


def test_ties_break_by_id_whatever_the_order_and_the_note_gives_the_range():
    for documents in permutations("abc"):
        result = score({"q": dict.fromkeys(documents, 1.0)}, {"q": ["a"]}, "mrr", "recall")
        assert result["mrr"].value == pytest.approx(1 / 3)
        assert notes_of(result).count("give mrr 0.3333–1.0000") == 1
        assert "recall 1.0" not in notes_of(result)


def test_scores_are_compared_in_64_bits():
    result = score({"q": {"a": 1 + 1e-12, "b": 1.0}}, {"q": ["a"]}, "mrr")
    assert result["mrr"].value == 1
    assert "tied" not in notes_of(result)


@pytest.mark.parametrize("spelling", ["ndcg@4", "map", "bpref", "judged@3"])
def test_the_range_of_ties_is_that_of_all_their_orders(spelling):
    grades, tie = {"a": 0, "b": 2, "c": 1, "d": 0, "z": 3}, "bcde"
    orders = [["a", *order, "z"] for order in permutations(tie)]
    metric = create("ranking", spelling)
    values = metric.per_example(metric.statistic.count(ranked(orders, [grades] * len(orders))))
    result = score([{"a": 3, **dict.fromkeys(tie, 2), "z": 1}], [grades], spelling)
    assert f"{values.min():.4f}–{values.max():.4f}" in notes_of(result)


def test_a_tie_far_down_keeps_its_whole_range():
    run = {"q": {f"d{number:03}": max(150 - number, 0) for number in range(400)}}
    assert "0.0025–0.0066" in notes_of(score(run, {"q": ["d300"]}, "mrr"))


def test_no_judged_query_is_dropped_and_the_notes_name_them():
    judgments = {"q1": {"a": 1}, "q2": {"b": 1}, "q3": {"c": 0}, "q4": {"d": 1}}
    result = score({"q1": ["a"], "q3": ["c"], "q4": [], "q9": ["a"]}, judgments, "mrr")
    assert result["mrr"].value == 0.25
    assert "1 judged query is missing from the run and scores 0: id 'q2'" in notes_of(result)
    assert "is ignored (first: id 'q9')" in notes_of(result)
    assert "1 query has no relevant document" in notes_of(result)


def test_hit_rate_gets_wilsons_interval():
    result = score([["a"]] * 30, [["a"]] * 20 + [["b"]] * 10, "hit@1", "ndcg")
    assert (result["hit@1"].interval, result["ndcg"].interval) == ("wilson", "jackknife")


def test_the_signature_holds_all_that_can_change_the_score():
    assert (
        create("ranking", "ndcg@10")
        .signature({})
        .startswith("ndcg|min_grade:0|k:10|gain:linear|ties:trec_eval")
    )
    assert create("ranking", "map(min_grade=1.0)").signature({}) == (
        create("ranking", "map").signature({})
    )


@pytest.mark.parametrize(
    "spelling", ["ndcg@0", "mrr@-1", "bpref@10", "map(min_grade=-1)", "map(gain=exp)", "hit@1.5"]
)
def test_senseless_options_are_refused(spelling):
    with pytest.raises(InputError):
        create("ranking", spelling)


def test_queries_count_the_same_in_chunks(monkeypatch):
    examples = ranked(*random_run(3))
    statistic = create("ranking", "ndcg").statistic
    whole = statistic.count(examples)
    monkeypatch.setattr("textgauge.metrics.ranking.measure.CHUNK_DOCUMENTS", 100)
    metric = create("ranking", "ndcg")
    assert (
        metric.per_example(statistic.count(examples)).tolist() == metric.per_example(whole).tolist()
    )
