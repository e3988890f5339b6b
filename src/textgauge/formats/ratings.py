"""A number for each example."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.cells import as_numbers, as_text
from textgauge.formats.request import Reading
from textgauge.formats.side import Reader, Side, no_column, other_columns, side_of, value_column
from textgauge.formats.table import Table, first_true


@dataclass
class RatingReader(Reader):
    fields: Sequence[str] = ()
    """Those that slices and units name, which are therefore not the rating."""

    def read_side(self, table: Table, roles: Sequence[str], reading: Reading) -> Side:
        column = _column(table, reading, self.fields)
        parts = {"prediction": numbers_in(table, column)}
        return side_of(table, "prediction", reading, parts, {"prediction": column})

    def finish(self, examples: Examples) -> Examples:
        if not (count := examples.prediction.null_count()):
            return examples
        note = Note(
            "{count:example has no rating and is|examples have no rating and are} left out of "
            "the mean",
            "{count:,} 条样本没有评分，未计入均值",
            count=count,
        )
        return replace(examples, notes=(*examples.notes, note))


def numbers_in(table: Table, column: str) -> pl.Series:
    """A column of numbers as people type them. A blank is null; anything else is refused."""
    numbers, bad = as_numbers(table[column])
    if (row := first_true(bad)) is not None:
        raise table.error(
            f"{as_text(table[column])[row][:60]!r} under {column} is not plainly a number",
            "Write it like 1234.5, or leave the cell blank.",
            row=row,
        )
    return numbers


def _column(table: Table, reading: Reading, fields: Sequence[str]) -> str:
    if table.headed and (
        column := table.find(names.RATING, reading.prediction_column, option="--prediction-column")
    ):
        return column
    if column := value_column(table, "prediction", reading):
        return column
    others = other_columns(table, reading, list(map(table.named, fields)))
    numeric = [c for c in others if not table.is_nested(c) and not as_numbers(table[c])[1].any()]
    if len(numeric) != 1 and len(others) != 1:
        raise no_column(table, "prediction")
    return (numeric or others)[0]
