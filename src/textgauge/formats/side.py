"""One input's part of the examples, before it is joined to the others."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from textgauge.core.errors import MOST_CHOICES_SHOWN, InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.notes import Note, sum_notes
from textgauge.core.results import Input
from textgauge.formats import names
from textgauge.formats.cells import as_keys, as_text
from textgauge.formats.request import Reading, Shard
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
        lines = self.frame.get_column("line", default=None)
        return error_at(self.input.name, lines, row, problem, remedy)


class Reader(ABC):
    """One task's way with its inputs. It sees the tables, and then their examples, in order."""

    @property
    def needs_whole_reference(self) -> bool:
        """Whether a part read so far might read otherwise once all the reference is `seen`."""
        return False

    @property
    def seen(self) -> Shard:
        return Shard()

    @abstractmethod
    def read_side(self, table: Table, roles: Sequence[str], reading: Reading) -> Side:
        """The table's part of the examples: the reference, the prediction, or both."""

    @abstractmethod
    def finish(self, examples: Examples) -> Examples:
        """The aligned examples, checked, and with the notes that count faulty predictions."""

    def close(self, examples: Examples) -> None:  # noqa: B027
        """Any check that waits for the last examples, which these are."""


def concatenate(sides: Sequence[Side], name: str) -> Side:
    """The rows of several sides in turn. If they come from several files, the whole is `name`."""
    first = sides[0]
    if len(sides) == 1:
        return first
    for side in sides:
        check_alike(first, side)
    frame = pl.concat([side.frame for side in sides], how="diagonal_relaxed")
    source = first.input
    if any(side.input.name != source.name for side in sides):
        frame, source = frame.drop("line", strict=False), replace(source, name=name)
    notes = sum_notes(note for side in sides for note in side.notes)
    return Side(frame, _stacked_fields(sides), source, notes)


def check_alike(first: Side, later: Side) -> None:
    """Refuses shards, or parts of a file, that do not hold the same kind of thing."""
    for part in ("id", "reference", "prediction", "scores"):
        if (kind := first.frame.schema.get(part)) != (other := later.frame.schema.get(part)):
            raise later.error(
                f"from here the {part} is {other or 'absent'}, but at the start of "
                f"{first.input.name} it is {kind or 'absent'}",
                "Write every example in the same way.",
                row=0,
            )


def _stacked_fields(sides: Sequence[Side]) -> pl.DataFrame:
    """A field that some sides lack is null there, and one of several types is text."""
    stacked = {}
    for name in dict.fromkeys(name for side in sides for name in side.fields.columns):
        parts = [
            side.fields.get_column(name, default=pl.Series([None]).clear(len(side)))
            for side in sides
        ]
        kinds = {part.dtype for part in parts} - {pl.Null()}
        kind = next(iter(kinds), pl.String)
        stacked[name] = pl.concat([as_text(p) if len(kinds) > 1 else p.cast(kind) for p in parts])
    return pl.DataFrame(stacked)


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


def sole_column(table: Table, reading: Reading, skip: Collection[str | None] = ()) -> str | None:
    """The only column beside the id and the text, whatever it is called.

    Not so in a file of one column: under an unknown name, its first cell may be the first example.
    """
    others = other_columns(table, reading, skip)
    if len(others) > 1:
        others = [column for column in others if column != text_column(table, reading, skip)]
    if len(others) != 1 or not table.headed:
        return None
    name = names.fold(others[0])
    is_sure = len(table.columns) > 1 or table.lines is None or name in names.USUAL
    is_input = any(name in group for group in names.TEXT[1:])
    return others[0] if is_sure and not is_input else None


def no_column(table: Table, role: str) -> InputError:
    """The error for a table in which no column is known to hold the `role`."""
    option = f"--{role}-column"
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
    fields = {
        c: table[c] for c in columns if not table.is_irregular(c) and table[c].dtype != pl.Struct
    }
    for column in columns:
        if names.fold(column) in _NESTED_FIELDS and table.is_nested(column):
            fields = {c.name: c for c in _members(table, column) if c.dtype != pl.Object} | fields
    return pl.DataFrame(fields)


def _members(table: Table, column: str) -> pl.DataFrame:
    if table[column].dtype == pl.Struct:
        return table[column].struct.unnest()
    records = [cell if isinstance(cell, dict) else None for cell in table.values(column)]
    return frame_of(records, table.name) if any(records) else pl.DataFrame()
