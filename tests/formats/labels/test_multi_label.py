import numpy as np
import pytest

from support.reading import pairs, read, write
from textgauge.core.errors import InputError

GOLD = [["a", "b"], [], ["b"]]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ([["a ", "b", ""], (), "b"], {}),
        (np.array([[1, 1], [0, 0], [0, 1]]), {"labels": ["a", "b"]}),
        ("id,text,a,b\n1,x,1,1\n2,y,0,0\n3,z,0,1\n", {}),
        ("id,a,b\n1,TRUE,TRUE\n2,FALSE,FALSE\n3,FALSE,TRUE\n", {}),
        ("id,labels\n1,\"['a', 'b']\"\n2,[]\n3,['b']\n", {}),
        ("id,labels\n1,a | b\n2,\n3,b\n", {"label_separator": "|"}),
    ],
)
def test_several_labels_on_either_side(source, options):
    source = write("a.csv", source) if isinstance(source, str) else source
    assert read("classification", source, GOLD, **options).prediction.to_list() == GOLD
    assert read("classification", GOLD, source, **options).reference.to_list() == GOLD


def test_columns_of_labels_match_in_any_case_and_order_and_spare_the_fields():
    write("gold.csv", "id,joy,fear,paid\n1,1,0,1\n2,1,1,0\n")
    write("out.csv", "id,Fear,Joy,ms\n2,0,1,1\n1,1,1,0\n")
    examples = read("classification", "out.csv", "gold.csv", fields=["paid"])
    assert pairs(examples) == [(["joy"], ["fear", "joy"]), (["joy", "fear"], ["joy"])]
    assert examples.fields.columns == ["paid", "ms"]


def test_both_sides_in_one_wide_file():
    write("a.csv", "true_a,true_b,pred_a,pred_b\n1,1,1,0\n0,1,0,0\n")
    assert pairs(read("classification", "a.csv")) == [(["a", "b"], ["a"]), (["b"], [])]


def test_lists_of_label_numbers_are_no_matrix():
    examples = read("classification", [[0, 2], [1, 2]], [[0], [1, 2]])
    assert examples.prediction.to_list() == [["0", "2"], ["1", "2"]]


def test_single_labels_in_lists_meet_bare_ones():
    assert pairs(read("classification", ["a", "a"], [["a"], ["b"]])) == [("a", "a"), ("b", "a")]
    assert pairs(read("classification", [["a"], []], ["a", "b"])) == [("a", "a"), ("b", None)]
    examples = read("classification", ["a", None], [["a", "b"], []])
    assert examples.prediction.to_list() == [["a"], None]


@pytest.mark.parametrize("sides", [(["a", "a"], ["a|b", "a"]), (["b|a", "c"], ["a|b", "c"])])
def test_labels_that_look_joined_are_not_guessed_at(sides):
    with pytest.raises(InputError, match=r"--label-separator '\|'"):
        read("classification", *sides)
    assert read("classification", *sides, label_separator="").reference[0] == "a|b"
    assert len(read("classification", ["C", "x, y"], ["C#", "x, y"])) == 2


def test_lists_sets_and_bare_labels_in_one_column():
    write("a.csv", "prediction\n\"{'b', 'a'}\"\nset()\nb\n")
    assert read("classification", "a.csv", GOLD).prediction.to_list() == [["b", "a"], [], ["b"]]
