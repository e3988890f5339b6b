"""What the cells of a classification column turn out to hold: labels, or numbers per label."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from textgauge.formats.cells import as_numbers, as_text, lists_in, text_of
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import frame_of

LABELS = pl.List(pl.String)
_DECIMAL = r"[+-]?\d+\.\d+(?:[eE][+-]?\d+)?"
_ROW_OF_NUMBERS = re.compile(rf"\s*{_DECIMAL}(?:[\s,]+[\d.eE+-]+)+\s*")


@dataclass(frozen=True, eq=False)
class Found:
    columns: tuple[str, ...]
    """Where in the table it was found."""
    labels: pl.Series | None = None
    """A label or a list of labels per row, as they were written."""
    matrix: pl.DataFrame | None = None
    """A column of floats per label."""
    is_named: bool = True
    """False when the matrix's columns are known by position alone."""
    confidence: pl.Series | None = None
    """A score that came with each label."""


def read_cells(table: Table, column: str, separator: str | None) -> Found:
    cells, origin = table[column], (column,)
    if isinstance(cells.dtype, pl.Struct):
        scores = cells.struct.unnest()
        if "label" in scores and not scores["label"].dtype.is_nested():
            return Found(origin, scores["label"], confidence=_confidence(scores))
        if all(kind.is_numeric() for kind in scores.dtypes):
            return Found(origin, matrix=_with_zeros(scores, cells.is_not_null()))
    if table.is_irregular(column) or cells.dtype in (pl.Struct, pl.List(pl.Struct)):
        return _read_objects(table, column)
    if isinstance(cells.dtype, pl.List | pl.Array):
        lists = cells.arr.to_list() if isinstance(cells.dtype, pl.Array) else cells
        inner = cells.dtype.inner
        if inner.is_nested():
            return _read_objects(table, column)
        if (inner.is_numeric() or inner == pl.Boolean) and (found := _read_matrix(lists, origin)):
            return found
        if inner.is_float():
            number = pl.element().fill_nan(None)
            lists = lists.list.eval(number.cast(pl.String).str.strip_suffix(".0"))
        return Found(origin, lists.cast(LABELS))
    if cells.dtype == pl.String and (written := _written_lists(cells)) is not None:
        numbers = written.cast(pl.List(pl.Float64), strict=False)
        is_quoted = written is not cells and cells.str.contains("['\"]").any()
        return (not is_quoted and _read_matrix(numbers, origin)) or Found(origin, written)
    if separator:
        return Found(origin, as_text(cells).fill_null("").str.split(separator))
    return Found(origin, cells)


def is_indicator(matrix: pl.DataFrame) -> bool:
    return all(((column == 0) | (column == 1)).all() for column in matrix)


def numbers_or_none(table: Table, column: str) -> pl.Series | None:
    """The column as floats, if it holds some number and nothing else."""
    if table.is_nested(column) or as_numbers(table[column].head(20))[1].any():
        return None
    numbers, bad = as_numbers(table[column])
    return None if bad.any() or numbers.null_count() == len(numbers) else numbers


def _written_lists(cells: pl.Series) -> pl.Series | None:
    first = cells.first(ignore_nulls=True)
    if isinstance(first, str) and _ROW_OF_NUMBERS.fullmatch(first):
        return cells.replace("", None).str.extract_all(r"[^\s,]+")
    return lists_in(cells)


def _read_matrix(lists: pl.Series, origin: tuple[str]) -> Found | None:
    """Lists of numbers are a matrix if they are even, and not the numbers of labels."""
    widths = lists.list.len().drop_nulls().unique().to_list()
    if len(widths) != 1 or not widths[0]:
        return None
    columns = {
        str(at): lists.list.get(at).cast(pl.Float64).fill_nan(None) for at in range(widths[0])
    }
    matrix = pl.DataFrame(columns)
    if any((column != column.round()).any() for column in matrix):
        if matrix.width == 1:
            return Found(origin, matrix.to_series())
    elif matrix.width == 1 or not is_indicator(matrix):
        return None
    return Found(origin, matrix=matrix, is_named=False)


def _read_objects(table: Table, column: str) -> Found:
    """Labels of mixed shapes, ``{label: score}``, and Hugging Face's ``{"label", "score"}``."""
    cells = table.values(column)
    rows = [
        None if cell is None else _scored_labels(cell, table, at) for at, cell in enumerate(cells)
    ]
    given = [row for row in rows if row is not None]
    is_scored = any(score is not None for row in given for score in row.values())
    if not is_scored:
        lists = [None if row is None else list(row) for row in rows]
        return Found((column,), pl.Series(lists, dtype=LABELS))
    if all(len(row) == 1 for row in given):
        best = [next(iter(row.items())) if row else (None, None) for row in rows]
        labels, scores = zip(*best, strict=True)
        confidence = pl.Series(scores, dtype=pl.Float64)
        return Found((column,), pl.Series(labels, dtype=pl.String), confidence=confidence)
    # A bare label among scored ones is a sure answer.
    sure = [row and {label: 1.0 if s is None else s for label, s in row.items()} for row in rows]
    answered = pl.Series([bool(row) for row in rows])
    return Found((column,), matrix=_with_zeros(frame_of(sure, table.name), answered))


def _confidence(members: pl.DataFrame) -> pl.Series | None:
    return as_numbers(members["score"])[0] if "score" in members else None


def _with_zeros(scores: pl.DataFrame, answered: pl.Series) -> pl.DataFrame:
    """With top_k, a label that an answer does not list had next to no probability."""
    filled = pl.all().cast(pl.Float64).fill_nan(None).fill_null(0)
    answered &= scores.select(pl.any_horizontal(pl.all().is_not_nan())).to_series()
    return scores.select(pl.when(answered).then(filled))


def _scored_labels(cell: Any, table: Table, row: int) -> dict[str, float | None]:
    if isinstance(cell, list | tuple | set | frozenset):
        entries = (_scored_labels(entry, table, row) for entry in cell)
        return {label: score for entry in entries for label, score in entry.items()}
    pairs: Mapping[Any, Any]
    if not isinstance(cell, dict):
        pairs = {cell: None}
    elif "label" in cell:
        pairs = {text_of(cell["label"]): cell.get("score")}
    else:
        pairs = cell
    if not all(isinstance(score, int | float | None) for score in pairs.values()):
        remedy = "Give a label, a list of labels, or a score for each label. Is the task right?"
        raise table.error("the cell holds an object that is no label", remedy, row=row)
    return {
        label: None if score is None else float(score)
        for key, score in pairs.items()
        if (label := text_of(key))
    }
