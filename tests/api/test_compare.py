import json
import pickle
import re

import numpy as np
import polars as pl
import pytest

import textgauge as tg

# The new system gains in the city and collapses in the country.
GROUPS = {
    ("city", "y", "y"): 1500,
    ("city", "n", "y"): 300,
    ("city", "y", "n"): 50,
    ("rural", "y", "y"): 100,
    ("rural", "y", "n"): 60,
    ("rural", "n", "y"): 5,
}
DATA = pl.DataFrame(
    [row for row, count in GROUPS.items() for _ in range(count)],
    ["region", "old", "new"],
    orient="row",
).with_columns(gold=pl.lit("y"), id=pl.int_range(pl.len()))


def run(system, data=DATA, **options):
    given = {"prediction": system, "reference": "gold", "metrics": "accuracy", **options}
    return tg.score("classification", data=data, **given)


def test_a_gain_overall_does_not_hide_a_collapse():
    comparison = tg.compare(run("old"), run("new"), by="region")
    rural = comparison.by("region")["rural"]
    assert comparison["accuracy"].verdict == "better"
    assert (rural.enough_data, rural["accuracy"].verdict) == (False, "worse")
    assert comparison.comparisons[0].interactions["region"]["accuracy"].differ
    assert re.search(r"rural +\*165 .* worse\n(?s:.*)\*: not enough data", repr(comparison))
    assert len(comparison.cases(where={"region": "rural"})) == 60


def test_every_way_to_ask_gives_one_answer():
    expected = tg.compare(run("old"), run("new"), by=["region"]).by("region")
    assert tg.compare(run("old", by="region"), run("new")).by("region") == expected
    assert tg.compare(run("old"), run("new")).by("region") == expected
    given = {"data": DATA, "reference": "gold", "metrics": "accuracy", "by": "region"}
    assert tg.compare("classification", "old", "new", **given).by("region") == expected


def test_runs_pair_by_id_in_any_order():
    shuffled = run("new", DATA.sample(fraction=1, shuffle=True, seed=0))
    expected = tg.compare(run("old"), run("new"), by="region")
    assert tg.compare(run("old"), shuffled, by="region").comparisons == expected.comparisons


def test_different_references_are_refused_unless_shared():
    relabelled = DATA.with_columns(
        gold=pl.when(pl.col("id") < 15).then(pl.lit("n")).otherwise("gold")
    )
    old, new = run("old"), run("new", relabelled)
    with pytest.raises(tg.InputError, match=r"first to differ is id '0'.*--shared"):
        tg.compare(old, new)
    comparison = tg.compare(old, new, shared=True)
    assert comparison.comparisons[0].n == len(DATA) - 15
    assert "15 are left out" in comparison.notes[0]


def test_different_signatures_are_refused():
    given = {"prediction": ["a b"], "reference": ["a b"]}
    runs = [tg.score("generation", **given, metrics=f"bleu(tokenize={t})") for t in ("13a", "char")]
    with pytest.raises(tg.InputError, match="measure different things"):
        tg.compare(*runs)


def test_several_candidates_share_the_error_rate():
    comparison = tg.compare(run("old"), run("new"), run("old"), names=["v1", "v2", "v1 again"])
    shape = json.loads(json.dumps(comparison.to_dict(), allow_nan=False))
    better, same = (contest["differences"]["accuracy"] for contest in shape["comparisons"])
    assert [contest["candidate"] for contest in shape["comparisons"]] == ["v2", "v1 again"]
    assert better["p_adjusted"] == pytest.approx(2 * better["p"])
    assert (same["p"], same["verdict"]) == (1, "inconclusive")


def test_a_lower_error_rate_is_better():
    references = ["a b c"] * 30
    found = tg.compare(
        "generation", ["a x c"] * 30, references, reference=references, metrics="wer"
    )
    assert found["wer"].value < 0
    assert found["wer"].verdict == "better"


def test_an_inconclusive_result_says_what_would_settle_it():
    noise = np.random.default_rng(0).normal(size=400)
    changes = 0.05 + (noise - noise.mean()) / noise.std(ddof=1)
    found = tg.compare("ratings", np.zeros(400), changes)["mean"]
    assert found.verdict == "inconclusive"
    assert found.detectable == pytest.approx(2.8 / 20, rel=0.01)
    assert found.needed == pytest.approx((2.8 / 0.05) ** 2, rel=0.05)


def test_a_unit_given_late_clusters_the_runs():
    data = DATA.with_columns(user=pl.col("id") // 50)
    alone, clustered = (
        tg.compare(run("old", data), run("new", data), unit=unit) for unit in (None, "user")
    )
    assert clustered.comparisons[0].units == 41
    assert clustered["accuracy"].low < alone["accuracy"].low


@pytest.mark.parametrize(("split", "mismatch"), [(0.5, True), (0.25, False)])
def test_unpaired_arms_check_their_sample_ratio(split, mismatch):
    arms = np.arange(900) % 2, np.arange(300) % 2
    comparison = tg.compare("ratings", *arms, unpaired=True, split=split)
    assert comparison.comparisons[0].sample_ratio.mismatch is mismatch
    assert any("sample ratio" in note for note in comparison.notes) is mismatch


def test_a_stratum_in_one_arm_only_is_shown_untested():
    old = pl.DataFrame({"score": np.arange(40) % 3, "os": ["ios"] * 40})
    new = pl.DataFrame({"score": np.arange(40) % 4, "os": ["ios", "web"] * 20})
    comparison = tg.compare("ratings", old, new, unpaired=True, by="os")
    assert comparison.by("os")["web"]["mean"].p is None
    assert "web" in repr(comparison)


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (1, {}, "a baseline and a candidate"),
        (2, {"reference": ["y"]}, "read already"),
        (2, {"metrics": "mcc"}, "was not scored"),
        (2, {"names": ["one"]}, "one for each"),
    ],
)
def test_misuse_is_explained(count, options, message):
    with pytest.raises(tg.InputError, match=message):
        tg.compare(*[run("old")] * count, **options)


def test_a_system_gains_nothing_by_leaving_its_worst_cases_unrated():
    comparison = tg.compare("ratings", [1, 1, 5, 5] * 50, [None, None, 5, 5] * 50)
    assert (comparison["mean"].value, comparison.comparisons[0].n) == (0, 100)
    assert comparison.notes[0].startswith("only the 100 examples")
    with pytest.raises(tg.InputError, match="no example is rated for every system"):
        tg.compare("ratings", [1, None], [None, 2])


def test_labels_alone_do_not_pair_examples_across_rows():
    golds = ["a", "b"] * 20, ["b", "a"] * 20
    runs = [tg.score("classification", prediction=["a"] * 40, reference=gold) for gold in golds]
    with pytest.raises(tg.InputError, match="first to differ is example 1"):
        tg.compare(*runs)


def test_judgments_may_be_listed_in_any_order():
    judgments = {"q": {"a": 1, "b": 0}}, {"q": {"b": 0, "a": 1}}
    runs = [tg.score("ranking", prediction={"q": ["b", "a"]}, reference=j) for j in judgments]
    assert tg.compare(*runs, metrics=list(runs[0])[:1]).comparisons[0].n == 1


def test_fields_and_the_unit_may_come_from_any_run_or_from_meta():
    expected = tg.compare(run("old"), run("new"), by="region", unit="region").comparisons
    bare = DATA.drop("region")
    assert (
        tg.compare(run("old", bare), run("new", by="region", unit="region")).comparisons == expected
    )
    given = {"meta": DATA.select("id", "region").reverse(), "by": "region", "unit": "region"}
    assert tg.compare(run("old", bare), run("new", bare), **given).comparisons == expected


def test_generators_serve_every_system():
    given = {"reference": iter(DATA["gold"]), "by": iter(["region"]), "meta": DATA.select("region")}
    comparison = tg.compare("classification", iter(DATA["old"]), iter(DATA["new"]), **given)
    assert list(comparison.comparisons[0].slices["region"]) == ["city", "rural"]


@pytest.mark.parametrize("option", ["by", "unit"])
@pytest.mark.parametrize("values", [list("xxyy"), np.arange(4), pl.Series("g", list("wxyz"))])
def test_values_in_place_of_a_fields_name_are_explained(option, values):
    with pytest.raises(tg.InputError, match=f'meta=.*{option}="group"'):
        tg.compare("ratings", [1, 2, 3, 4], [2, 3, 4, 5], **{option: values})


def test_arms_that_share_out_one_reference_are_scored_on_their_own_parts():
    gold = {str(at): "ab"[at % 2] for at in range(61)}
    arms = [{str(at): gold[str(at)] for at in rows} for rows in (range(30), range(30, 60))]
    comparison = tg.compare("classification", *arms, reference=gold, unpaired=True)
    assert comparison["accuracy"].baseline.value == pytest.approx(30 / 31)
    assert not any("missing" in note for note in comparison.notes)


def test_a_new_false_alarm_on_a_text_without_entities_is_a_regression():
    gold = [[], [(0, 1, "A")]]
    comparison = tg.compare("ner", gold, [[(0, 1, "A")]] * 2, reference=gold)
    assert comparison.cases()["row"].to_list() == [1]


def test_cases_of_a_metric_of_scores_come_worst_first():
    given = {"prediction": [0.9, 0.2, 0.05, 0.3, 0.4], "reference": [1, 0, 1, 0, 1]}
    assert tg.score("classification", **given, metrics="roc_auc").cases()["row"][0] == 3


def test_cases_are_filtered_by_values_as_python_spells_them():
    given = {"prediction": [1, 0, 0], "reference": [1, 1, 1], "meta": {"vip": [True, True, False]}}
    found = tg.score("classification", **given).cases(label=1, where={"vip": True})
    assert found["row"].to_list() == [2]


def test_arms_of_one_size_are_no_pairs_if_their_units_differ():
    arms = (pl.DataFrame({"user": [name] * 2, "click": [0, 1]}) for name in "ab")
    with pytest.raises(tg.InputError, match=r"user is 'a' in one run.*--unpaired"):
        tg.compare("ratings", *arms, unit="user")


def test_a_labels_regressions_leave_out_errors_on_other_labels():
    given = {"reference": list("abc"), "metrics": "recall(label=a)"}
    found = tg.compare("classification", list("abc"), list("bcb"), **given).cases()
    assert found["row"].to_list() == [1]


def test_errors_can_first_be_read_in_another_process():
    found = tg.compare("classification", list("aab"), list("abb"), reference=list("abb"))
    before, after = pickle.loads(pickle.dumps(found)).comparisons[0].errors
    assert (sum(cost.count for cost in before.kinds.values()), after.kinds) == (1, {})
