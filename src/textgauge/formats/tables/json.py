"""JSON lines, and whole JSON documents."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.formats.json_text import DEEPEST, parse_cell, parse_json
from textgauge.formats.names import USUAL, fold
from textgauge.formats.source import Piece, Source, count_bytes, split_lines
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.tables.memory import table_of

_SAMPLE_BYTES = 2**14
_WRAPPERS = ("data", "examples", "predictions", "results", "items", "records", "rows")
_FILLED_KEY = r'": ?(?:[^n ]|$)'
_QUOTE_IN_KEY = r'\\"(?:[^"\\]|\\.)*"\s*:'
_AS_BRACKETS = bytes.maketrans(b"{", b"[")
_NEITHER_OPENS_NOR_ENDS = bytes(set(range(256)) - set(b"[{\n"))


def read_document(source: Source) -> Any:
    return parse_json(source.read().decode() or "[]", source.name)


def document_table(document: Any, source: Source) -> Table:
    """A list of examples, bare or under a key such as ``data``; columns; or a mapping by id."""
    if isinstance(document, dict):
        document = _unwrapped(document)
    if not isinstance(document, list | dict):
        document = [document]
    return replace(table_of(document, source.name), format="json", notes=source.notes)


def _unwrapped(document: dict[str, Any]) -> Any:
    nested = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    if len(nested) == 1 and (key := next(iter(nested))) in _WRAPPERS:
        return nested[key]
    usual = [key for key in document if fold(key) in USUAL] if len(document) < 100 else []
    if not usual:
        return document
    if not nested.keys() >= set(usual):
        return [document] if len(usual) > 1 else document
    # Columns. pandas writes each as a mapping from the row's number.
    model = nested[usual[0]]
    return {
        key: list(cells.values() if isinstance(cells, dict) else cells)
        for key, cells in nested.items()
        if key in usual or (type(cells) is type(model) and len(cells) == len(model))
    }


def read_json_lines(source: Source, size: int | None) -> Iterator[Table]:
    for piece in source.pieces(size):
        table = _read_objects(piece, source)
        yield replace(table or _read_values(piece, source), format="jsonl", notes=source.notes)


def numbered_values(piece: Piece, source: Source) -> tuple[list[Any], pl.Series]:
    """Each line's Python value, and its line number. Blank lines are skipped."""
    texts, lines = _filled_lines(piece)
    pairs = zip(texts.to_list(), lines.to_list(), strict=True)
    return [parse_json(text, source.name, line) for text, line in pairs], lines


def _read_values(piece: Piece, source: Source) -> Table:
    values, lines = numbered_values(piece, source)
    return replace(table_of(values, source.name), lines=lines)


def _read_objects(piece: Piece, source: Source) -> Table | None:
    """Objects that keep to the types of the first few, as nearly all files' do; else None.

    Polars is told the types: left to itself it would rewrite ``[2, 7, "LOC"]`` as texts, and make
    a column of every key of every nested object.
    """
    data = piece.data
    skeleton = data.translate(_AS_BRACKETS, _NEITHER_OPENS_NOR_ENDS)
    sample = data[: data.find(b"\n", _SAMPLE_BYTES) + 1]
    if not sample or b"[" * DEEPEST in skeleton:
        return None
    first = _read_values(Piece(sample, piece.first_line), source)
    if not first.headed:
        return None
    schema = {
        name: pl.String() if kind == pl.Object else kind
        for name, kind in first.frame.schema.items()
    }
    try:
        frame = _read_all_keys(data, schema)
    except pl.exceptions.PolarsError:
        return None
    encoded = frozenset(filter(first.is_irregular, first.columns))
    count = count_bytes(skeleton, b"\n") + (not data.endswith(b"\n"))
    lines = line_numbers(piece.first_line, count)
    if frame.height < count:
        lines = _filled_lines(piece)[1]
    if frame.height != len(lines) or _hides_nesting(frame.drop(encoded), piece, lines, source):
        return None
    if encoded and b"\\" in data and _is_misspelled(frame[list(encoded)], data):
        return None
    return Table(source.name, "jsonl", frame, lines, encoded=encoded)


def _read_all_keys(data: bytes, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    frame = pl.read_ndjson(io.BytesIO(data), schema=schema)
    # Looking for further keys takes longer than reading, so first see if any are unaccounted for.
    unread = count_bytes(data, b'":') - sum(column.count() for column in frame)
    if unread:
        inner = pl.col(pl.String).str.count_matches(_FILLED_KEY).sum()
        unread -= sum(frame.select(inner).row(0)) if pl.String in frame.dtypes else 0
    if not unread or unread == count_bytes(data, b'":n') + count_bytes(data, b'": n'):
        return frame
    keys = pl.scan_ndjson(io.BytesIO(data), infer_schema_length=None).collect_schema()
    late = {name: pl.String() for name in keys if name not in schema}
    return frame.hstack(pl.read_ndjson(io.BytesIO(data), schema=late)) if late else frame


def _is_misspelled(nested: pl.DataFrame, data: bytes) -> bool:
    """Writing a nested value out as text, Polars drops some of its escapes."""
    if any(column.str.contains(r"[\\\x00-\x1f]").any() for column in nested):
        return True
    return b'\\"' in data and split_lines(data).str.contains(_QUOTE_IN_KEY).any()


def _hides_nesting(frame: pl.DataFrame, piece: Piece, lines: pl.Series, source: Source) -> bool:
    """Whether a list or an object stands further down a column of texts, written out as one."""
    texts = None
    for column in frame.select(pl.col(pl.String)):
        for row in (column.str.starts_with("[") | column.str.starts_with("{")).arg_true():
            if not isinstance(parse_cell(column[row]), str):
                texts = split_lines(piece.data) if texts is None else texts
                record = parse_json(texts[lines[row] - piece.first_line], source.name, lines[row])
                if not isinstance(record.get(column.name), str):
                    return True
    return False


def _filled_lines(piece: Piece) -> tuple[pl.Series, pl.Series]:
    texts = split_lines(piece.data).str.strip_chars_start("\ufeff")
    filled = texts.str.contains(r"\S")
    return texts.filter(filled), line_numbers(piece.first_line, len(texts)).filter(filled)
