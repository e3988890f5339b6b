import numpy as np
import polars as pl
import pytest
from scipy import stats

import textgauge as tg
from support.laws import check_laws, value_of
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.metrics.ratings import FAMILY
from textgauge.metrics.ratings.mean import MeanRating


def rated(values):
    return Examples("ratings", pl.DataFrame({"prediction": pl.Series(values, dtype=pl.Float64)}))


def mean_of(values, spelling="mean"):
    return tg.score("ratings", prediction=values, metrics=spelling)[spelling]


@pytest.mark.parametrize("spelling", ["mean", "mean(low=1,high=5)"])
def test_laws(spelling):
    check_laws(rated([None, *np.random.default_rng(0).integers(1, 6, 50)]), spelling)


def test_a_blank_is_not_a_zero():
    assert value_of(rated([4, None, 5]), "mean") == 4.5
    assert np.isnan(value_of(rated([None]), "mean"))


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(3, 1, 40)
    mean = mean_of(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert [mean.low, mean.high] == pytest.approx(expected, abs=1e-4)


def test_clicks_get_wilsons_interval():
    assert mean_of([1] * 20).low == pytest.approx(0.8389, abs=1e-4)


def test_a_declared_scale_holds_the_interval():
    values = [5] * 11 + [4]
    assert mean_of(values).high > 5 > mean_of(values, "mean(low=1,high=5)").high
    assert 1 < mean_of([5] * 12, "mean(low=1,high=5)").low < 5


def test_lower_can_be_better():
    assert not mean_of([1, 2], "mean(better=lower)").higher_is_better


def test_refusals():
    with pytest.raises(InputError, match="example 2: the rating 99 is off the scale"):
        value_of(rated([3, 99]), "mean(low=1,high=5)")
    with pytest.raises(InputError, match="low below high"):
        value_of(rated([3]), "mean(low=5,high=1)")


def test_evidence_shows_the_rating():
    passages = FAMILY.evidence(rated([4.0, None]), MeanRating())
    assert [shown.text for (shown,) in passages] == ["4", ""]
