"""Ratings in a table: a row per rating, a column per rater, or one rater's own file."""

import numpy as np
import polars as pl

from textgauge.core.arrays import factorize
from textgauge.formats.cells import as_keys, as_text
from textgauge.formats.raters import columns, wide
from textgauge.formats.raters.labels import distinct_cells
from textgauge.formats.raters.marks import Marks, RaterReading
from textgauge.formats.request import Reading
from textgauge.formats.side import text_column
from textgauge.formats.table import Table, first_true

_SURELY_NO_ACCIDENT = 30


def read(table: Table, reading: RaterReading, *, alone: bool) -> Marks:
    """`alone` says that no other input holds ratings."""
    if alone or reading.format is not None:
        table = wide.unpacked(table, reading)
    items = columns.item_columns(table, reading)
    is_wide = reading.format in {"wide", "snorkel"}
    rater = table.find(columns.RATER, reading.rater_column, option="--rater-column", skip=items)
    if rater and not is_wide:
        label = columns.label_column(table, reading, [*items, rater])
        free = columns.free_columns(table, reading, [*items, rater])
        items = items or _text_as_item(table, [rater, label])
        if items and (
            label or reading.rater_column or table.frame.select(items).is_duplicated().any()
        ):
            return _long(table, items, rater, label or columns.only_column(table, free))
        if label:
            raise table.error("no column is known to name the item", "Name one with --item-column.")
        if not items and table[rater].is_unique().all():
            return _row_per_rater(table, rater, free)
    if not is_wide and (reading.format == "long" or _looks_long(table)):
        return _long_by_position(table)
    free = columns.free_columns(table, reading, items)
    if not alone and not is_wide:
        label = columns.label_column(table, reading, items)
        if label and reading.label_column is None:
            columns.check_unrivalled(table, label, free)
        label = label or columns.answer_column(table)
        if label or len(free) < 2:
            label = label or columns.only_column(table, free)
            rows = columns.rows_of(table, items, {"label": label})
            return Marks.of_one_rater(rows, columns.cells_of(table, label))
    return wide.read(table, items, free, reading)


def _long(table: Table, items: list[str], rater: str, label: str) -> Marks:
    typed, position = distinct_cells(table[rater])
    raters, (codes,) = factorize(typed)
    codes = codes.take(position)
    cells = columns.cells_of(table, label)
    if (row := first_true(pl.Series(codes < 0) & cells.is_not_null())) is not None:
        raise table.error("the rater is blank", "Name the rater on every row.", row=row)
    rows = columns.rows_of(table, items, {"rater": rater, "label": label})
    return Marks(rows, raters.to_list(), np.arange(len(table), dtype=np.uint32), codes, cells)


def _long_by_position(table: Table) -> Marks:
    if len(table.columns) != 3:
        remedy = "Name them with --item-column, --rater-column and --label-column."
        raise table.error("it is not plain which columns hold the item, rater and label", remedy)
    item, rater, label = table.columns
    return _long(table, [item], rater, label)


def _text_as_item(table: Table, skip: list[str | None]) -> list[str]:
    text = text_column(table, Reading(), skip)
    return [text] if text else []


def _looks_long(table: Table) -> bool:
    """Three raters' columns would repeat a pair of labels. Items and raters never do."""
    if len(table.columns) != 3 or any(map(table.is_nested, table.columns)):
        return False
    sample = table.frame.head(columns.SAMPLE_ROWS)
    if sample[:, :2].is_duplicated().any() or table.frame[:, 0].is_unique().all():
        return False
    rater, label = (as_keys(column).drop_nulls() for column in sample[:, 1:])
    apart = not rater.is_in(label.implode()).any()
    return 2 * rater.n_unique() <= len(sample) and (apart or len(sample) >= _SURELY_NO_ACCIDENT)


def _row_per_rater(table: Table, rater: str, items: list[str]) -> Marks:
    cells = pl.concat([as_text(table[item]) for item in items] or [pl.Series(dtype=pl.String)])
    long = {
        "item": pl.Series(items, dtype=pl.String).gather(np.repeat(range(len(items)), len(table))),
        "rater": table[rater].gather(np.tile(range(len(table)), len(items))),
        "label": cells,
    }
    return _long_by_position(Table(table.name, table.format, pl.DataFrame(long), notes=table.notes))
