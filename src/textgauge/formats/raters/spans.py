"""Ratings that are entities. They are read as NER's references are, offsets checked and all."""

import re
from typing import Any

import numpy as np
import polars as pl

from textgauge.formats.load import load_side
from textgauge.formats.request import Reading
from textgauge.formats.side import text_column
from textgauge.formats.source import Source
from textgauge.formats.table import Table
from textgauge.formats.tables import detect_format
from textgauge.text.lists import nest, with_nulls
from textgauge.text.tags import OUTSIDE, decode

_SAMPLE_ROWS = 1000
_WRITTEN_SPANS = r'^\s*(\[\s*[\[{(]|\{\s*"[^"]+"\s*:\s*\[)'
_OPENING_TAG = re.compile(r"[BISU][-_]\S+")
_TAGS = (OUTSIDE, _OPENING_TAG.pattern)


def holds_spans(table: Table, column: str) -> bool:
    """Whether the cells are lists of entities or of tags, rather than of labels."""
    cells = table[column]
    if not table.is_nested(column):
        head = cells.head(_SAMPLE_ROWS)
        return cells.dtype == pl.String and bool(head.str.contains(_WRITTEN_SPANS).any())
    lists = (cell for cell in table.values(column) if isinstance(cell, list | tuple) and cell)
    for cell in lists:
        if any(isinstance(entry, list | tuple | dict) or _opens_entity(entry) for entry in cell):
            return True
        if set(cell) != {OUTSIDE}:
            return False
    # Lists with nothing marked in them are those of a rater who found no entity.
    return any(isinstance(cell, list | tuple) for cell in table.values(column))


def spans_in(table: Table, column: str) -> pl.Series:
    """The column as `SPANS`. A blank is no rating; an empty list says that there is no entity."""
    frame = {"reference": table[column]}
    if text := text_column(table, Reading(), [column]):
        frame["text"] = table[text]
    encoded = frozenset(["reference"] if column in table.encoded else [])
    plain = Table(table.name, "json", pl.DataFrame(frame), table.lines, encoded=encoded)
    marked = load_side("ner", plain, "reference", Reading()).reference
    if marked.dtype == pl.List(pl.String):
        marked = decoded(marked)
    blank = pl.Series([cell in (None, "") for cell in table.values(column)])
    return with_nulls(marked, blank)


def tag_counts(table: Table, column: str) -> pl.Series | None:
    """How many tags each row has, if the column holds tags."""
    if not (table.is_nested(column) and holds_spans(table, column)):
        return None
    cells = table.values(column)
    counts = [
        len(cell) if isinstance(cell, list) and cell and isinstance(cell[0], str) else None
        for cell in cells
    ]
    return pl.Series(counts, dtype=pl.Int64) if any(counts) else None


def read_conll(source: Source) -> Table | None:
    """A row for each sentence, or None if the file does not hold a token and its tag a line."""
    if source.suffix == ".csv" or detect_format(source) not in {"lines", "tsv", "csv"}:
        return None
    if not all(re.search(rf"\S[ \t]+{tag}\s*$", source.head, re.MULTILINE) for tag in _TAGS):
        return None
    sentences = load_side("ner", source, "reference", Reading(reference_format="conll"))
    frame = {"tags": sentences.reference}
    if "tokens" in sentences:
        frame["text"] = sentences["tokens"].list.join(" ")
    return Table(source.name, "conll", pl.DataFrame(frame), sentences["line"])


def _opens_entity(entry: Any) -> bool:
    return isinstance(entry, str) and bool(_OPENING_TAG.fullmatch(entry))


def decoded(tags: pl.Series) -> pl.Series:
    chunks = decode(tags)
    spans = {"start": chunks.start, "end": chunks.end, "label": chunks.labels.gather(chunks.label)}
    typed = pl.DataFrame(spans, {"start": pl.Int64, "end": pl.Int64, "label": pl.String})
    return nest(typed.to_struct(), np.bincount(chunks.row, minlength=len(tags)))
