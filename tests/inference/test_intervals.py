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


def test_a_rare_label_that_is_perfect_by_luck_keeps_a_macro_average_wide():
    gold = [1] * 12 + [0] * 600
    said = [1] * 15 + [0] * 597
    run = tg.score("classification", prediction=said, reference=gold, metrics="macro_recall")
    rare = run.labels["1"].scores["recall"]
    assert run["macro_recall"].low == pytest.approx((rare.low + 597 / 600) / 2)


def test_an_average_over_many_rare_labels_allows_for_its_bias():
    def macro_f1(size):
        random, shares = np.random.default_rng(0), 1 / np.arange(1, 501)
        gold, guess = random.choice(500, (2, size), p=shares / shares.sum())
        said = np.where(random.random(size) < 0.75, gold, guess)
        return tg.score("classification", prediction=said, reference=gold)["macro_f1"]

    small = macro_f1(4000)
    assert small.low < macro_f1(300_000).value < small.high
    assert small.high - small.value > 1.5 * (small.value - small.low)


def test_blank_ratings_are_no_units():
    score = tg.score("ratings", prediction=[2, 3, 4] + [None] * 500)["mean"]
    assert (score.value, score.low) == (3, None)
    assert "at least 10" in str(score.reason)


def test_a_label_rests_on_the_units_that_hold_it():
    document = np.arange(2000) // 10
    gold = (document < 3) * 1
    given = {"meta": {"document": document}, "unit": "document", "metrics": "recall"}
    score = tg.score("classification", prediction=gold, reference=gold, **given)["recall"]
    assert score.low == pytest.approx(3 / (3 + 1.96**2), abs=1e-4)


def test_two_huge_units_are_not_worth_forty():
    def coverage(seed):
        random, user = np.random.default_rng(seed), np.repeat(range(42), [400, 300] + [5] * 40)
        clicks = random.random(len(user)) < random.beta(4, 1, 42)[user]
        score = tg.score("ratings", prediction=clicks, meta={"user": user}, unit="user")["mean"]
        return 0 <= score.low < 0.8 < score.high <= 1

    assert np.mean(list(map(coverage, range(150)))) > 0.92
