import pytest

from support.reading import pairs, read, said, write
from textgauge.core.errors import InputError


def test_labels_are_trimmed_and_nfc():
    examples = read("classification", ["cafe\u0301 ", "\u3000b", " "], ["café", "b ", "b"])
    assert pairs(examples) == [("café", "café"), ("b", "b"), ("b", None)]


def test_letter_case_alone_is_an_error_unless_ignored():
    with pytest.raises(InputError, match=r"example 2: .*'Spam'.*'spam'.*--ignore-case"):
        read("classification", ["ham", "Spam"], ["ham", "spam"])
    examples = read("classification", ["HAM", "spam"], ["Ham", "ham"], ignore_case=True)
    assert pairs(examples) == [("Ham", "Ham"), ("Ham", "spam")]


def test_no_label_in_common_is_an_error_but_one_wrong_answer_is_not():
    with pytest.raises(InputError, match="no label in common"):
        read("classification", [0, 1], ["neg", "pos"])
    assert pairs(read("classification", ["a"], ["b"])) == [("b", "a")]


def test_numbered_labels_take_their_names():
    named = read("classification", [0, "LABEL_1"], ["neg", "pos"], labels=["neg", "pos"])
    assert named.prediction.to_list() == ["neg", "pos"]
    assert read("classification", ["LABEL_2", "LABEL_0"], [2, 0]).prediction.to_list() == ["2", "0"]


def test_truth_values_match_however_they_are_spelled():
    examples = read("classification", [True, False], ["TRUE", "FALSE"])
    assert examples.prediction.to_list() == ["TRUE", "FALSE"]


def test_reasoning_before_a_label_is_removed():
    examples = read("classification", ["<think>hm</think>\na", "<think>hm"], ["a", "b"])
    assert examples.prediction.to_list() == ["a", None]
    assert "2 reasoning blocks" in said(examples)


def test_a_blank_reference_is_refused():
    with pytest.raises(InputError, match="line 3: the reference is blank"):
        read("classification", write("a.csv", "reference,prediction\na,a\n ,b\n"))


def test_a_copy_of_the_reference_is_not_silently_taken_for_the_prediction():
    write("out.csv", "id,label,bert\n1,a,b\n2,b,b\n")
    with pytest.raises(InputError, match="label, bert"):
        read("classification", "out.csv", write("gold.csv", "id,label\n1,a\n2,b\n"))


@pytest.mark.parametrize(
    ("prediction", "reference", "message"),
    [
        (["Spam", "Ham"], ["spam", "ham"], "example 1: .*'Spam'.*'spam'"),
        (["spam", "ham", "spam"], ["spam", "ham", "Spam"], "'spam'.*'Spam'.*--ignore-case"),
        ([0, 1, 2], [1, 2, 3], "number the labels differently"),
        ([-1, 1], [0, 1], "number the labels differently"),
        (["1.0", "0.0"], ["1", "0"], "1.0 is not 1"),
    ],
)
def test_sides_that_are_written_differently_are_refused(prediction, reference, message):
    with pytest.raises(InputError, match=message):
        read("classification", prediction, reference)


def test_invisible_marks_and_a_template_s_empty_reasoning_are_no_part_of_a_label():
    examples = read("classification", ["a\u200b", "\ufeffb"], ["<think>\n\n</think>\n\na", "b"])
    assert pairs(examples) == [("a", "a"), ("b", "b")]
