"""Where a table starts, in a file that may have a title above its header or no header at all."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from textgauge.formats.names import USUAL, fold

Rows = Sequence[Sequence[str]]

MOST_TITLE_ROWS = 20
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
    known = {index: _count_known(rows, index, expected) for index in top}
    # The first row as full as those below it: a title is shorter.
    fullness = Counter(map(_count_filled, filled.values())).most_common(1)[0][0]
    start = next((i for i in top if _count_filled(rows[i]) >= min(fullness, 2)), top[0])
    candidates = [i for i in top if i <= start or known[i] > 1 or _follows_gap(rows, i, top)]
    best = max(candidates, key=lambda index: (known[index], len(rows[index]) >= width))
    if known[best] and (best >= start or len(rows[best]) >= width):
        return Header(best, rows[best], present=True, known=known[best])
    if expected.positions or _is_data(rows, start):
        return Header(top[0], [""] * max(map(len, filled.values())), present=False)
    return Header(start, rows[start], present=True)


def without_empty_rows(frame: pl.DataFrame, lines: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    """In a single column only the empty rows at the end go: one further up is a blank answer."""
    if frame.width == 1:
        filled = frame.to_series().is_not_null().arg_true()
        count = filled[-1] + 1 if len(filled) else 0
        return frame[:count], lines[:count]
    empty = None
    for column in sorted(frame, key=lambda column: column.null_count()):
        blank = column.is_null()
        if column.dtype == pl.String:
            blank |= column.str.strip_chars_start(" ") == ""
        empty = blank if empty is None else empty & blank
        if not empty.any():
            return frame, lines
    return (frame, lines) if empty is None else (frame.filter(~empty), lines.filter(~empty))


def _count_filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _count_known(rows: Rows, index: int, expected: Expected) -> int:
    return sum(
        (fold(cell) in USUAL or fold(cell) in expected.names)
        and not (len(rows[index]) == 1 or expected.positions) * _recurs(rows, index, column)
        for column, cell in enumerate(rows[index])
        if len(cell) < 100
    )


def _follows_gap(rows: Rows, index: int, top: Sequence[int]) -> bool:
    return index - 1 not in top and top.index(index) < 4


def _recurs(rows: Rows, index: int, column: int) -> bool:
    cell = rows[index][column]
    return any(row[column : column + 1] == [cell] for row in rows[index + 1 :])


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
