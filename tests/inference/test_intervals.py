import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import textgauge as tg
from textgauge.inference import quantiles


def accuracy(right, total, **options):
    prediction = ["y"] * right + ["n"] * (total - right)
    given = {"prediction": prediction, "reference": ["y"] * total, "metrics": "accuracy"}
    return tg.score("classification", **given, **options)["accuracy"]


def mean(values, **options):
    return tg.score("ratings", prediction=values, **options)["mean"]


@pytest.mark.parametrize(("right", "total"), [(20, 20), (1, 3), (49, 50), (700, 2000)])
@pytest.mark.parametrize("confidence", [0.9, 0.95])
def test_a_proportion_gets_wilsons_interval(right, total, confidence):
    score = accuracy(right, total, confidence=confidence)
    expected = proportion_confint(right, total, 1 - confidence, "wilson")
    assert (score.low, score.high) == pytest.approx(expected)
    assert score.interval == "wilson"


def test_the_jackknife_of_a_mean_is_students_interval():
    values = np.random.default_rng(0).normal(50, 10, 40)
    score = mean(values)
    expected = stats.t.interval(0.95, 39, values.mean(), stats.sem(values))
    assert (score.low, score.high) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("degrees", [9, 30, 999])
@pytest.mark.parametrize("alpha", [0.5, 0.05, 0.001])
def test_students_quantile(alpha, degrees):
    expected = stats.t.isf(alpha / 2, degrees)
    assert quantiles.student(alpha, degrees) == pytest.approx(expected, rel=1e-3)


def test_too_few_units_give_a_reason_in_place_of_an_interval():
    score = mean([1.5, 2.5, 4.0])
    assert (score.low, score.high) == (None, None)
    assert "at least 10" in str(score.reason)


def test_a_perfect_score_is_not_certain():
    texts = [f"the cat number {n} sat down" for n in range(30)]
    score = tg.score("generation", prediction=texts, reference=texts, metrics="bleu")["bleu"]
    assert score.value == pytest.approx(100)
    assert 80 < score.low < 95


def test_copies_within_a_unit_add_no_certainty():
    values = np.random.default_rng(0).normal(size=50)
    data = {"score": np.repeat(values, 10), "user": np.repeat(np.arange(50), 10)}
    assert mean(data, unit="user").low == pytest.approx(mean(values).low)
    assert mean(data).low > mean(values).low


def test_only_the_bootstrap_depends_on_the_seed():
    values = np.random.default_rng(0).normal(size=3000)
    assert mean(values, seed=1) == mean(values, seed=2)
    first, again, other = (mean(values, interval="bootstrap", seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert first.low == pytest.approx(mean(values).low, abs=0.01)


def test_a_sorted_file_hides_no_variance():
    values = np.sort(np.random.default_rng(0).normal(size=50_000))
    score = mean(values)
    assert (score.high - score.low) / 2 == pytest.approx(1.96 * stats.sem(values), rel=0.1)


@pytest.mark.parametrize("options", [{"no_interval": True}, {"interval": False}])
def test_intervals_can_be_skipped(options):
    score = accuracy(15, 20, **options)
    assert (score.value, score.low, score.high) == (0.75, None, None)


@pytest.mark.parametrize(
    "options", [{"confidence": 95}, {"interval": "bca"}, {"resamples": 5}, {"seed": -1}]
)
def test_senseless_settings_are_refused(options):
    with pytest.raises(tg.InputError):
        accuracy(1, 2, **options)
