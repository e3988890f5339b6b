import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import textgauge as tg
from support.annotations import fill, jsonl, marked_spot_check, rows_of, traffic, truthfully
from textgauge.annotation.estimate import weighted_interval
from textgauge.annotation.spot_check import allot

SKEWED = {"common": (9500, 1), "rare": (490, 0), "007": (10, 0.5)}


@pytest.fixture
def sheet(tmp_path):
    return marked_spot_check(tmp_path / "s.csv", SKEWED)


@pytest.mark.parametrize("name", ["s.xlsx", "s.csv", "s.jsonl"])
def test_rare_labels_appear_and_are_weighted_back_down(cli, name):
    traffic(SKEWED).write_csv("p.csv")
    done = cli("annotation", "spot-check", "classification", "p.csv", "-o", name, "--json")
    assert [one["drawn"] for one in done.json["counts"].values()] == [160, 30, 10]
    fill(name, "mark", truthfully, then=lambda frame: frame.sort("prediction"))
    found = cli("annotation", "estimate", name, "--json").json
    assert (found["n"], found["wrong"], found["traffic"]) == (200, 35, 10_000)
    assert found["score"]["value"] == pytest.approx(0.9505)
    assert found["score"]["low"] < 0.9505 < found["score"]["high"]
    assert {x: one["score"]["value"] for x, one in found["labels"].items()} == {
        "common": 1,
        "rare": 0,
        "007": 0.5,
    }
    assert "all traffic  0.95" in cli("annotation", "estimate", name).out


def test_the_draw_follows_its_seed(tmp_path):
    paths = [marked_spot_check(tmp_path / f"{n}.csv", SKEWED, seed=n // 2) for n in range(3)]
    assert paths[0].read_bytes() == paths[1].read_bytes() != paths[2].read_bytes()
    assert rows_of(paths[0])["prediction"][:40].n_unique() > 1


def test_when_every_mark_is_right_the_interval_still_has_width(tmp_path):
    sheet = marked_spot_check(tmp_path / "s.csv", {"a": (5000, 1)}, size=100)
    score = tg.spot_check_estimate(sheet).score
    assert (score.value, score.low, score.high) == (1, pytest.approx(0.025 ** (1 / 100)), 1)


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (1, 1), (0, 9), (7, 20), (199, 200)])
def test_equal_weights_give_clopper_and_pearsons_interval(hits, trials):
    found = weighted_interval(np.full(trials, 7.5), np.arange(trials) < hits, 0.1)
    assert found == pytest.approx(tuple(binomtest(hits, trials).proportion_ci(0.9)))


@pytest.mark.parametrize("size", [40, 200])
@pytest.mark.parametrize(
    ("sizes", "rates"),
    [
        ([95_000, 4000, 1000], [0.9, 0.7, 0.5]),
        ([95_000, 4000, 1000], [0.5, 0.5, 0.5]),
        # Mostly, every mark is right.
        ([95_000, 4000, 1000], [0.995, 1, 1]),
        ([95_000, 4000, 1000], [0.975, 1, 1]),
        # The common label's errors often go unseen, while the others' abound.
        ([95_000, 4000, 1000], [0.98, 0.3, 0.3]),
        ([60_000, *[2000] * 19], [0.96, *[1] * 19]),
        ([100_000 // n for n in range(1, 16)], np.linspace(0.97, 0.6, 15)),
    ],
)
def test_coverage(sizes, rates, size):
    random, counts = np.random.default_rng(0), allot(np.array(sizes), size)
    weights, truth = np.repeat(sizes / counts, counts), np.average(rates, weights=sizes)
    marks = random.random((2000, size)) < np.repeat(rates, counts)
    low, high = np.array([weighted_interval(weights, right, 0.05) for right in marks]).T
    assert (low > truth).mean() <= 0.032
    assert (high < truth).mean() <= 0.032
    if truth < 0.95 and size == 200:
        assert (high - low).mean() < 1.4 * 3.92 * (marks @ weights).std() / sum(sizes)


@pytest.mark.parametrize("rates", [[0.9, 0.5], [0.6, 1], [0.99, 1]])
def test_coverage_of_a_label_that_spans_strata(rates):
    random, sizes, counts, holds = np.random.default_rng(0), [9000, 500], [170, 30], [0.1, 0.8]
    weights, stratum = np.repeat(np.divide(sizes, counts), counts), np.repeat([0, 1], counts)
    truth, missed = np.average(rates, weights=np.multiply(sizes, holds)), 0
    for _ in range(1000):
        own, right = (random.random(200) < np.take(chance, stratum) for chance in (holds, rates))
        low, high = weighted_interval(weights[own], right[own], 0.05)
        missed += not low <= truth <= high
    assert missed <= 50


def test_the_allotment_is_exact_and_fits_each_stratum():
    random = np.random.default_rng(0)
    for _ in range(200):
        sizes = random.integers(1, 10 ** random.integers(1, 5, random.integers(1, 12)))
        counts = allot(sizes, total := int(random.integers(2 * len(sizes), 300)))
        assert counts.sum() == min(total, sizes.sum())
        assert ((counts >= 1) & (counts <= sizes)).all()


def test_more_labels_than_rows_share_a_stratum(tmp_path):
    labels = {"big": (900, 1)} | {f"l{n}-": (1, 0) for n in range(100)}
    done = tg.spot_check("classification", traffic(labels), tmp_path / "s.csv", size=20)
    assert (done.n, "rarest labels share" in str(done.notes[0])) == (20, True)
    found = tg.spot_check_estimate(fill(tmp_path / "s.csv", "mark", truthfully))
    assert found.score.value == pytest.approx(0.9)


def test_a_label_counts_wherever_it_is_predicted(tmp_path):
    entities = [[[0, 1, "A"]]] * 300 + [[[0, 1, "A"], [1, 2, "B"]]] * 100 + [[]] * 600
    (tmp_path / "p.jsonl").write_text(jsonl({"text": "xy", "label": one} for one in entities))
    tg.spot_check("ner", tmp_path / "p.jsonl", sheet := tmp_path / "s.xlsx")
    assert set(rows_of(sheet)["prediction"]) == {"(none)", "x [A 0-1]", "x [A 0-1]; y [B 1-2]"}
    found = tg.spot_check_estimate(
        fill(sheet, "mark", lambda row: "错对"["B" not in row["prediction"]])
    )
    values = [one.score.value for one in (found, *found.labels.values())]
    assert values == pytest.approx([0.9, 0.75, 0])


@pytest.mark.parametrize(
    ("task", "name", "data", "shown"),
    [
        ("classification", "p.jsonl", jsonl([{"text": "t", "prediction": ["a", "b"]}]), "a; b"),
        ("tagging", "p.conll", "a DET\ncat NOUN\n", "a/DET cat/NOUN"),
        ("ner", "p.conll", "in O\nParis B-LOC\n", "Paris [LOC 3-8]"),
        ("qa", "p.jsonl", jsonl([{"question": "q", "prediction": None}]), "(no answer)"),
        ("generation", "p.csv", "input,output\nhi,hello\n", "hello"),
        ("perplexity", "p.csv", "prompt,output\nhi,hello\n", "hello"),
        ("ranking", "p.run", "q Q0 d1 1 1 r\nq Q0 d2 2 3 r\n", "d2, d1"),
        ("ratings", "p.csv", "text,rating\nt,4.5\n", "4.5"),
    ],
)
def test_every_task(cli, task, name, data, shown):
    assert cli("annotation", "spot-check", task, name, "-o", "s.csv", files={name: data}).err == ""
    assert rows_of("s.csv")["prediction"].to_list() == [shown]
    assert tg.spot_check_estimate(fill("s.csv", "mark", lambda _: "right")).score.value == 1


def test_a_field_can_stand_in_for_the_label(tmp_path):
    data = traffic(SKEWED).with_columns(kind="prediction", prediction=pl.lit("an answer"))
    done = tg.spot_check("generation", data, tmp_path / "s.csv", by="kind")
    assert done.counts["rare"] == {"traffic": 490, "drawn": 30}


@pytest.mark.parametrize(
    "words", [("对", "错。"), ("Ｙ", "n"), ("1.0", "0"), ("✔️", "×"), ("TRUE", " Wrong")]
)
def test_marks_as_people_type_them(sheet, words):
    fill(sheet, "mark", lambda row: words[truthfully(row) == "wrong"])
    assert tg.spot_check_estimate(sheet).score.value == pytest.approx(0.9505)


def test_a_half_marked_sheet_gives_a_wider_interval(sheet):
    whole = tg.spot_check_estimate(sheet)
    half = tg.spot_check_estimate(
        fill(
            sheet,
            "mark",
            lambda row: row["mark"] if json.loads(row["code"])["row"] <= 100 else None,
        )
    )
    assert (half.n, half.score.value) == (100, pytest.approx(0.9505, abs=0.001))
    assert half.score.low < whole.score.low
    assert "100 rows of the spot check are not marked" in str(half.notes[0])


def test_a_label_with_no_mark_may_be_all_right_or_all_wrong(sheet):
    found = tg.spot_check_estimate(
        fill(sheet, "mark", lambda row: "wrong" if row["prediction"] == "rare" else None)
    )
    assert found.score.high > 0.951
    assert found.labels["common"].score.value is None
    assert "95.1% of the traffic (007, common)" in str(found.notes[1])
    assert "no row is marked" in str(
        tg.spot_check_estimate(fill(sheet, "mark", lambda _: None)).score.reason
    )


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda f: f.filter(mark="right"), "35 of the rows that were drawn are gone"),
        (lambda f: f.clear(), "holds no row"),
        (lambda f: pl.concat([f, f[:1]]), "line 202: the row stands twice"),
        (
            lambda f: f.with_columns(pl.col("code").reverse()),
            "Only some of the columns were sorted",
        ),
        (lambda f: f.with_columns(mark=pl.lit("大概")), "line 2: '大概' is not a mark"),
        (lambda f: f.drop("code"), "it has no column code"),
        (lambda f: f.with_columns(pl.col("code").str.head(30)), "not a spot check's"),
        (
            lambda f: f.with_columns(pl.col("code").str.replace('"format":1', '"format":2')),
            "Upgrade",
        ),
        (
            lambda f: f.with_columns(pl.col("code").str.replace('","row":9,', 'x","row":9,')),
            "another draw",
        ),
    ],
)
def test_a_spoilt_sheet_is_refused(cli, sheet, spoil, says):
    done = cli("annotation", "estimate", fill(sheet, "mark", truthfully, then=spoil))
    assert done.status == 2
    assert says in done.err


def test_marks_are_not_drawn_over(cli, sheet):
    marked = sheet.read_bytes()
    traffic(SKEWED).write_csv("p.csv")
    assert (
        "--replace" in cli("annotation", "spot-check", "classification", "p.csv", "-o", sheet).err
    )
    assert Path(sheet).read_bytes() == marked
