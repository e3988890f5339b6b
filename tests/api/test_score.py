import json
import multiprocessing
import pickle
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest

import textgauge as tg

DATA = {
    "id": [f"e{n}" for n in range(40)],
    "gold": ["a", "b"] * 20,
    "said": ["a", "b"] * 10 + ["a"] * 20,
    "region": ["north"] * 20 + ["south"] * 20,
    "user": [n // 2 for n in range(40)],
}


def classify(frame=pl.DataFrame, **options):
    given = {"data": frame(DATA), "prediction": "said", "reference": "gold"}
    return tg.score("classification", **given, **options)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_frame_is_scored_by_slice_and_unit(frame):
    run = classify(frame, by="region", unit="user")
    assert (run.n, run.result.units, run["accuracy"].value) == (40, 20, 0.75)
    assert {name: part["accuracy"].value for name, part in run.by("region").items()} == {
        "north": 1,
        "south": 0.5,
    }


def test_slicing_afterwards_equals_slicing_at_once():
    assert classify().by("region") == classify(by=["region"]).by("region")


def test_the_dictionary_is_the_documented_json():
    shape = json.loads(json.dumps(classify(by="region").to_dict(), allow_nan=False))
    assert {"value", "low", "high", "signature"} <= shape["scores"]["accuracy"].keys()
    assert shape["labels"]["b"]["recall"] == 0.5
    assert shape["slices"]["region"]["south"]["n"] == 20


def test_examples_come_with_their_scores_and_fields():
    table = classify(metrics="accuracy").per_example()
    assert table.columns == ["id", "accuracy", "region", "user"]
    assert table["accuracy"].mean() == 0.75


def test_cases_come_worst_first_and_filter():
    run = classify(metrics="accuracy")
    assert run.cases()["accuracy"].is_sorted()
    assert run.cases(label="b", limit=3)["id"].to_list() == ["e21", "e23", "e25"]
    assert run.cases(label="b", where={"region": "north"}).is_empty()
    with pytest.raises(tg.InputError, match="Did you mean 'north'"):
        run.cases(where={"region": "nort"})


def test_a_run_prints_as_a_table_and_pickles():
    run = pickle.loads(pickle.dumps(classify()))
    assert "0.750" in repr(run)
    assert "<table>" in run._repr_html_()


def test_a_notebook_shows_markup_as_text():
    run = tg.score("classification", prediction=["<b>", "x"], reference=["<b>", "x"])
    assert "<b>" not in run._repr_html_()


def test_mistyped_names_get_a_suggestion():
    with pytest.raises(tg.InputError, match="Did you mean 'metrics'"):
        classify(metric="accuracy")
    with pytest.raises(KeyError, match="Did you mean 'accuracy'"):
        classify()["acuracy"]


def test_a_blank_unit_is_refused():
    with pytest.raises(tg.InputError, match="'user' is blank"):
        tg.score("ratings", data=pl.DataFrame({"score": [1, 2], "user": ["u", " "]}), unit="user")


def test_a_function_gets_intervals_slices_and_tests():
    def polite(prediction, region):
        return None if region == "south" else "please" in prediction

    texts, meta = ["please sit", "sit"] * 20, pl.DataFrame({"region": DATA["region"]})
    old, new = (
        tg.score("generation", prediction=said, reference=texts, meta=meta, metrics=polite)
        for said in (texts, ["please"] * 40)
    )
    assert old["polite"].low < old["polite"].value == 0.5
    assert old.by("region")["south"]["polite"].value is None
    assert tg.compare(old, new)["polite"].p == pytest.approx(2 / 2**10)


def test_a_function_that_leaves_its_bounds_is_refused():
    metric = tg.mean_of(lambda prediction: prediction, name="share", bounds=(0, 1))
    with pytest.raises(tg.InputError, match=r"share gave 3\.0 for example 2"):
        tg.score("ratings", prediction=[1, 3], metrics=metric)


@dataclass(frozen=True, kw_only=True)
class LengthRatio(tg.CountingMetric):
    scale = tg.Scale(0, np.inf, "log")

    def count(self, examples):
        said, gold = examples.prediction, examples.reference.list.first()
        lengths = {"said": said.str.len_chars().to_numpy(), "gold": gold.str.len_chars().to_numpy()}
        return tg.Tally(len(examples), lengths)

    def reduce(self, totals):
        return totals["said"] / totals["gold"]


def test_a_small_class_is_a_corpus_metric():
    given = {"prediction": ["a", "abcde"] * 10, "reference": ["ab"] * 20, "metrics": LengthRatio}
    score = tg.score("generation", **given)["LengthRatio"]
    assert score.low < score.value == 1.5 < score.high


def test_importing_loads_nothing_heavy():
    check = "import sys, textgauge.cli; assert not {'numpy', 'polars', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def accuracy_in_worker():
    return classify()["accuracy"].value


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_worker_forked_too_late_is_refused_rather_than_left_to_hang():
    classify()
    forking = multiprocessing.get_context("fork")
    with forking.Pool(1) as pool, pytest.raises(tg.TextgaugeError, match="spawn"):
        pool.apply_async(accuracy_in_worker).get(60)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")
def test_a_worker_forked_in_time_scores():
    program = """
import multiprocessing, textgauge as tg
from textgauge import score
def work(text):
    return score("generation", prediction=[text], reference=[text], metrics="chrf")["chrf"].value
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(work, ["one two", "three four"]) == [100, 100]
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


@pytest.mark.parametrize("spell", [bool, str])
def test_a_bare_f1_of_truth_values_is_that_of_true(spell):
    said, gold = ([spell(v) for v in side] for side in ([True, False, True], [True, False, False]))
    run = tg.score("classification", prediction=said, reference=gold, metrics="f1")
    assert run["f1"].value == pytest.approx(2 / 3)


def test_pandas_blanks_dates_and_index_levels_mean_what_they_say():
    columns = {"label": ["a", "b"], "day": pd.to_datetime(["2027-01-04"] * 2), "shop": [1, 2]}
    data = pd.DataFrame(columns).set_index(["day", "shop"])
    run = tg.score("classification", prediction=["a", pd.NA], data=data, by="day")
    assert list(run.by("day")) == ["2027-01-04"]
    assert "1 prediction is missing" in run.notes[0]


@pytest.mark.parametrize("container", [set, iter, lambda texts: dict.fromkeys(texts).keys()])
def test_references_may_come_in_any_container(container):
    references = [container(["a b", "c"]), container(["d"])]
    run = tg.score("qa", prediction=["c", "d"], reference=references, metrics="exact_match")
    assert run["exact_match"].value == 1


def test_written_lists_may_all_be_empty():
    run = tg.score("classification", prediction=["[]", "[]"], reference=[["a"], []])
    assert run["accuracy"].value == 0.5
