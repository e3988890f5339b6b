"""From scores to labels."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from textgauge.core.errors import listing, suggest
from textgauge.formats.request import Reading
from textgauge.formats.table import Table

_BINARY = ({"0", "1"}, {"0.0", "1.0"}, {"-1", "1"}, {"false", "true"})
_OPPOSITES = {"1": "0", "true": "false", "True": "False", "TRUE": "FALSE"}


def name_columns(
    matrix: pl.DataFrame, names: Sequence[str] | None, known: Collection[str], table: Table
) -> pl.DataFrame:
    """A matrix whose columns are `names`, or else the labels 0, 1, 2 and so on."""
    if names is None:
        names = list(map(str, range(matrix.width)))
        if matrix.width == 2 and {label.lower() for label in known} == {"false", "true"}:
            names = sorted(known, key=str.lower)
        if not set(known) <= set(names):
            raise table.error(
                f"nothing says which of the {matrix.width} columns of scores is which label "
                f"({listing(sorted(known))})",
                "Give the labels in the columns' order with --labels.",
            )
    if len(names) != matrix.width or len(set(names)) < len(names):
        problem = f"there are {matrix.width} columns, for {len(set(names))} different labels"
        raise table.error(problem, "Give one label for each column with --labels.")
    return pl.DataFrame(dict(zip(names, matrix.iter_columns(), strict=True)))


def positive_label(known: Collection[str], reading: Reading, table: Table) -> str | None:
    """The label that a single column of scores speaks for, if that is plain."""
    if reading.positive_label is not None:
        if reading.positive_label not in known and len(known) > 1:
            problem = f"the reference has no label {reading.positive_label!r}"
            raise table.error(problem, suggest(reading.positive_label, known))
        return reading.positive_label
    folded = {label.lower(): label for label in known}
    pair = next((pair for pair in _BINARY if set(folded) <= pair), None)
    return None if pair is None else folded.get(max(pair), max(pair))


def other_label(positive: str, known: Collection[str], table: Table) -> str | None:
    others = [label for label in known if label != positive]
    if len(others) > 1:
        problem = f"one score cannot choose among the labels {listing(sorted(known))}"
        raise table.error(problem, "Give a column of scores for each label.")
    return others[0] if others else _OPPOSITES.get(positive)


def largest(matrix: pl.DataFrame) -> pl.Series:
    """The label of each row's largest score; of equal ones, the first."""
    values = matrix.fill_null(-np.inf).to_numpy()
    labels = pl.Series(matrix.columns).gather(values.argmax(axis=1))
    return _unless_missing(labels, matrix)


def split_at(scores: pl.Series, threshold: float, positive: str, negative: str) -> pl.Series:
    return pl.Series([negative, positive]).gather(_reaches(scores, threshold).cast(pl.UInt32))


def reaching(matrix: pl.DataFrame, threshold: float) -> pl.Series:
    """For each row, the list of labels whose score is at or above the threshold."""
    chosen = (pl.when(_reaches(column, threshold)).then(pl.lit(column.name)) for column in matrix)
    lists = pl.select(pl.concat_list(chosen).list.drop_nulls()).to_series()
    return _unless_missing(lists, matrix)


def missing_rows(matrix: pl.DataFrame) -> pl.Series:
    return matrix.select(pl.all_horizontal(pl.selectors.all().is_null())).to_series()


def _reaches(scores: pl.Series, threshold: float) -> pl.Series:
    # 0.7 in 32 bits is a little under 0.7 in 64, and was meant to reach it.
    return (scores >= threshold) | (scores == float(np.float32(threshold)))


def _unless_missing(labels: pl.Series, matrix: pl.DataFrame) -> pl.Series:
    if not all(column.null_count() for column in matrix):
        return labels
    return pl.select(pl.when(~missing_rows(matrix)).then(labels)).to_series()
