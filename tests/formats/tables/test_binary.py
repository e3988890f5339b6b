import numpy as np
import openpyxl
import polars as pl
import pytest

from support.reading import pairs, read, write
from textgauge.core.errors import InputError


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def test_a_sheet_with_a_title_gaps_and_typed_cells():
    rows = [[], ["三月结果"], ["编号", "参考", "预测"], ["007", 1, "1"], [], [8, 2.0, True]]
    examples = read("classification", workbook(guide=[["Fill in the next sheet."]], data=rows))
    assert examples.frame.select("id", "reference", "prediction", "line").rows() == [
        ("007", "1", "1", 4),
        ("8", "2", "true", 6),
    ]


def test_of_two_tables_one_must_be_chosen():
    workbook(old=[["score"], [1]], new=[["score"], ["４分"], [0.123456]])
    with pytest.raises(InputError, match=r"old, new\. Choose one with --sheet"):
        read("ratings", "a.xlsx")
    assert read("ratings", "a.xlsx", sheet="new").prediction.to_list() == [4, 0.123456]


@pytest.mark.parametrize(
    ("task", "columns"),
    [
        ("classification", {"reference": ["a", "b"], "prediction": ["b", None]}),
        ("classification", {"reference": [["a", "b"], []], "prediction": [["a"], None]}),
        (
            "classification",
            {
                "reference": ["a", "b"],
                "prediction": ["b", "b"],
                "scores": [{"a": 0.75, "b": 0.25}, {"a": 0.5, "b": 0.5}],
            },
        ),
        (
            "classification",
            {
                "reference": ["a", "b"],
                "prediction": ["a", "b"],
                "scores": [{"a": 0.75}, {"a": 0.5}],
            },
        ),
        ("generation", {"reference": [["a", "b"], ["c"]], "prediction": ["", None]}),
        ("qa", {"reference": [["a"], []], "prediction": ["a", ""]}),
        ("ratings", {"prediction": [0.5, None]}),
    ],
)
def test_the_columns_of_examples_read_back_unchanged(task, columns):
    frame = pl.DataFrame({"id": ["1", "2"], "text": ["x", "y"], "line": [3, 9], **columns})
    frame.with_columns(region=pl.Series([5, 6])).write_parquet("a [1].parquet")
    examples = read(task, "a [1].parquet")
    assert examples.frame.select(frame.columns).equals(frame)
    assert examples.frame.width == frame.width
    assert examples.fields.rows() == [(5,), (6,)]


def test_arrays_of_labels_and_of_probabilities():
    np.save("gold.npy", np.array([1, 0], dtype=">u2"))
    np.save("out.npy", np.array([[0.1, 0.9], [0.4, 0.6]], dtype=np.float16))
    assert pairs(read("classification", "out.npy", "gold.npy")) == [("1", "1"), ("0", "1")]


def test_a_pickled_array_is_never_loaded():
    np.save("a.npy", np.array(["a", None], dtype=object))
    with pytest.raises(InputError, match="never unpickled"):
        read("classification", "a.npy", ["a", "b"])


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.npy"])
@pytest.mark.parametrize("content", ["", "reference,prediction\n"])
def test_a_file_that_is_not_what_its_name_says(name, content):
    with pytest.raises(InputError, match="this is not a"):
        read("classification", write(name, content))
