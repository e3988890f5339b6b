import numpy as np
import pytest

from support.reading import read, said, write
from textgauge.core.errors import InputError

GOLD = ["neg", "pos"]
SCORES = [{"neg": 0.75, "pos": 0.25}, {"neg": 0.5, "pos": 0.51}]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (np.array([[0.75, 0.25], [0.5, 0.51]]), {"labels": GOLD}),
        (SCORES, {}),
        ([[{"label": k, "score": v} for k, v in row.items()] for row in SCORES], {}),
        ([{"probs": row} for row in SCORES], {}),
        ("Neg;Pos;ms\n0,75;0,25;0,1\n0,5;0,51;0,2\n", {}),
        ("prediction,prob_neg,prob_pos\nneg,0.75,0.25\npos,0.5,0.51\n", {}),
        ('scores\n"[0.75, 0.25]"\n[0.5 0.51]\n', {"labels": GOLD}),
        ("0.75,0.25\n0.5,0.51\n", {"labels": GOLD}),
        ("0,1\n0.75,0.25\n0.5,0.51\n", {"labels": GOLD}),
        ("7.5e-01 2.5e-01\n5.0e-01 5.1e-01\n", {"labels": GOLD, "format": "lines"}),
    ],
)
def test_a_matrix_predicts_its_largest_column(source, options):
    source = write("a.csv", source) if isinstance(source, str) else source
    examples = read("classification", source, GOLD, **options)
    assert examples.prediction.to_list() == GOLD
    assert examples["scores"].to_list() == SCORES


def test_the_order_of_a_bare_matrix_is_never_guessed():
    with pytest.raises(InputError, match="--labels"):
        read("classification", [[0.7, 0.3], [0.4, 0.6]], GOLD)
    with pytest.raises(InputError, match="--labels"):
        read("classification", [[0.7, 0.3], [0.4, 0.6]], [1, 2])


def test_a_class_that_the_reference_lacks_can_still_be_predicted():
    examples = read("classification", write("a.csv", "a,b,c\n0.1,0.2,0.7\n0,1,0\n"), ["a", "b"])
    assert examples.prediction.to_list() == ["c", "b"]


@pytest.mark.parametrize(
    "source", [[0.2, 0.7, None], "score\n0.2\n0.7\nNaN\n", "pred\n0,2\n0,7\n-"]
)
def test_one_column_of_scores_needs_a_threshold_only_for_labels(source):
    source = write("a.csv", source) if isinstance(source, str) else source
    with pytest.raises(InputError, match="--threshold"):
        read("classification", source, [0, 1, 1])
    ranked = read("classification", source, [0, 1, 1], labels_needed=False)
    assert "prediction" not in ranked
    assert ranked["scores"].struct.field("1").to_list() == [0.2, 0.7, None]
    assert "1 prediction is missing" in said(ranked)
    decided = read("classification", source, [0, 1, 1], threshold=0.7)
    assert decided.prediction.to_list() == ["0", "1", None]
    assert decided.settings == {"threshold": "0.7"}


def test_the_positive_label_is_asked_for():
    with pytest.raises(InputError, match="--positive-label"):
        read("classification", [0.2, 0.7], GOLD, threshold=0.5)
    with pytest.raises(InputError, match="Did you mean 'pos'"):
        read("classification", [0.2, 0.7], GOLD, threshold=0.5, positive_label="poss")
    examples = read(
        "classification", np.float32([0.2, 0.7]), GOLD, threshold=0.7, positive_label="pos"
    )
    assert examples.prediction.to_list() == GOLD


def test_a_threshold_moves_a_matrix_s_decision_and_needs_scores():
    examples = read("classification", SCORES, GOLD, threshold=0.25, positive_label="pos")
    assert examples.prediction.to_list() == ["pos", "pos"]
    with pytest.raises(InputError, match="no scores"):
        read("classification", GOLD, GOLD, threshold=0.5)


def test_several_labels_from_scores_need_a_threshold():
    gold = np.array([[1, 1], [0, 0]])
    scores = [[0.9, 0.6], [0.2, 0.1]]
    with pytest.raises(InputError, match="--threshold"):
        read("classification", scores, gold)
    assert read("classification", scores, gold, threshold=0.5).prediction.to_list() == [
        ["0", "1"],
        [],
    ]


def test_a_pipeline_s_confidence_is_not_the_positive_label_s_probability():
    outputs = [{"label": "LABEL_0", "score": 0.75}, {"label": "LABEL_1", "score": 0.625}]
    for source in (outputs, [[output] for output in outputs]):
        examples = read("classification", source, [0, 1])
        assert examples["scores"].to_list() == [{"1": 0.25}, {"1": 0.625}]
        assert "confidence" in said(examples)
    plain = read("classification", write("a.csv", "label,pred,score\n0,0,0.25\n1,1,0.625\n"))
    assert plain["scores"].to_list() == [{"1": 0.25}, {"1": 0.625}]


def test_half_steps_are_labels_where_the_reference_has_them():
    assert read("classification", [1.5, 2.5], [1.5, 2]).prediction.to_list() == ["1.5", "2.5"]


def test_a_bare_label_among_scores_is_a_sure_answer():
    examples = read("classification", [{"a": 0.75, "b": 0.25}, "c", None], ["a", "b", "c"])
    assert examples.prediction.to_list() == ["a", "c", None]
    assert examples["scores"][1] == {"a": 0, "b": 0, "c": 1}
