import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from support.classes import classified, counted, random_matrices
from support.laws import check_laws, value_of
from textgauge.core.errors import InputError


def binary(truth, scores):
    return classified(np.where(truth, "1", "0").tolist(), scores={"1": scores})


def drawn(random, size):
    truth = random.random(size) < 0.4
    return truth, 2 * truth + random.normal(size=size)


@pytest.mark.parametrize("seed", range(4))
def test_it_is_the_best_point_of_scikit_learns_curve(seed):
    truth, scores = (matrix[:, 0] for matrix in random_matrices(seed))
    precision, recall, thresholds = precision_recall_curve(truth, scores)
    points = list(zip(recall, thresholds, precision, strict=False))
    best = max(point for point in points if point[2] >= 0.7)
    metric, tally = counted(binary(truth, scores), "threshold(precision=0.7)")
    assert metric.reduce(tally.total) == best[1]
    assert metric.details(tally.total) == pytest.approx({"recall": best[0], "precision": best[2]})
    highest = max(point[1] for point in points if point[0] >= 0.8)
    assert value_of(binary(truth, scores), "threshold(recall=0.8)") == highest


@pytest.mark.parametrize("spelling", ["threshold(precision=0.9)", "threshold(recall=0.9)"])
def test_laws(spelling):
    check_laws(binary(*drawn(np.random.default_rng(0), 200)), spelling)


@pytest.mark.parametrize("spelling", ["threshold(precision=0.9)", "threshold(recall=0.9)"])
def test_the_gradient_foretells_the_spread_between_samples(spelling):
    random = np.random.default_rng(0)
    values, errors = [], []
    for _ in range(120):
        metric, tally = counted(binary(*drawn(random, 6000)), spelling)
        values.append(metric.reduce(tally.total)[0])
        errors.append(np.linalg.norm(tally.project(metric.gradient(tally.total))))
    assert np.mean(errors) == pytest.approx(np.std(values), rel=0.2)


def test_a_goal_out_of_reach_is_undefined():
    assert np.isnan(value_of(binary([0, 1], [0.9, 0.1]), "threshold(precision=0.9)"))
    assert np.isnan(value_of(binary([1, 1], [0.9, None]), "threshold(recall=1)"))


@pytest.mark.parametrize("options", ["", "(precision=90)", "(precision=0.9,recall=0.9)"])
def test_it_needs_one_goal(options):
    with pytest.raises(InputError, match="either a precision or a recall"):
        value_of(binary([1, 0], [0.9, 0.1]), f"threshold{options}")


def test_it_needs_one_label():
    with pytest.raises(InputError, match="a, b"):
        value_of(classified("ab", scores={"a": [1, 0], "b": [0, 1]}), "threshold(recall=0.5)")
