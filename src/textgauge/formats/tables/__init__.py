"""Any file or value as a table. The format is told from the content, then from the name."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError, suggest
from textgauge.formats.json_text import parse_cell
from textgauge.formats.names import NUMBERED_REFERENCE, PREDICTION, REFERENCE, USUAL, fold
from textgauge.formats.request import Reading
from textgauge.formats.source import Source, is_path, open_source, split_lines
from textgauge.formats.table import VALUE, Table, line_numbers
from textgauge.formats.tables.binary import parquet_extent, read_array, read_parquet
from textgauge.formats.tables.delimited import find_dialect, read_delimited
from textgauge.formats.tables.header import Expected
from textgauge.formats.tables.json import document_table, read_document
from textgauge.formats.tables.json_lines import read_json_lines
from textgauge.formats.tables.memory import table_of
from textgauge.formats.tables.workbook import read_workbook

TABLE_FORMATS = ("csv", "tsv", "jsonl", "json", "xlsx", "parquet", "npy", "lines")

_PER_BYTE, _PER_ROW, _GZIP_RATIO = 3, 120, 8
_PARQUET = b"PAR1\x15"
_BY_MAGIC = {
    _PARQUET: "parquet",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
}
_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".xlsx": "xlsx", ".npy": "npy"}
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_OPENS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[[ \t]*\r?\n')


def read_table(
    value: Any,
    role: str,
    reading: Reading,
    *,
    names: Collection[str] = (),
    fields: Sequence[str] | None = None,
) -> Table:
    """A path, a `Source` or values in memory, read whole.

    `names` are further names of columns that mark a row as the header.
    """
    return next(read_tables(value, role, reading, names=names, fields=fields))


def read_tables(
    value: Any,
    role: str,
    reading: Reading,
    *,
    names: Collection[str] = (),
    fields: Sequence[str] | None = None,
    size: int | None = None,
) -> Iterator[Table]:
    """`read_table` in runs of about `size` bytes, where the format can be read in part."""
    if isinstance(value, Table):
        yield value
        return
    if not is_path(value):
        yield table_of(value, role, by_column=role in {"data", "meta"})
        return
    source = open_source(value, reading.encoding)
    expected = _expected(role, reading, [*names, *(fields or ())])
    given = reading.format_of(role)
    match given if given in TABLE_FORMATS else detect_format(source, expected):
        case "csv":
            yield from read_delimited(source, find_dialect(source, expected), size)
        case "tsv":
            separators = "\t" if given else "\t,;|"
            yield from read_delimited(source, find_dialect(source, expected, separators), size)
        case "jsonl":
            yield from read_json_lines(source, size)
        case "json":
            yield document_table(read_document(source), source)
        case "xlsx":
            yield read_workbook(source, expected, reading.sheet)
        case "parquet":
            yield from read_parquet(source, lambda found: _needed(found, expected, fields), size)
        case "npy":
            yield read_array(source)
        case _:
            yield from _read_lines(source, size)


def detect_format(source: Source, expected: Expected = Expected()) -> str:  # noqa: B008
    """One of `TABLE_FORMATS`. Text that is nothing else is ``lines``."""
    for magic, name in _BY_MAGIC.items():
        if source.start.startswith(magic):
            return name
    if source.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[source.suffix]
    head = source.head
    if source.suffix in _JSON_SUFFIXES or _OPENS_JSON.match(head):
        return "jsonl" if _has_json_lines(head, source.suffix) else "json"
    dialect = find_dialect(source, expected)
    header = dialect.header
    if expected.positions and len(header.cells) > 1:
        return "csv"
    is_named = header.known and (header.row == 0 or header.known > 1)
    is_even = dialect.regularity > 0.9 or header.known == len(header.cells) > 1
    return "csv" if is_named and is_even else "lines"


def footprint(value: Any) -> float:
    """Roughly the bytes of memory that scoring a file in one go takes. Values are there already."""
    if not is_path(value):
        return 0
    source = open_source(value)
    if source.start.startswith(_PARQUET):
        rows, row_bytes = parquet_extent(source)
    else:
        row_bytes = len(source.start) / (source.start.count(b"\n") or 1) or 1
        rows = int(source.size * (_GZIP_RATIO if source.compressed else 1) / row_bytes)
    return rows * (_PER_BYTE * row_bytes + _PER_ROW)


def check_formats(reading: Reading, own: Collection[str] = ()) -> None:
    """Refuses a `--format` that is neither a table's nor one of the task's `own`."""
    for name in (reading.format, reading.reference_format):
        if name is not None and name not in (known := (*TABLE_FORMATS, *own)):
            raise InputError(f"this task has no format {name!r}", suggest(name, known))


def _has_json_lines(head: str, suffix: str) -> bool:
    first, _, rest = head.strip().partition("\n")
    record = parse_cell(first.strip())
    if not rest:
        if isinstance(record, dict) and suffix != ".jsonl":
            # One example, unless it maps ids to answers, holds columns or wraps a list.
            cells = (cell for key, cell in record.items() if fold(key) in USUAL)
            return not all(isinstance(cell, list | dict) for cell in cells) and "data" not in record
        return suffix in {".jsonl", ".ndjson"} and not first.startswith("[{")
    if suffix in {".jsonl", ".ndjson"}:
        return first.strip() not in {"[", "{"}
    return not isinstance(record, str) or not first.startswith(("[", "{"))


def _expected(role: str, reading: Reading, names: Collection[str]) -> Expected:
    own = {
        "prediction": [reading.prediction_column, reading.reference_column],
        "reference": [reading.reference_column],
    }.get(role, [])
    chosen = [str(c) for c in (*own, reading.id_column, reading.text_column) if c is not None]
    named = [name for name in (*chosen, *names, *(reading.labels or ())) if not name.isdecimal()]
    return Expected(frozenset(map(fold, named)), any(map(str.isdecimal, chosen)))


def _needed(schema: pl.Schema, expected: Expected, fields: Sequence[str] | None) -> list[str]:
    """All but the texts that no option names and no task looks for."""
    folded = {column: fold(column) for column in schema}
    is_plain = any(name in PREDICTION[0] | REFERENCE[0] for name in folded.values())
    if fields is None or expected.positions or not is_plain or expected.names - {*folded.values()}:
        return list(schema)
    return [
        column
        for column, name in folded.items()
        if schema[column] != pl.String
        or name in USUAL | expected.names
        or NUMBERED_REFERENCE.fullmatch(name)
    ]


def _read_lines(source: Source, size: int | None) -> Iterator[Table]:
    for piece in source.pieces(size):
        is_from_old_mac = piece.data.endswith(b"\r") and b"\n" not in piece.data
        texts = split_lines(piece.data.replace(b"\r", b"\n") if is_from_old_mac else piece.data)
        table = Table(source.name, "lines", texts.to_frame(VALUE), headed=False, notes=source.notes)
        yield replace(table, lines=line_numbers(piece.first_line, len(texts)))
