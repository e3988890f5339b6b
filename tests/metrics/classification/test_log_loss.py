import numpy as np
import pytest
from sklearn.metrics import log_loss

from support.classes import as_lists, classified, random_matrices
from support.laws import value_of
from textgauge.core.errors import InputError


@pytest.mark.filterwarnings("ignore:.*sum to one")
@pytest.mark.parametrize("decimals", [2, 15])
def test_equals_scikit_learn_even_when_rounded(decimals):
    random = np.random.default_rng(0)
    chances = random.dirichlet([0.5] * 4, 200).round(decimals)
    reference = random.choice(list("abcd"), 200).tolist()
    examples = classified(reference, scores=dict(zip("abcd", chances.T, strict=True)))
    assert value_of(examples, "log_loss") == pytest.approx(log_loss(reference, chances))


def test_one_column_and_several_labels_are_yes_or_no_questions():
    truth, scores = random_matrices(0)
    several = classified(as_lists(truth), scores=dict(zip("abcd", scores.T, strict=True)))
    assert value_of(several, "log_loss") == pytest.approx(log_loss(truth.ravel(), scores.ravel()))
    one = classified(np.where(truth[:, 0], "y", "n").tolist(), scores={"y": scores[:, 0]})
    assert value_of(one, "log_loss") == pytest.approx(log_loss(truth[:, 0], scores[:, 0]))


@pytest.mark.parametrize("scores", [{"a": [1, None]}, {"a": [1, None], "b": [0, None]}])
def test_a_missing_prediction_gave_the_right_answer_no_chance(scores):
    assert value_of(classified("ab", scores=scores), "log_loss") == pytest.approx(36.04 / 2, 1e-3)


@pytest.mark.parametrize(
    ("scores", "problem"),
    [
        ({"a": [0.5, 2.5], "b": [0.5, -1.0]}, "example 2: .* is 2.5"),
        ({"a": [0.5, 0.9], "b": [0.5, 0.7]}, "example 2: .* add up to 1.6"),
    ],
)
def test_what_is_not_a_probability_is_refused(scores, problem):
    with pytest.raises(InputError, match=problem):
        value_of(classified("ab", scores=scores), "log_loss")
