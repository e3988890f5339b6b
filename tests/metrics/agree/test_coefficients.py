import krippendorff
import numpy as np
import pytest
from nltk.metrics.agreement import AnnotationTask
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from support.laws import check_laws, value_of
from support.ratings import noisy_ratings, rated
from textgauge.core.errors import InputError
from textgauge.metrics.agree import FAMILY, ordinal
from textgauge.metrics.agree.labels import BY_LABEL
from textgauge.metrics.catalog import create

SEEDS = range(8)
CORRECTED = [
    "fleiss_kappa",
    *(f"cohen_kappa(weights={weights})" for weights in ("none", "linear", "quadratic")),
    *(f"alpha(level={level})" for level in ("nominal", "ordinal", "interval")),
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
def test_cohen_kappa_is_scikit_learns_on_the_real_scale(seed, weights):
    matrix = noisy_ratings(seed, raters=2, missing=0.1)
    both = matrix[:, ~np.isnan(matrix).any(axis=0)].astype(int)
    # Left to itself scikit-learn would put 5 and 10 one step apart.
    expected = cohen_kappa_score(
        *both, labels=range(1, 11), weights=None if weights == "none" else weights
    )
    assert value_of(rated(*matrix), f"cohen_kappa(weights={weights})") == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_cohen_kappa_of_many_raters_pools_their_pairs(seed):
    matrix = noisy_ratings(seed, raters=4)
    task = AnnotationTask([(r, i, label) for (r, i), label in np.ndenumerate(matrix)])
    assert value_of(rated(*matrix), "cohen_kappa") == pytest.approx(task.multi_kappa())
    assert value_of(rated(*matrix), "agreement") == pytest.approx(task.avg_Ao())


@pytest.mark.parametrize("seed", SEEDS)
def test_fleiss_kappa_is_statsmodels_overall_and_for_each_label(seed):
    matrix = noisy_ratings(seed, raters=2 + seed)
    table, _ = inter_rater.aggregate_raters(matrix.T)
    examples, per_label = rated(*matrix), BY_LABEL.columns["kappa"]
    assert value_of(examples, "fleiss_kappa") == pytest.approx(inter_rater.fleiss_kappa(table))
    against_rest = [inter_rater.fleiss_kappa(np.c_[n, len(matrix) - n]) for n in table.T]
    totals = per_label.statistic.count(examples).total
    assert per_label.reduce(totals)[0] == pytest.approx(against_rest)
    assert list(BY_LABEL.support(totals).values()) == table.sum(axis=0).tolist()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_alpha_is_krippendorffs(seed, level):
    scale = np.random.default_rng(seed).normal(size=3 + 5 * seed)
    matrix = noisy_ratings(seed, raters=2 + seed, scale=scale, missing=0.4)
    expected = krippendorff.alpha(matrix, level_of_measurement=level)
    assert value_of(rated(*matrix), f"alpha(level={level})") == pytest.approx(expected)


@pytest.mark.parametrize("spelling", ["alpha(level=interval)", "cohen_kappa(weights=quadratic)"])
def test_a_scale_may_be_shifted_or_shrunk(spelling):
    matrix = noisy_ratings(0)
    expected = pytest.approx(value_of(rated(*matrix), spelling))
    assert value_of(rated(*matrix + 1e12), spelling) == expected
    assert value_of(rated(*matrix * 1e-9), spelling) == expected


@pytest.mark.parametrize("spelling", ["agreement", "gwet_ac", *CORRECTED])
def test_laws(spelling):
    check_laws(rated(*noisy_ratings(1, raters=4, missing=0.4)), spelling)


@pytest.mark.parametrize("spelling", CORRECTED)
def test_the_gradient_predicts_what_one_more_item_does(spelling):
    examples = rated(*noisy_ratings(2, items=600, missing=0.2))
    metric = create("agree", spelling)
    tally = metric.statistic.count(examples)
    total, rows, step = tally.total, tally.rows(), 1e-5
    nudged = metric.reduce(total.derive(lambda name: total[name] + step * rows[name]))
    slopes = (nudged - metric.reduce(total)) / step
    np.testing.assert_allclose(tally.project(metric.gradient(total)), slopes, atol=5e-6)


def test_a_missing_rating_is_no_disagreement():
    examples = rated("xyxy", ["x", "y", None, "y"])
    assert [value_of(examples, name) for name in ("cohen_kappa", "alpha", "agreement")] == [1, 1, 1]


def test_number_codes_are_nominal_unless_told_otherwise():
    assert value_of(rated("012012", "012210"), "alpha") == pytest.approx(0.5417, abs=1e-4)
    assert FAMILY.defaults(rated("012012", "012210"))[:2] == ("cohen_kappa", "alpha")
    assert FAMILY.defaults(rated([0.5, 1], [0.7, 1]))[0] == "alpha(level=interval)"


@pytest.mark.parametrize("spelling", ["gwet_ac", *CORRECTED])
def test_one_label_or_no_shared_item_is_undefined(spelling):
    assert np.isnan(value_of(rated([0.1] * 7, [0.1] * 7, [0.1] * 7), spelling))
    assert np.isnan(value_of(rated([1, None], [None, 2]), spelling))


def test_gwets_coefficient_survives_a_dominant_label():
    examples = rated("n" * 18 + "np", "n" * 18 + "pn")
    chance = 2 * 0.05 * 0.95
    assert value_of(examples, "agreement") == pytest.approx(0.9)
    assert value_of(examples, "cohen_kappa") == pytest.approx(-0.0526, abs=1e-4)
    assert value_of(examples, "gwet_ac") == pytest.approx((0.9 - chance) / (1 - chance))


def test_words_need_an_order_to_be_weighted():
    with pytest.raises(InputError, match=r"not numbers: bad, good.*--order"):
        value_of(rated(["good", "bad"], ["bad", "3"]), "cohen_kappa(weights=linear)")


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_many_distinct_values_cost_no_table_of_all_pairs(level):
    random = np.random.default_rng(0)
    matrix = random.normal(size=20_000) + random.normal(size=(2, 20_000))
    metric = create("agree", f"alpha(level={level})")
    tally = metric.statistic.count(rated(*matrix))
    assert tally.keys.height <= 2 * matrix.size
    assert metric.reduce(tally.total)[0] == pytest.approx(0.5, abs=0.03)


def test_ordinal_alpha_refuses_past_its_limit(monkeypatch):
    monkeypatch.setattr(ordinal, "MOST_COINCIDENCES", 10)
    with pytest.raises(InputError, match="level=interval"):
        value_of(rated(*noisy_ratings(0)), "alpha(level=ordinal)")
