"""Where a table starts, in a file that may have a title above its header or no header at all."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from textgauge.formats.cells import filled_length
from textgauge.formats.names import PREDICTION, REFERENCE, USUAL, fold

Rows = Sequence[Sequence[str]]

MOST_TITLE_ROWS = 20
_RULE = re.compile(r"\s*:?-{3,}:?\s*")
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Expected:
    """What the user's options say about a header."""

    names: frozenset[str] = frozenset()
    """Folded names to look for, beside the usual ones."""
    positions: bool = False
    """Columns were chosen by position, so there is no header unless one is plain to see."""


@dataclass(frozen=True)
class Header:
    row: int
    """The header's row, or where there is none the first row of data."""
    cells: Sequence[str]
    present: bool
    known: int = 0
    """How many of the cells are expected names."""
    is_underlined: bool = False
    """Whether a rule of dashes follows, or the same names in a second language."""

    @property
    def end(self) -> int:
        """The first row of data."""
        return self.row + self.present + self.is_underlined

    @property
    def columns(self) -> list[str]:
        """A blank name becomes the column's position, and a repeated one ends in a dot or more,
        so that looking for either twin finds both."""
        found: dict[str, None] = {}
        for position, cell in enumerate(self.cells, 1):
            name = (cell.strip() if self.present else "") or str(position)
            while name in found:
                name += "."
            found[name] = None
        return list(found)


def find_header(rows: Rows, expected: Expected) -> Header:
    filled = {index: row for index, row in enumerate(rows) if any(map(str.strip, row))}
    if not filled:
        return Header(0, [""], present=False)
    top = list(filled)[:MOST_TITLE_ROWS]
    width = Counter(map(len, filled.values())).most_common(1)[0][0]
    # The first row as full as those below it: a title is shorter.
    fullness = Counter(map(_count_filled, filled.values())).most_common(1)[0][0]
    start = next((i for i in top if _count_filled(rows[i]) >= min(fullness, 2)), top[0])
    known = {
        index: _count_known(rows, index, expected, is_doubted=expected.positions or index > start)
        for index in top
    }
    candidates = [i for i in top if i <= start or known[i] > 1 or _follows_gap(rows, i, top)]
    best = max(candidates, key=lambda index: (known[index], len(rows[index]) >= width))
    if known[best] and (best >= start or len(rows[best]) >= width):
        return Header(best, rows[best], True, known[best], _is_underline(filled.get(best + 1, ())))
    if expected.positions or _is_data(rows, start):
        return Header(top[0], [""] * max(map(len, filled.values())), present=False)
    return Header(start, rows[start], present=True)


def data_rows(
    frame: pl.DataFrame, lines: pl.Series, header: Header
) -> tuple[pl.DataFrame, pl.Series]:
    """The rows less the empty ones, and less the header where appended files repeat it.

    In a single column only the empty rows at the end go: one further up is a blank answer.
    """
    if frame.width == 1:
        count = filled_length(frame.to_series())
        return frame[:count], lines[:count]
    fullest_first = sorted(frame, key=lambda column: column.null_count())
    dropped = _in_every_column(map(_is_blank, fullest_first))
    if header.present:
        # The first cell may carry the byte-order mark of its own file.
        pairs = zip(frame, header.cells, strict=True)
        dropped |= _in_every_column(
            column.str.ends_with(cell) if at == 0 and cell else column.eq_missing(cell or None)
            for at, (column, cell) in reversed(list(enumerate(pairs)))
        )
    return (frame.filter(~dropped), lines.filter(~dropped)) if dropped.any() else (frame, lines)


def _in_every_column(masks: Iterator[pl.Series]) -> pl.Series:
    """The masks' conjunction, which the first of them usually settles."""
    every = next(masks)
    while every.any() and (mask := next(masks, None)) is not None:
        every &= mask
    return every.fill_null(False)


def _is_blank(column: pl.Series) -> pl.Series:
    blank = column.is_null() | (column == "")
    is_padded = column.str.starts_with(" ").any()
    return blank | (column.str.strip_chars_start(" ") == "") if is_padded else blank


def _count_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _count_known(rows: Rows, index: int, expected: Expected, *, is_doubted: bool) -> int:
    """In a row that may be data, a name that recurs in its column is a label such as ``true``."""
    if len(rows[index]) == 1:
        if fold(rows[index][0]) == "true":
            return 0
        is_doubted = True
    return len(
        {
            name
            for column, cell in enumerate(rows[index])
            if len(cell) < 100 and ((name := fold(cell)) in USUAL or name in expected.names)
            if not (is_doubted and _recurs(rows, index, column))
        }
    )


def _is_underline(row: Sequence[str]) -> bool:
    names = {fold(cell) for cell in row if len(cell) < 100}
    is_rule = len(row) > 1 and all(_RULE.fullmatch(cell) for cell in row if cell)
    return is_rule or bool(names & PREDICTION[0] and names & REFERENCE[0] - {"true"})


def _follows_gap(rows: Rows, index: int, top: Sequence[int]) -> bool:
    return index - 1 not in top and top.index(index) < 4


def _recurs(rows: Rows, index: int, column: int) -> bool:
    cell = rows[index][column]
    others = (*rows[:index], *rows[index + 1 :])
    return any(row[column : column + 1] == [cell] for row in others)


def _is_data(rows: Rows, index: int) -> bool:
    cells = [cell.strip() for cell in rows[index]]
    if len(cells) > 1 and [c for c in cells if c] == list(map(str, range(_count_filled(cells)))):
        # pandas heads unnamed columns 0, 1, 2; under them a matrix holds fractions.
        return not any("." in cell for row in rows[index + 1 :] for cell in row)
    return all(
        _NUMBER.fullmatch(cell) or _recurs(rows, index, column)
        for column, cell in enumerate(cells)
        if cell
    )
