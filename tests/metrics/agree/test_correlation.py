import numpy as np
import polars as pl
import pytest
from scipy import stats

from textgauge.core.examples import Examples
from textgauge.metrics.agree.correlation import CORRELATIONS

ORACLES = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
pytestmark = pytest.mark.parametrize("metric", CORRELATIONS, ids=str)


def tally_of(metric, x, y):
    frame = pl.DataFrame({"prediction": x, "reference": y}).cast(pl.Float64)
    return metric.statistic.count(Examples("ratings", frame))


@pytest.mark.parametrize("seed", range(5))
def test_it_is_scipys_under_ties_and_weights(metric, seed):
    random = np.random.default_rng(seed)
    y = random.integers(1, 6, 80)
    x = (y + random.normal(size=80)).round(seed % 3) + 1e6 * seed
    rows = random.integers(80, size=80)
    value = metric.reduce(tally_of(metric, x, y).take(rows).total)[0]
    assert value == pytest.approx(ORACLES[metric.name](x[rows], y[rows]).statistic)


def test_an_example_without_a_score_is_left_out(metric):
    tally = tally_of(metric, [1, 2, None, 3], [3, 2, 9, 1])
    assert metric.reduce(tally.total)[0] == pytest.approx(-1)


def test_a_constant_or_nothing_is_undefined(metric):
    assert np.isnan(metric.reduce(tally_of(metric, [0.1] * 7, range(7)).total)[0])
    assert np.isnan(metric.reduce(tally_of(metric, [None], [1]).total)[0])
