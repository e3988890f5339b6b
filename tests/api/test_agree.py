import krippendorff
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import textgauge as tg
from support.ratings import noisy_ratings


@pytest.mark.parametrize("blank", [None, float("nan"), "", " "])
def test_a_missing_rating_is_no_category(blank):
    run = tg.agree(list("xyxy"), ["x", "y", blank, "y"])
    assert (run["cohen_kappa"].value, run["alpha"].value, run.n) == (1, 1, 3)
    assert "1 item has only one rating" in run.notes[0]


def test_codes_are_nominal_by_default_and_the_note_offers_a_scale():
    run = tg.agree([0, 1, 2, 0, 1, 2], [0, 1, 2, 2, 1, 0])
    assert run["alpha"].value == pytest.approx(0.5417, abs=1e-4)
    assert "alpha(level=ordinal)" in run.notes[0]


def test_a_matrix_with_a_row_per_rater_is_refused():
    with pytest.raises(tg.InputError, match="its rows may be raters"):
        tg.agree(np.array([[0, 1, 2, 0, 1, 2], [0, 1, 2, 2, 1, 0]]))


def test_three_raters_get_fleiss_kappa():
    run = tg.agree({"A": list("aaabbb"), "B": list("aabbbb"), "C": list("aaaaab")})
    assert run["fleiss_kappa"].value == pytest.approx(0.325)


def test_one_label_only_is_undefined_and_has_no_band():
    run = tg.agree(list("yyyy"), list("yyyy"))
    assert (run["cohen_kappa"].value, run["agreement"].value) == (None, 1)
    assert run.band("cohen_kappa") is None
    assert "every rating is the same" in repr(run)


def test_a_lopsided_label_shows_kappa_beside_raw_agreement():
    run = tg.agree(list("n" * 18 + "np"), list("n" * 18 + "pn"))
    assert run["cohen_kappa"].value == pytest.approx(-0.053, abs=1e-3)
    assert run["agreement"].value == 0.9
    assert "95% of the ratings are 'n'" in run.notes[0]


def test_every_form_in_memory_gives_the_same_alpha():
    matrix = noisy_ratings(0, missing=0.2)
    records = [(i, f"r{r}", matrix[r, i]) for r, i in np.ndindex(matrix.shape)]
    forms = [
        [matrix.T],
        [matrix.T.tolist()],
        list(matrix),
        [records],
        [dict(zip("abc", matrix, strict=True))],
        [pd.DataFrame(matrix.T)],
        [pd.DataFrame(records, columns=["item", "rater", "label"])],
        [pl.DataFrame(matrix.T, ["first", "second", "third"])],
        [pd.Series(row) for row in matrix],
    ]
    wanted = krippendorff.alpha(matrix, level_of_measurement="interval")
    for form in forms:
        run = tg.agree(*form, metrics="alpha(level=interval)")
        assert run["alpha(level=interval)"].value == pytest.approx(wanted)


def test_each_pair_is_scored_on_the_items_that_both_rated():
    matrix = noisy_ratings(1, missing=0.2)
    run = tg.agree(dict(zip("abc", matrix, strict=True)), metrics="cohen_kappa")
    assert list(run.pairs) == [("a", "b"), ("a", "c"), ("b", "c")]
    both = ~np.isnan(matrix[[0, 2]]).any(0)
    pair = run.pairs["a", "c"]
    assert pair.n == both.sum()
    assert pair["cohen_kappa"].value == pytest.approx(cohen_kappa_score(*matrix[[0, 2]][:, both]))
    assert pair["cohen_kappa"].low < pair["cohen_kappa"].value < pair["cohen_kappa"].high


def test_a_crowd_lists_only_its_busiest_pairs():
    shape = tg.agree(noisy_ratings(2, raters=17, items=20).T, metrics="agreement").to_dict()
    assert len(shape["pairs"]) == 120
    assert sum("1" in pair["raters"] for pair in shape["pairs"]) < 16
    assert "only the 120 pairs" in shape["notes"][-1]


def test_the_command_prints_bands_pairs_labels_and_slices(cli):
    rows = [f"{i},{'ns'[i % 2]},{'xy'[i < 20]},{'xy'[i < 20]},{'xy'[i < 26]}" for i in range(40)]
    files = {"r.csv": "\n".join(["id,region,ann,bo,cy", *rows])}
    shape = cli("agree", "r.csv", "--by", "region", "--json", files=files).json
    assert (shape["task"], shape["n"]) == ("agree", 40)
    assert [pair["scores"]["alpha"]["band"] for pair in shape["pairs"]] == [
        "good",
        "needs review",
        "needs review",
    ]
    assert shape["labels"]["x"]["support"] == 54
    assert shape["slices"]["region"]["n"]["n"] == 20
    strict = cli("agree", "r.csv", "--good", 0.95, "--unusable", 0.9, "--by", "region").out
    assert all(word in strict for word in ("unusable", "ann, cy", "label", "region"))
    assert cli("agree", "r.csv", "--good", 0.5).status == 2


def test_the_intervals_cover_the_truth_on_fifty_items():
    """Each rater is right or else guesses, so all the coefficients are 0.8 squared."""
    metrics = ["cohen_kappa(weights=quadratic)", "alpha", "alpha(level=ordinal)", "gwet_ac"]
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        truth, guesses = random.integers(1, 6, (50, 1)), random.integers(1, 6, (50, 2))
        run = tg.agree(np.where(random.random((50, 2)) < 0.8, truth, guesses), metrics=metrics)
        covered.append([score.low <= 0.64 <= score.high for score in run.scores.values()])
    assert (np.mean(covered, axis=0) > 0.9).all()
