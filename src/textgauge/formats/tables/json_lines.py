"""JSON lines: read by Polars where that is exact, and otherwise line by line."""

import io
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from textgauge.formats.json_text import DEEPEST, parse_cell, parse_json
from textgauge.formats.source import Piece, Source, count_bytes, split_lines
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.tables.memory import MOST_KEYS, frame_of, table_of

_SAMPLE_BYTES = 2**14
_FILLED_KEY = r'" ?: *[^n ]'
_QUOTE_IN_KEY = r'\\"(?:[^"\\]|\\.)*"\s*:'
_AS_BRACKETS = bytes.maketrans(b"{", b"[")
_NEITHER_OPENS_NOR_ENDS = bytes(set(range(256)) - set(b"[{\n"))


def read_json_lines(source: Source, size: int | None) -> Iterator[Table]:
    for piece in source.pieces(size):
        table = _read_objects(piece, source)
        yield replace(table or _read_values(piece, source), format="jsonl", notes=source.notes)


def _read_values(piece: Piece, source: Source) -> Table:
    texts, lines = _filled_lines(piece)
    pairs = zip(texts.to_list(), lines.to_list(), strict=True)
    values = [parse_json(text, source.name, line) for text, line in pairs]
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
    schema = {column.name: _type_of(column, source) for column in first.frame}
    encoded = frozenset(c for c in schema if first.is_nested(c) and schema[c] == pl.String)
    count = count_bytes(skeleton, b"\n") + (not data.endswith(b"\n"))
    try:
        frame = pl.read_ndjson(io.BytesIO(data), schema=schema)
        is_dense = frame.height == count
        lines = line_numbers(piece.first_line, count) if is_dense else _filled_lines(piece)[1]
        if frame.height != len(lines) or (late := _late_keys(frame, piece, source)) is None:
            return None
        if late:
            texts = dict.fromkeys(late, pl.String)
            frame = frame.hstack(pl.read_ndjson(io.BytesIO(data), schema=texts))
    except pl.exceptions.PolarsError:
        return None
    if encoded and b"\\" in data and _is_misspelled(frame[list(encoded)], data):
        return None
    if _hides_nesting(frame.drop(encoded), piece, lines, source):
        return None
    return Table(source.name, "jsonl", frame, lines, encoded=encoded)


def _type_of(sample: pl.Series, source: Source) -> pl.DataType:
    """Flat objects that all have the same keys are structs. Other nested values are text."""
    if sample.dtype == pl.List and not sample.list.len().sum():
        return pl.String()
    if sample.dtype != pl.Object:
        return sample.dtype
    cells = [cell for cell in sample.to_list() if cell is not None]
    if not all(isinstance(cell, dict) and cell and list(cell) == list(cells[0]) for cell in cells):
        return pl.String()
    inner = frame_of(cells, source.name)
    is_flat = not any(c.null_count() or c.dtype == pl.Object or c.dtype.is_nested() for c in inner)
    return pl.Struct(inner.schema) if is_flat else pl.String()


def _late_keys(frame: pl.DataFrame, piece: Piece, source: Source) -> list[str] | None:
    """The keys that the first lines lack, or None if a struct's may vary too.

    Only the lines with more keys than cells are parsed.
    """
    known, structs = frame.columns, [column for column in frame if column.dtype == pl.Struct]
    members = [(one, struct) for struct in structs for one in struct.struct.unnest()]
    if any(one.null_count() > struct.null_count() for one, struct in members):
        return None
    columns = (*frame, *(one for one, _ in members))
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    unread = count_bytes(piece.data, b'":') - sum(column.count() for column in frame)
    if not unread or unread == count_bytes(piece.data, b'":n') + count_bytes(piece.data, b'": n'):
        return []
    inner = pl.col(pl.String).str.count_matches(_FILLED_KEY)
    cells = frame.select(pl.sum_horizontal(pl.all().is_not_null(), inner)).to_series()
    texts, lines = _filled_lines(piece)
    is_odd = texts.str.count_matches(_FILLED_KEY) != cells
    if structs and is_odd.any():
        return None
    odd = zip(texts.filter(is_odd), lines.filter(is_odd), strict=True)
    records = (parse_json(text, source.name, line) for text, line in odd)
    keys = dict.fromkeys(key for record in records if isinstance(record, dict) for key in record)
    return [key for key in keys if key not in known] if len(keys) <= MOST_KEYS else None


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
    texts = split_lines(piece.data)
    if texts.str.starts_with("\ufeff").any():
        texts = texts.str.strip_chars_start("\ufeff")
    filled = texts.str.contains(r"\S")
    return texts.filter(filled), line_numbers(piece.first_line, len(texts)).filter(filled)
