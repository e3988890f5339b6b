import pytest
from sklearn import metrics as sklearn

from support.classes import as_lists, classified, random_labels, random_matrices
from support.laws import check_laws, value_of

PARTS = ("precision", "recall", "f1")


@pytest.mark.parametrize("seed", range(3))
def test_equals_scikit_learn(seed):
    truth, scores = random_matrices(seed)
    examples = classified(as_lists(truth), as_lists(scores > 0.5))
    found = [value_of(examples, f"samples_{part}(credit_empty=false)") for part in PARTS]
    expected = sklearn.precision_recall_fscore_support(
        truth, scores > 0.5, average="samples", zero_division=0
    )
    assert found == pytest.approx(expected[:3])
    loss = sklearn.hamming_loss(truth, scores > 0.5)
    assert value_of(examples, "hamming_loss") == pytest.approx(loss)


@pytest.mark.parametrize("part", PARTS)
def test_rightly_giving_no_label_is_right_but_giving_no_answer_is_not(part):
    assert (
        value_of(classified([[], [], ["a"], []], [[], None, [], ["a"]]), f"samples_{part}") == 0.25
    )


def test_with_one_label_an_example_they_follow_accuracy():
    examples = classified(*random_labels(0))
    accuracy = value_of(examples, "accuracy")
    assert value_of(examples, "samples_f1") == pytest.approx(accuracy)
    assert value_of(examples, "hamming_loss") == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("spelling", ["samples_f1", "hamming_loss"])
def test_laws(spelling):
    truth, scores = random_matrices(4)
    check_laws(classified(as_lists(truth), [None, *as_lists(scores > 0.5)[1:]]), spelling)
