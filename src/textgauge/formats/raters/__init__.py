"""Several people's ratings of the same items, from files or from memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.formats.mismatch import check_totals
from textgauge.formats.raters import columns, exports, spans, tables
from textgauge.formats.raters.items import gather
from textgauge.formats.raters.marks import RaterReading
from textgauge.formats.source import is_path, open_source
from textgauge.formats.table import Table
from textgauge.formats.tables import check_formats, read_table
from textgauge.formats.tables.memory import column_of

LAYOUTS = ("long", "wide", "snorkel")


def load_ratings(
    sources: Sequence[Any], reading: RaterReading, *, needs_two: bool = True
) -> Examples:
    """An example for each item, whose prediction lists its ratings as ``{rater, label}``.

    A source is a path, a folder of files, a data frame, a matrix with a row per item, a list of
    ``(item, rater, label)``, one rater's labels, or a mapping from raters to any such source.
    Unless it `needs_two` raters, a lone file may be one person's.
    """
    check_formats(reading.files, LAYOUTS)
    named = [one for position, source in enumerate(sources, 1) for one in _named(source, position)]
    if not named:
        raise InputError("there are no ratings to read", "Give a table, or one file per rater.")
    sheets = [replace(reading, sheet=[name]) for name in reading.sheet] or [reading]
    inputs, alone = [], needs_two and len(named) * len(sheets) == 1
    for (name, source), own in product(named, sheets):
        table = _table(source, name, own)
        if len(sheets) > 1:
            name = f"{name or table.name} {own.sheet[0]}" if len(named) > 1 else own.sheet[0]
            table = replace(table, name=f"{table.name}, sheet {own.sheet[0]}")
        marks = exports.read(table, reading) or tables.read(table, reading, alone=alone)
        given = is_path(source) and name and len(marks.raters) == 1
        inputs.append(replace(marks, raters=[name]) if given else marks)
    return gather(inputs, reading)


def files_in(folder: Path) -> list[Path]:
    """A folder's files, less the hidden ones and those that Excel makes while a file is open."""
    return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith((".", "~")))


def _named(source: Any, position: int) -> Iterator[tuple[str, Any]]:
    if isinstance(source, Mapping) and not columns.are_columns(source):
        yield from ((str(rater), labels) for rater, labels in source.items())
    elif not is_path(source):
        yield f"r{position}", source
    elif Path(source).is_dir():
        yield from (("", file) for file in files_in(Path(source)))
    else:
        yield "", source


def _table(source: Any, name: str, reading: RaterReading) -> Table:
    if is_path(source):
        source = open_source(source, reading.encoding)
        if reading.format is None and (sentences := spans.read_conll(source)) is not None:
            return sentences
    elif isinstance(source, list | tuple) and source and _are_records(source):
        parts = map(column_of, zip(*source, strict=True))
        source = pl.DataFrame(dict(zip(("item", "rater", "label"), parts, strict=True)))
    elif isinstance(source, list | tuple) and source and isinstance(source[0], np.ndarray):
        source = [row.tolist() for row in source]
    chosen = [*reading.item_column, reading.rater_column, reading.label_column, *reading.raters]
    names = [*columns.HEADER_NAMES, *filter(None, chosen)]
    is_frame = isinstance(source, Mapping) and columns.are_columns(source)
    role = "data" if is_frame else "prediction"
    table = read_table(source, role, reading.files, names=names, fields=reading.fields)
    if not len(table):
        raise table.error("it holds no ratings", "Check that it was filled in and saved.")
    check_totals(table)
    return table if is_path(source) else replace(table, name=name)


def _are_records(rows: Sequence[Any]) -> bool:
    return all(isinstance(row, tuple) and len(row) == 3 for row in rows)
