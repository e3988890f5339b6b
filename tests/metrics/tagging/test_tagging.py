import random

import pytest
from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef

from support.laws import check_laws, value_of
from support.sequences import examples_of
from textgauge.metrics.catalog import create
from textgauge.metrics.tagging import FAMILY

choose = random.Random(2).choices
GOLD = [choose(["NOUN", "VERB", "O", "量词"], k=n % 7) for n in range(60)]
PREDICTED = [[choose([tag, "NOUN", "X"], [6, 2, 1])[0] for tag in tags] for tags in GOLD]
RANDOM = examples_of(GOLD, PREDICTED, "tagging")
SMALL = examples_of(
    ["DET NOUN VERB", "NOUN VERB"],
    ["DET VERB NOUN", None],
    "tagging",
    tokens=[["the", "run", "ends"], ["rain", "fell"]],
)
ACCURACY = create("tagging", "accuracy")


@pytest.mark.parametrize(
    ("spelling", "oracle"),
    [
        ("accuracy", accuracy_score),
        ("mcc", matthews_corrcoef),
        ("macro_f1(labels=union)", lambda *sides: f1_score(*sides, average="macro")),
        ("weighted_f1", lambda *sides: f1_score(*sides, average="weighted")),
    ],
)
def test_equals_scikit_learn_and_obeys_the_laws(spelling, oracle):
    flat = ([tag for tags in side for tag in tags] for side in (GOLD, PREDICTED))
    assert value_of(RANDOM, spelling) == pytest.approx(oracle(*flat))
    check_laws(RANDOM, spelling)


def test_a_missing_sentence_is_all_wrong():
    assert value_of(SMALL, "accuracy") == value_of(SMALL, "micro_precision") == 0.2
    assert list(ACCURACY.per_example(ACCURACY.statistic.count(SMALL))) == [1 / 3, 0]


def test_confusions_can_be_mended_one_by_one():
    diagnosis = FAMILY.diagnose(SMALL, ACCURACY)
    assert diagnosis.faults.select("kind", "label", "predicted").rows()[1:3] == [
        ("wrong_label", "VERB", "NOUN"),
        ("unanswered", "NOUN", None),
    ]
    mended = diagnosis.repair(diagnosis.faults.filter(label="NOUN"))
    assert mended.prediction.to_list() == [["DET", "NOUN", "NOUN"], ["NOUN", None]]
    assert value_of(mended, "accuracy") == 0.6


def test_evidence_marks_the_wrong_tokens():
    (_, predicted), _ = FAMILY.evidence(SMALL, ACCURACY)
    shown = [(predicted.text[mark.start : mark.end], mark.label) for mark in predicted.marks]
    assert shown == [("run", "VERB"), ("ends", "NOUN")]
