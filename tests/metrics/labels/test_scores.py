import numpy as np
import pytest
from sklearn import metrics as sklearn

from support.classes import classified, counted, random_labels
from support.laws import check_laws, value_of
from textgauge.core.errors import InputError

PARTS = ("precision", "recall", "f1")
AVERAGED = [f"{average}_{part}" for average in ("micro", "macro", "weighted") for part in PARTS]


def notes_on(examples, spelling):
    metric, tally = counted(examples, spelling)
    notes = [*metric.statistic.notes(tally.total), *metric.check(tally.total)]
    assert all(note.text("zh") for note in notes)
    return " ".join(map(str, notes))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", AVERAGED)
def test_averages_equal_scikit_learn(name, seed):
    reference, prediction = random_labels(seed)
    examples = classified(reference, prediction)
    average, part = name.split("_")

    def expected(labels):
        scorer = getattr(sklearn, f"{part}_score")
        return scorer(reference, prediction, average=average, labels=labels, zero_division=0)

    assert value_of(examples, f"{name}(labels=union)") == pytest.approx(expected(None))
    assert value_of(examples, f"{name}(labels=a|正)") == pytest.approx(expected(["a", "正"]))
    by_default = expected(None if average == "micro" else sorted(set(reference)))
    assert value_of(examples, name) == pytest.approx(by_default)


@pytest.mark.parametrize("seed", range(5))
def test_mcc_equals_scikit_learn_with_no_answer_as_a_class(seed):
    reference, prediction = random_labels(seed)
    examples = classified(reference, [None if label == "b" else label for label in prediction])
    placeholders = ["none" if label == "b" else label for label in prediction]
    expected = sklearn.matthews_corrcoef(reference, placeholders)
    assert value_of(examples, "mcc") == pytest.approx(expected)


@pytest.mark.parametrize(
    "spelling", [*AVERAGED, "mcc", "f1(label=正)", "macro_f1(labels=union)", "micro_f1(labels=a|b)"]
)
def test_laws(spelling):
    reference, prediction = random_labels(7)
    check_laws(classified(reference, [None, *prediction[1:]]), spelling)


@pytest.mark.parametrize("name", [*AVERAGED, "mcc"])
def test_a_perfect_score_is_exactly_one(name):
    reference, _ = random_labels(1)
    assert value_of(classified(reference, reference), name) == 1


def test_a_stray_label_does_not_change_the_denominator():
    examples = classified("aabb", "aabx")
    assert value_of(examples, "macro_f1") == pytest.approx(5 / 6)
    assert value_of(examples, "macro_f1(labels=union)") == pytest.approx(5 / 9)
    assert "never uses, which counts as wrong: x" in notes_on(examples, "macro_f1")


def test_a_long_stray_answer_is_cut_short_in_the_note():
    assert len(notes_on(classified("aab", ["a", "a", "well, " * 500]), "accuracy")) < 300


def test_a_declared_label_that_never_occurs_costs_nothing():
    examples = classified("aabb", "aabb")
    assert value_of(examples, "macro_f1(labels=a|b|c)") == 1
    assert "left out: c" in notes_on(examples, "macro_f1(labels=a|b|c)")


def test_a_label_never_predicted_counts_as_zero_in_averages_and_is_undefined_alone():
    examples = classified("0001", "0000")
    assert value_of(examples, "micro_f1") == 0.75
    assert value_of(examples, "macro_f1") == pytest.approx(3 / 7)
    assert value_of(examples, "macro_precision") == 0.375
    assert value_of(examples, "f1") == 0
    assert np.isnan(value_of(examples, "precision"))
    assert np.isnan(value_of(examples, "mcc"))


def test_a_bare_name_is_refused_unless_the_labels_are_0_and_1():
    with pytest.raises(InputError, match="macro_f1"):
        notes_on(classified("1112", "1111"), "f1")
    assert not notes_on(classified("0101", "0101"), "f1")
    assert "label:1" in counted(classified("01", "01"), "f1")[0].signature({})


@pytest.mark.parametrize("spelling", ["f1(label=refnud)", "macro_f1(labels=refnud)"])
def test_an_unknown_label_is_refused_for_the_whole_but_undefined_for_a_part(spelling):
    examples = classified(["refund", "other"], ["refund", "other"])
    assert np.isnan(value_of(examples, spelling))
    with pytest.raises(InputError, match="Did you mean 'refund'"):
        notes_on(examples, spelling)


def test_an_empty_label_is_refused():
    with pytest.raises(InputError, match="empty label"):
        value_of(classified("01", "01"), "f1(label=)")


def test_a_slice_averages_over_the_test_sets_labels_that_it_holds():
    metric, tally = counted(classified("aaabc", "abxbc"), "macro_f1")
    part = tally.take(np.arange(3)).total
    assert metric.reduce(part) == pytest.approx((0.5 + 0) / 2)
    assert metric.details(part)["labels"] == 2


def test_rare_labels_are_named():
    labels = "a" * 10 + "b" * 9
    assert notes_on(classified(labels, labels), "macro_f1").endswith("unsteady: b")
    assert not notes_on(classified(labels, labels), "micro_f1")
