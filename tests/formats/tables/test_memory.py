import numpy as np
import pandas as pd
import polars as pl
import pytest

from support.reading import pairs, read
from textgauge.core.errors import InputError


@pytest.mark.parametrize(
    "prediction",
    [
        [1, 0, None],
        [1.0, 0.0, float("nan")],
        ("1", 0, None),
        [True, False, None],
        [np.int64(1), np.float32(0), None],
        iter(["1 ", "0", ""]),
        np.array([1, 0, np.nan]),
        np.array([[1], [0], [np.nan]]),
        np.array(["1", "0", ""]),
        pd.Series([1, 0, None], dtype="Int64"),
        pd.Series(["1", "0", None]),
        pd.Series(["1", "0", np.nan], dtype=object),
        pd.Series([1, 0, None], dtype="category"),
        pl.Series(["1", "0", None], dtype=pl.Categorical),
        [{"label": 1}, {"label": 0}, None],
    ],
)
def test_a_label_is_the_same_in_any_container_and_type(prediction):
    examples = read("classification", prediction, np.array([1, 0, 1]))
    assert pairs(examples) == [("1", "1"), ("0", "0"), ("1", None)]


def test_tensors():
    torch = pytest.importorskip("torch")
    logits = torch.tensor([[0.5, 2.0], [1.0, -1.5]], dtype=torch.bfloat16, requires_grad=True)
    assert pairs(read("classification", logits, torch.tensor([1, 1]))) == [("1", "1"), ("1", "0")]


def test_mappings_join_on_their_keys():
    examples = read("qa", {2: "b", 1: "x"}, {"1": ["a", "A"], "2": "b"})
    assert pairs(examples) == [(["a", "A"], "x"), (["b"], "b")]


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, dict])
def test_data_gives_columns_by_name_and_the_rest_as_fields(frame):
    data = frame({"human": ["a"], "other": ["b"], "mine": ["c"], "region": ["north"]})
    assert pairs(read("generation", "mine", "human", data=data)) == [(["a"], "c")]
    assert pairs(read("generation", ["d"], "human", data=data)) == [(["a"], "d")]
    several = read("generation", "mine", "human", "other", data=data)
    assert pairs(several) == [(["a", "b"], "c")]
    assert several.fields.columns == ["region"]
    assert "region" in read("generation", ["d"], ["e"], data=data).fields
    with pytest.raises(InputError, match="Did you mean 'mine'"):
        read("generation", "mien", "human", data=data)


@pytest.mark.parametrize("value", [{"a", "b"}, 3, b"ab", []])
def test_what_holds_no_examples_is_refused(value):
    with pytest.raises(InputError, match="no examples"):
        read("classification", value, ["a", "b"])
