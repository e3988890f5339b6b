"""One input's part of the examples, before it is joined to the others."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from textgauge.core.errors import MOST_CHOICES_SHOWN, InputError, listing
from textgauge.core.notes import Note
from textgauge.core.results import Input
from textgauge.formats import names
from textgauge.formats.cells import as_keys, as_text
from textgauge.formats.request import Reading
from textgauge.formats.table import VALUE, Table, error_at, first_true
from textgauge.formats.tables.memory import frame_of

_NESTED_FIELDS = names.names("meta metadata")


@dataclass(frozen=True, eq=False)
class Side:
    """`frame` has the columns of `Examples.frame` that this input gives."""

    frame: pl.DataFrame
    fields: pl.DataFrame
    input: Input
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return self.frame.height or self.fields.height

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def __getitem__(self, column: str) -> pl.Series:
        return self.frame.get_column(column)

    def take(self, rows: slice | pl.Series) -> "Side":
        """A null among the rows gives a row of nulls."""
        frame, fields = (part[rows] if part.width else part for part in (self.frame, self.fields))
        return replace(self, frame=frame, fields=fields)

    def error(self, problem: str, remedy: str = "", *, row: int | None = None) -> InputError:
        lines = self["line"] if "line" in self else None
        return error_at(self.input.name, lines, row, problem, remedy)


def id_column(table: Table, reading: Reading, skip: Collection[str | None] = ()) -> str | None:
    """A line file or a list has no id, whatever the option says of the other file."""
    chosen = reading.id_column
    if len(table.columns) == 1:
        return None
    if chosen is None or table.named(chosen) is None:
        # The files may name their ids differently, and the option speak of the other one.
        usual = table.find(names.ID, option="--id-column", skip=skip)
        if usual or chosen is None:
            return usual
    return table.find((), chosen, option="--id-column")


def text_column(table: Table, reading: Reading, skip: Collection[str | None] = ()) -> str | None:
    """Only one of the files need have the chosen column."""
    if reading.text_column is not None:
        found = table.named(reading.text_column)
        return None if found in skip else found
    candidates = [
        column
        for column in table.columns
        if column not in skip and table[column].dtype == pl.String and column not in table.encoded
    ]
    return next((c for group in names.TEXT for c in candidates if names.fold(c) in group), None)


def value_column(
    table: Table,
    role: str,
    reading: Reading,
    either: Sequence[Collection[str]] = (),
    *,
    alone: bool = True,
    skip: Collection[str | None] = (),
) -> str | None:
    """The column that holds the `role`: the chosen one, or one with a usual name.

    `either` are names that both roles use. When the table is `alone` in its role, and does not
    hold the other one too, its only column will do.
    """
    if alone and not table.headed and table.columns in ([VALUE], ["id", VALUE], ["1"]):
        return table.columns[-1]
    own = names.REFERENCE if role == "reference" else names.PREDICTION
    # A training file calls its reference "output".
    borrowed = names.PREDICTION[1:] if alone and role == "reference" else ()
    usual = (*own, *either, *borrowed)
    return table.find(usual, reading.column_of(role), option=f"--{role}-column", skip=skip)


def other_columns(table: Table, reading: Reading, skip: Collection[str | None] = ()) -> list[str]:
    """The columns that are neither the id nor an index that pandas left without a name."""
    columns = table.columns
    index = columns[:1] if table.headed and columns[:1] in (["1"], ["Unnamed: 0"]) else []
    left_out = {*skip, *index[: len(columns) - 1], id_column(table, reading, skip)}
    return [column for column in columns if column not in left_out]


def no_column(table: Table, role: str) -> InputError:
    """The error for a table in which no column is known to hold the `role`."""
    option = f"--{role}-column"
    if not len(table):
        return table.error("it holds no examples", "Check that it was written in full.")
    if table.headed:
        found = f"its columns are {listing(table.columns, MOST_CHOICES_SHOWN)}"
        remedy = f"Name one with {option}, or with no header give its position from 1"
    else:
        found = f"it has {len(table.columns)} column(s) and no header"
        remedy = f"Give the column's position from 1 with {option}"
    remedy += ", or give a file of references with -r." if role == "reference" else "."
    return table.error(f"no column is known to hold the {role}: {found}", remedy)


def side_of(
    table: Table,
    role: str,
    reading: Reading,
    parts: Mapping[str, pl.Series],
    origins: Mapping[str, str | None],
    *,
    used: Collection[str] = (),
    notes: Collection[Note] = (),
) -> Side:
    """`parts`, named as in `Examples.frame`, with the table's id, text, lines and other columns.

    `origins` names the column that gave each part; `used` are further columns that are no fields.
    """
    columns = dict(parts)
    found = {part: column for part, column in origins.items() if column}
    taken = {*found.values(), *used}
    if "id" not in columns and (column := id_column(table, reading, taken)):
        ids = as_keys(table[column])
        if ids.null_count() < len(ids) or not len(ids):
            columns["id"], found["id"] = ids, column
            taken.add(column)
    if "text" not in columns and (column := text_column(table, reading, taken)):
        columns["text"], found["text"] = as_text(table[column]), column
        # A column called "source" is as often a field to slice by.
        if names.fold(column) in names.TEXT[0]:
            taken.add(column)
    if table.lines is not None:
        columns["line"] = table.lines
    elif "line" in table.columns and table["line"].dtype.is_integer():
        columns["line"] = table["line"]
        taken.add("line")
    if "id" in columns and columns["id"].null_count():
        row = first_true(columns["id"].is_null())
        raise table.error("the id is blank", "Give every row an id, or none.", row=row)
    shown = found if table.headed or len(table.columns) > 1 else {}
    return Side(
        pl.DataFrame(columns),
        _fields_of(table, [column for column in table.columns if column not in taken]),
        Input(role, table.name, table.format, shown),
        (*table.notes, *notes),
    )


def _fields_of(table: Table, columns: list[str]) -> pl.DataFrame:
    """Nested values are no fields, but the keys under ``meta`` are."""
    fields = {column: table[column] for column in columns if not table.is_irregular(column)}
    for column in columns:
        if names.fold(column) in _NESTED_FIELDS and table.is_nested(column):
            records = [cell if isinstance(cell, dict) else None for cell in table.values(column)]
            if any(records):
                inner = frame_of(records, table.name)
                fields = {c.name: c for c in inner if c.dtype != pl.Object} | fields
    return pl.DataFrame(fields)
