import numpy as np
import pytest
from sklearn import metrics as sklearn
from statsmodels.stats.proportion import proportion_confint

import textgauge as tg
from support.classes import as_lists, classified, counted, random_labels, random_matrices
from support.laws import check_laws, value_of
from textgauge.core.errors import InputError


def score(reference, prediction, **options):
    return tg.score(
        "classification", reference=list(reference), prediction=list(prediction), **options
    )


def test_the_table_of_labels_equals_scikit_learns_report():
    reference, prediction = random_labels(0)
    report = sklearn.classification_report(reference, prediction, output_dict=True, zero_division=0)
    result = score(reference, prediction).to_dict()
    assert result["scores"]["accuracy"]["value"] == pytest.approx(report["accuracy"])
    assert set(result["labels"]) == set(reference)
    for label, row in result["labels"].items():
        found = [row[name] for name in ("precision", "recall", "f1", "support")]
        assert found == pytest.approx(list(report[label].values()))


def test_one_labels_f1_gets_wilsons_interval_through_the_jaccard_index():
    f1 = score("aaaaaabbbb", "aaaaababbb", metrics="f1(label=a)")["f1(label=a)"]
    ends = np.array(proportion_confint(5, 7, method="wilson"))
    assert [f1.low, f1.high] == pytest.approx(2 * ends / (1 + ends))


@pytest.mark.parametrize("name", ["accuracy", "micro_precision", "micro_recall", "micro_f1"])
def test_a_missing_prediction_is_wrong(name):
    metric, tally = counted(classified("aabb", ["a", None, "b", "b"]), name)
    assert metric.reduce(tally.total) == 0.75
    assert metric.per_example(tally).tolist() == [1, 0, 1, 1]


def test_the_majority_baseline_stands_beside_a_score_that_does_not_beat_it():
    run = score("a" * 98 + "bb", "a" * 100)
    assert run["accuracy"].details == {"majority": 0.98}
    assert run["macro_f1"].details["majority"] == pytest.approx(run["macro_f1"].value)
    assert any("always answering a" in note for note in run.to_dict()["notes"])
    better = score("a" * 98 + "bb", "a" * 99 + "b")
    assert not any("always answering" in note for note in better.to_dict()["notes"])


@pytest.mark.parametrize("seed", range(3))
def test_multi_label_equals_scikit_learn(seed):
    truth, scores = random_matrices(seed)
    examples = classified(as_lists(truth), as_lists(scores > 0.5))
    expected = sklearn.accuracy_score(truth, scores > 0.5)
    assert value_of(examples, "accuracy") == pytest.approx(expected)
    for average in ("micro", "macro", "weighted"):
        found = [value_of(examples, f"{average}_{part}") for part in ("precision", "recall", "f1")]
        expected = sklearn.precision_recall_fscore_support(truth, scores > 0.5, average=average)
        assert found == pytest.approx(expected[:3])


@pytest.mark.parametrize("spelling", ["accuracy", "micro_f1", "macro_recall", "f1(label=b)"])
def test_multi_label_laws(spelling):
    truth, scores = random_matrices(4)
    check_laws(classified(as_lists(truth), [None, *as_lists(scores > 0.5)[1:]]), spelling)


def test_a_list_is_a_set_and_no_answer_is_not_an_empty_one():
    examples = classified([["a", "b"], [], []], [["b", "a", "b"], [], None])
    metric, tally = counted(examples, "accuracy")
    assert metric.per_example(tally).tolist() == [1, 1, 0]
    assert value_of(examples, "micro_precision") == 1


def test_examples_with_no_label_at_all():
    examples = classified([[], []], [[], []])
    assert value_of(examples, "accuracy") == 1
    assert np.isnan(value_of(examples, "macro_f1"))


def test_mcc_refuses_lists():
    with pytest.raises(InputError, match="one label per example"):
        value_of(classified([["a"]], [["a"]]), "mcc")
