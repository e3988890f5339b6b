import numpy as np
import pytest
from sklearn import metrics as sklearn

from support.classes import as_lists, classified, counted, random_matrices
from support.laws import check_laws, value_of
from textgauge.core.errors import InputError
from textgauge.metrics.classification.curves import precision_recall_curves

AREAS = {"roc_auc": sklearn.roc_auc_score, "average_precision": sklearn.average_precision_score}


def multi_label(seed):
    truth, scores = random_matrices(seed)
    return (
        truth,
        scores,
        classified(as_lists(truth), scores=dict(zip("abcd", scores.T, strict=True))),
    )


def binary(truth, scores):
    return classified(np.where(truth, "spam", "ham").tolist(), scores={"spam": scores})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", AREAS)
def test_equals_scikit_learn_under_ties(name, seed):
    truth, scores, examples = multi_label(seed)
    oracle = AREAS[name]
    assert value_of(examples, name) == pytest.approx(oracle(truth, scores))
    of_one = oracle(truth[:, 1], scores[:, 1])
    assert value_of(examples, f"{name}(label=b)") == pytest.approx(of_one)
    assert value_of(binary(truth[:, 1], scores[:, 1]), name) == pytest.approx(of_one)

    classes = (truth + scores / 2).argmax(axis=1)
    single = classified(
        ["abcd"[c] for c in classes], scores=dict(zip("dcba", scores.T[::-1], strict=True))
    )
    assert value_of(single, name) == pytest.approx(oracle(np.eye(4)[classes], scores))


@pytest.mark.parametrize("middle", [0.0, 1.0, -7.0])
def test_scores_that_differ_in_their_last_bits_are_told_apart(middle):
    random = np.random.default_rng(0)
    steps = random.integers(-300, 300, 1000)
    truth = steps + random.normal(0, 100, 1000) > 0
    scores = middle + steps * abs(np.spacing(middle))
    expected = sklearn.roc_auc_score(truth, steps)
    assert value_of(binary(truth, scores), "roc_auc") == pytest.approx(expected, abs=1e-12)


def test_two_columns_for_0_and_1_speak_for_1():
    examples = classified(
        "00101", scores={"0": [0.9, 0.3, 0.4, 0.8, 0.1], "1": [0.1, 0.7, 0.6, 0.2, 0.9]}
    )
    assert value_of(examples, "average_precision") == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    "spelling", [*AREAS, "roc_auc(label=c)", "average_precision(grid=4)", "log_loss"]
)
def test_laws(spelling):
    check_laws(multi_label(5)[2], spelling)


@pytest.mark.parametrize("name", AREAS)
def test_the_gradient_equals_finite_differences(name):
    metric, tally = counted(multi_label(1)[2], name)
    totals, step = tally.total, 1e-6 * np.eye(tally.keys.height)
    for moved, slope in metric.gradient(totals).items():
        nudged = totals.derive(lambda count, moved=moved: totals[count] + step * (count == moved))
        differences = (metric.reduce(nudged) - metric.reduce(totals)) / 1e-6
        np.testing.assert_allclose(slope[0], differences, atol=1e-7)


def test_the_gradient_gives_delongs_variance():
    truth, scores = (matrix[:, 0] for matrix in random_matrices(2, size=600))
    wins = (np.sign(scores[truth, None] - scores[~truth]) + 1) / 2
    delong = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    metric, tally = counted(binary(truth, scores), "roc_auc")
    influence = tally.project(metric.gradient(tally.total))
    assert (influence**2).sum() == pytest.approx(delong, rel=0.01)


def test_a_grid_bounds_the_keys_and_leaves_its_own_steps_alone():
    steps = np.arange(101) / 100
    scores = np.concatenate([steps, steps + 0.009])
    metric, tally = counted(binary(scores > 0.5, scores), "roc_auc(grid=100)")
    assert tally.keys["negated_score"].to_list() == (-steps[::-1]).tolist()
    assert (tally.total["positive"] + tally.total["negative"] == 2).all()
    assert "grid:100" in metric.signature({})


def test_a_missing_prediction_loses_every_comparison():
    assert value_of(binary([1, 1, 0], [0.9, None, 0.1]), "roc_auc") == 0.5
    assert value_of(binary([1, 0, 0], [0.9, None, 0.1]), "roc_auc") == 0.5


def test_a_label_that_an_answer_leaves_out_ranks_last():
    examples = classified("ab", scores={"a": [0.2, None], "b": [None, 0.9]})
    assert value_of(examples, "roc_auc") == 1


def test_a_label_with_one_side_only_is_undefined_and_left_out_of_the_average():
    examples = classified("abx", scores={"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1]})
    assert np.isnan(value_of(examples, "roc_auc(label=c)"))
    metric, tally = counted(examples, "roc_auc")
    assert metric.reduce(tally.total) == 1
    assert metric.details(tally.total) == {"labels": 2}
    assert "1 example has a label" in str(*metric.statistic.notes(tally.total))


def test_refusals():
    with pytest.raises(InputError, match="only labels"):
        value_of(classified("ab", "ab"), "roc_auc")
    with pytest.raises(InputError, match="Did you mean 'spam'"):
        value_of(binary([1, 0], [0.9, 0.1]), "roc_auc(label=spma)")
    with pytest.raises(InputError, match="--threshold"):
        value_of(binary([1, 0], [0.9, 0.1]), "accuracy")
    with pytest.raises(InputError, match="grid cannot be 0"):
        value_of(binary([1, 0], [0.9, 0.1]), "roc_auc(grid=0)")


def test_a_thinned_curve_lies_on_the_whole_one():
    random = np.random.default_rng(0)
    truth = random.random(2000) < 0.3
    scores = truth + random.normal(size=2000)
    curve = precision_recall_curves(binary(truth, scores), points=50)["spam"]
    precision, recall, thresholds = sklearn.precision_recall_curve(truth, scores)
    at = np.searchsorted(thresholds, curve.threshold)
    assert (len(at), curve.recall[-1]) == (50, 1)
    assert curve.precision == pytest.approx(precision[at])
    assert curve.recall == pytest.approx(recall[at])
    assert curve.average_precision == pytest.approx(AREAS["average_precision"](truth, scores))
