"""Sheets that go to a person and come back. A code in each row says what the row is."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.formats.cells import as_keys
from textgauge.formats.folders import files_of
from textgauge.formats.labelling import tool_of
from textgauge.formats.request import Reading
from textgauge.formats.table import Table, first_true
from textgauge.formats.tables import read_table


@dataclass(frozen=True)
class Written:
    """What a command wrote: `n` rows out of `total`, and how they divide."""

    summary: str
    files: Sequence[Path]
    n: int
    total: int
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    notes: Sequence[Note] = ()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def new_file(given: Any, replace: bool, inputs: Iterable[Any] = ()) -> Path:
    """A file of that name may hold days of someone's work."""
    path = Path(given).expanduser()
    if not path.exists():
        return path
    read = (file for source in inputs for file in files_of(source))
    if path.resolve() in (Path(f).resolve() for f in read if isinstance(f, str | PathLike)):
        raise InputError("it is one of the inputs", "Choose another name.", file=path)
    if not replace:
        raise InputError("it exists already", "Choose another name, or give --replace.", file=path)
    return path


def new_files(given: Any, replace: bool, inputs: Iterable[Any]) -> Path:
    """`new_file` for a tool. Label Studio's layout goes beside its tasks."""
    path = new_file(given, replace, inputs)
    if tool_of(path) == "label-studio":
        new_file(path.with_suffix(".xml"), replace)
    return path


def fingerprint(text: str | None) -> str:
    """Of a cell's letters and digits, which a spreadsheet leaves as they are."""
    letters = "".join(filter(str.isalnum, text or ""))
    return blake2b(letters.encode(), digest_size=4).hexdigest()


def read_sheet(source: Any, answer: str, others: Collection[str], reading: Reading) -> Table:
    """The rows that have a code, with ``code``, `answer` and the `others` as trimmed text."""
    wanted = ["code", answer, *others]
    table = read_table(source, "data", reading, names=wanted)
    found = {name: table.named(name) for name in wanted}
    for name in wanted[:2]:
        if found[name] is None:
            remedy = "Check the file, and that its headings are unchanged."
            raise table.error(f"this is not the sheet: it has no column {name}", remedy)
    blank = pl.Series(dtype=pl.String).clear(len(table))
    cells = pl.DataFrame({name: as_keys(table[c]) if c else blank for name, c in found.items()})
    has_code = cells["code"].is_not_null()
    if (row := first_true(cells[answer].is_not_null() & ~has_code)) is not None:
        raise table.error(f"the row has a {answer} and no code", "Put its code back.", row=row)
    return Table(table.name, table.format, cells, table.lines).take(has_code.arg_true())


def check_rows_whole(table: Table, column: str, sent: Sequence[str | None]) -> None:
    """`sent` is the fingerprint of what stood in `column` beside each row's code."""
    known = set(sent)
    for row, (cell, own) in enumerate(zip(table[column], sent, strict=True)):
        if cell and own and (found := fingerprint(cell)) != own and found in known:
            remedy = "Only some of the columns were sorted. Undo that, and sort whole rows."
            raise table.error(f"the {column} belongs to another row's code", remedy, row=row)
