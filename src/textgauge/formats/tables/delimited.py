"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import polars as pl

from textgauge.formats.names import PREDICTION, REFERENCE, fold
from textgauge.formats.source import LONGEST_LINE, Piece, Source, count_bytes
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.tables.header import Expected, Header, data_rows, find_header

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",\t;|"
_SAMPLE_ROWS = 100
_NEEDED = PREDICTION[0] | REFERENCE[0]
# A field that opens with a quote and is not one whole quoted field.
_STRAY_QUOTE = re.compile(r'(?:^|\t)"(?!(?:[^"]|"")*+"(?:\t|\r?$))', re.MULTILINE)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Header
    skipped_lines: int
    """The lines above the first row of data."""
    regularity: float
    """The share of the first rows that are as wide as the header."""
    quoted: bool = True


def find_dialect(source: Source, expected: Expected, separators: str = SEPARATORS) -> Dialect:
    """The separator that shows the most expected names, or else that gives even rows."""
    head = source.head
    if declared := re.match(r'"?sep=([ -~\t])"?\r?\n', head):
        separators, head = declared[1], "\n" + head[declared.end() :]
    present = [separator for separator in separators if separator in head]
    # A separator that is absent stands for a single column: "4,5" under "score" is one cell.
    absent = [separator for separator in separators if separator not in head][:1]
    return max((_try_dialect(head, one, expected) for one in present + absent), key=_merit)


def read_delimited(source: Source, dialect: Dialect, size: int | None) -> Iterator[Table]:
    name = "tsv" if dialect.separator == "\t" else "csv"
    for piece in _whole_rows(source, dialect, size):
        frame, lines = data_rows(*_read_rows(piece, dialect, source), dialect.header)
        yield Table(source.name, name, frame, lines, dialect.header.present, notes=source.notes)


def _merit(dialect: Dialect) -> tuple[int, float, int]:
    header = dialect.header
    return header.known, dialect.regularity * (1 if len(header.cells) > 1 else 0.9), -header.row


def _try_dialect(head: str, separator: str, expected: Expected) -> Dialect:
    quoted = separator != "\t" or _has_quoting(head)
    reader = _reader(head, separator, quoted, strict=False)
    rows, ends = [], [0]
    try:
        for row in islice(reader, _SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass
    header = find_header(rows, expected)
    widths = Counter(len(row) for row in rows[header.row :] if row)
    regularity = widths[len(header.cells)] / (widths.total() or 1)
    return Dialect(separator, header, ends[header.end], regularity, quoted)


def _has_quoting(text: str) -> bool:
    """Spreadsheets quote a TSV's fields. Scripts write them bare, quotation marks and all."""
    lines = text.split("\n") if "\t" in text else [text]
    is_uneven = len({line.count("\t") for line in lines if line.strip()}) > 1
    return is_uneven or not any(map(_STRAY_QUOTE.search, lines))


def _reader(text: str, separator: str, quoted: bool, *, strict: bool) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    return csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != "\t",
        strict=strict,
    )


def _whole_rows(source: Source, dialect: Dialect, size: int | None) -> Iterator[Piece]:
    """The pieces below the header, joined where one ends inside a quoted cell."""
    held = None
    for index, piece in enumerate(source.pieces(size)):
        if index == 0:
            skipped = dialect.skipped_lines
            above = re.match(rb"(?:[^\r\n]*+(?:\r\n|\r|\n|$)){%d}" % skipped, piece.data)
            piece = Piece(piece.data[above.end() if above else 0 :], 1 + skipped)
        if source.head.startswith("```"):
            piece = piece._replace(data=piece.data.rstrip().removesuffix(b"```") + b"\n")
        if held is not None:
            piece = Piece(held.data + piece.data, held.first_line)
        is_open = size and dialect.quoted and count_bytes(piece.data, b'"') % 2
        held = piece if is_open and len(piece.data) < 2 * LONGEST_LINE else None
        if held is None:
            yield piece
    if held is not None:
        yield held


def _read_rows(piece: Piece, dialect: Dialect, source: Source) -> tuple[pl.DataFrame, pl.Series]:
    data, columns = piece.data, dialect.header.columns
    count = count_bytes(data, b"\n") + (not data.endswith(b"\n") and bool(data))
    try:
        frame = pl.read_csv(
            # Polars takes the width from its first line.
            dialect.separator.join(["x"] * len(columns)).encode() + b"\n" + data,
            schema=dict.fromkeys(columns, pl.String),
            has_header=False,
            separator=dialect.separator,
            quote_char='"' if dialect.quoted else None,
        )[1:]
    except pl.exceptions.PolarsError:
        return _read_untidy_rows(piece, dialect, source)
    is_untidy = _has_spaced_quotes(frame, data, dialect) or _has_short_rows(frame, data, dialect)
    if is_untidy or (b"\n" not in data and b"\r" in data):
        return _read_untidy_rows(piece, dialect, source)
    lines = line_numbers(piece.first_line, frame.height)
    if frame.height < count:
        if dialect.separator == "\t" and not _has_quoting(data.decode()):
            return _read_rows(piece, replace(dialect, quoted=False), source)
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += frame.select(breaks.cum_sum().shift(fill_value=0)).to_series()
    return frame, lines


def _has_spaced_quotes(frame: pl.DataFrame, data: bytes, dialect: Dialect) -> bool:
    """Polars keeps the quotes of ``a, "b"``, which people type."""
    if dialect.separator == "\t" or b'"' not in data:
        return False
    is_kept = any(column.str.starts_with(' "').any() for column in frame)
    return is_kept and f'{dialect.separator} "'.encode() in data


def _fewest_cells(dialect: Dialect) -> int:
    """A row must reach the prediction and the reference, unless an editor may have cut its tabs."""
    names = [] if dialect.separator == "\t" else map(fold, dialect.header.columns)
    return max((at for at, name in enumerate(names, 1) if name in _NEEDED), default=0)


def _has_short_rows(frame: pl.DataFrame, data: bytes, dialect: Dialect) -> bool:
    """Polars fills them with nulls, so that a cell's stray line break would make an example."""
    if not (fewest := _fewest_cells(dialect)) or not frame.to_series(fewest - 1).null_count():
        return False
    between = count_bytes(data, dialect.separator.encode())
    if b'"' in data:
        inside = pl.all().str.count_matches(dialect.separator, literal=True)
        between -= frame.select(pl.sum_horizontal(inside).sum()).item()
    blank = frame.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
    return bool(between < (frame.width - 1) * (frame.height - blank))


def _read_untidy_rows(
    piece: Piece, dialect: Dialect, source: Source
) -> tuple[pl.DataFrame, pl.Series]:
    """Rows that Polars refuses: it is either stricter than a spreadsheet, or names no line."""
    text, columns = piece.data.decode(), dialect.header.columns
    quoted = dialect.quoted and (dialect.separator != "\t" or _has_quoting(text))
    reader = _reader(text, dialect.separator, quoted, strict=True)
    rows: list[Sequence[str | None]] = []
    lines, fewest = [piece.first_line], _fewest_cells(dialect)
    try:
        for row in reader:
            if any(map(str.strip, row if len(row) < fewest else row[len(columns) :])):
                raise source.error(
                    f"the row has {len(row)} cell{'s' * (len(row) > 1)}, "
                    f"but the table has {len(columns)}",
                    f"Put quotes around a cell that holds {dialect.separator!r} or a line break.",
                    line=lines[-1],
                )
            rows.append([cell or None for cell in (row + [""] * len(columns))[: len(columns)]])
            lines.append(piece.first_line + reader.line_num)
    except csv.Error:
        raise source.error(
            "a quoted cell does not end at its closing quote",
            'Put quotes around the whole cell, and write a quote inside it as "".',
            line=lines[-1],
        ) from None
    frame = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    return frame, pl.Series(lines[:-1], dtype=pl.UInt32)
