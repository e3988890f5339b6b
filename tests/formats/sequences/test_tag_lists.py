import numpy as np
import pandas as pd
import polars as pl
import pytest

from support.reading import read, said, write
from support.sequences import accuracy, f1
from textgauge.core.errors import InputError

GOLD = [["B-LOC", "O"], ["B-PER", "I-PER"]]
PREDICTED = [["B-LOC", "O"], ["B-PER", "O"]]


@pytest.mark.parametrize(
    "shape",
    [
        list,
        np.array,
        pd.Series,
        pl.Series,
        lambda rows: [*rows[0], *rows[1]],
        lambda rows: list(map(" ".join, rows)),
        lambda rows: list(map(str, rows)),
        lambda rows: dict(enumerate(rows)),
        lambda rows: [list(zip("ab", row, strict=True)) for row in rows],
        lambda rows: [{"tokens": ["a", "b"], "ner_tags": row} for row in rows],
    ],
)
def test_values_in_python(shape):
    assert f1(shape(PREDICTED), shape(GOLD)) == 0.5
    if not isinstance(next(iter(shape(GOLD))), dict):
        assert accuracy(shape(PREDICTED), shape(GOLD)) == 0.75


def test_a_trainers_numbers_and_padding():
    sides = np.array([[1, 0, 2], [2, 0, 1]]), np.array([[1, 0, -100], [2, 3, -100]])
    assert f1(*sides, labels=["O", "B-LOC", "B-PER", "I-PER"]) == 0.5
    with pytest.raises(InputError, match="--labels"):
        f1(*sides)


def test_lists_join_by_id_and_a_missing_one_is_wrong():
    gold = write("gold.jsonl", [{"id": at, "tags": tags} for at, tags in enumerate(GOLD)])
    predicted = write("new.jsonl", [{"id": 1, "tags": GOLD[1]}])
    assert f1(predicted, gold) == pytest.approx(2 / 3)
    assert "1 prediction is missing" in said(read("ner", predicted, gold))
    assert accuracy([[], GOLD[1]], GOLD) == 0.5


def test_a_copy_of_the_reference_is_not_taken_for_the_prediction():
    rows = [{"ner_tags": a, "bert_preds": b} for a, b in zip(GOLD, PREDICTED, strict=True)]
    assert f1(write("new.jsonl", rows), GOLD) == 0.5


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ([["Oslo", "Ada"]], "no tag is O"),
        ([["[CLS]", "B-X"]], "not an entity tag"),
        ([["B-X", "PAD"]], "two schemes"),
        ([["B-X", ""]], "a tag is blank"),
        ([["B-X", "O", "O"]], "2 tokens, but 3"),
        ([{"tokens": ["a"], "tags": ["B-X", "O"]}], "1 tokens, but the reference has 2 tags"),
    ],
)
def test_lists_that_would_be_misread_are_refused(gold, message):
    with pytest.raises(InputError, match=message):
        f1([["B-X", "O"]], gold)
