"""Columns read from anywhere, each row knowing its line."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError, listing, suggest
from textgauge.core.notes import Note
from textgauge.formats.json_text import parse_cell
from textgauge.formats.names import fold

VALUE = "value"
"""The one column of a line file, a list or an array; beside ``id``, of a mapping by id."""
SHEETS = ("csv", "tsv", "xlsx")
"""The formats whose cells are all text."""


@dataclass(frozen=True, eq=False)
class Table:
    """Cells of text files are text. A column whose values have no one type is `pl.Object`, or
    JSON text if it is in `encoded`; `values` gives either as Python values.
    """

    name: str
    format: str
    frame: pl.DataFrame
    lines: pl.Series | None = None
    """Where each row starts in its file, from 1."""
    headed: bool = True
    """False when the columns' names are ours: `VALUE`, or positions from 1."""
    encoded: frozenset[str] = frozenset()
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, column: str) -> pl.Series:
        return self.frame.get_column(column)

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def is_irregular(self, column: str) -> bool:
        return column in self.encoded or self[column].dtype == pl.Object

    def is_nested(self, column: str) -> bool:
        return self.is_irregular(column) or self[column].dtype.is_nested()

    def values(self, column: str) -> list[Any]:
        cells = self[column].to_list()
        return list(map(parse_cell, cells)) if column in self.encoded else cells

    def records(self) -> list[dict[str, Any]]:
        """Each row as Python values. A key that a JSON record lacks is None."""
        columns = self.columns
        rows = zip(*map(self.values, columns), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def take(self, rows: slice | Sequence[int] | pl.Series) -> "Table":
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, frame=self.frame[rows], lines=lines)

    def find(
        self,
        usual: Iterable[Collection[str]],
        chosen: str | int | None = None,
        *,
        option: str,
        skip: Collection[str | None] = (),
    ) -> str | None:
        """The `chosen` column, or else the one with a name of the earliest `usual` set."""
        if chosen is not None:
            if (column := self.named(chosen)) is None:
                raise self.error(
                    f"there is no column {chosen!r}", suggest(str(chosen), self.columns)
                )
            return column
        folded = [(fold(column), column) for column in self.columns if column not in skip]
        for group in usual:
            found = [column for name, column in folded if name in group]
            if len(found) > 1:
                problem = f"more than one column could be meant: {listing(found)}"
                raise self.error(problem, f"Choose one with {option}.")
            if found:
                return found[0]
        return None

    def named(self, chosen: str | int) -> str | None:
        """The column with this name, in any case, or at this position from 1."""
        columns, name = self.columns, str(chosen)
        if name in columns and isinstance(chosen, str):
            return name
        if name.isdecimal():
            return columns[int(name) - 1] if 1 <= int(name) <= len(columns) else None
        found = [column for column in columns if fold(column) == fold(name)]
        return found[0] if len(found) == 1 else None

    def error(self, problem: str, remedy: str = "", *, row: int | None = None) -> InputError:
        return error_at(self.name, self.lines, row, problem, remedy)


def error_at(
    name: str, lines: pl.Series | None, row: int | None, problem: str, remedy: str
) -> InputError:
    """An error that names a row by its line, or where there are no lines by its number."""
    if row is None:
        return InputError(problem, remedy, file=name)
    if lines is None or lines[row] is None:
        return InputError(f"example {row + 1}: {problem}", remedy, file=name)
    return InputError(problem, remedy, file=name, line=lines[row])


def line_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.UInt32, eager=True)


def first_true(mask: pl.Series) -> int | None:
    return int(mask.arg_true()[0]) if mask.any() else None
