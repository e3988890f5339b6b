"""Ratings in a table: a row per rating, a column per rater, or one rater's own file."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from textgauge.core.arrays import factorize
from textgauge.core.errors import MOST_CHOICES_SHOWN, listing
from textgauge.core.notes import Note
from textgauge.formats.cells import as_keys, as_numbers, as_text
from textgauge.formats.names import fold
from textgauge.formats.raters import columns
from textgauge.formats.raters.labels import ABSTAIN, as_bytes, distinct_cells, spelled_alike
from textgauge.formats.raters.marks import Marks, RaterReading
from textgauge.formats.side import text_column
from textgauge.formats.table import VALUE, Table, first_true
from textgauge.text.lists import flatten

_RATER_NAME = re.compile(
    r"(r|a|ann|lf)\d+|(rater|annotator|coder|judge|worker|expert|reviewer|label|lf).+|(标注|评分|评审).+"
)
_SURELY_NO_ACCIDENT = 30
_SAMPLE_ROWS = 5000


def read(table: Table, reading: RaterReading, *, alone: bool) -> Marks:
    """`alone` says that no other input holds ratings."""
    if alone or reading.format is not None:
        table = _unpacked(table, reading)
    items = columns.item_columns(table, reading)
    wide = reading.format in {"wide", "snorkel"}
    rater = table.find(columns.RATER, reading.rater_column, option="--rater-column", skip=items)
    if rater and not wide:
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
    if not wide and (reading.format == "long" or _looks_long(table)):
        return _long_by_position(table)
    free = columns.free_columns(table, reading, items)
    if not alone and not wide:
        label = columns.label_column(table, reading, items) or columns.answer_column(table)
        if label or len(free) < 2:
            label = label or columns.only_column(table, free)
            rows = columns.rows_of(table, items, {"label": label})
            return Marks.of_one_rater(rows, columns.cells_of(table, label))
    return _wide(table, items, free, reading)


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
    text = text_column(table, RaterReading().files, skip)
    return [text] if text else []


def _looks_long(table: Table) -> bool:
    """Three raters' columns would repeat a pair of labels. Items and raters never do."""
    if len(table.columns) != 3 or any(map(table.is_nested, table.columns)):
        return False
    sample = table.frame.head(_SAMPLE_ROWS)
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


def _wide(table: Table, items: list[str], free: list[str], reading: RaterReading) -> Marks:
    if not items and len(free) > 2 and _names_its_rows(table, free):
        items, free = free[:1], free[1:]
    chosen = [column for name in reading.raters if (column := table.named(name))]
    raters = chosen or _rater_columns(table, free)
    if len(raters) < 2 and not chosen:
        found = listing(table.columns, MOST_CHOICES_SHOWN)
        raise table.error(
            f"it does not hold the ratings of two raters: its columns are {found}",
            "Give the columns item, rater and label; or a column per rater, named with --rater "
            "if need be; or one file per rater.",
        )
    cells = [columns.cells_of(table, column) for column in raters]
    kinds = {column.dtype for column in cells}
    if len(kinds) > 1 and not any(kind.is_nested() for kind in kinds):
        cells = list(map(as_text, cells))
    others = [] if chosen else [column for column in free if column not in raters]
    note = Note(
        "these columns were not read as raters (--rater names the ones that are): {shown}",
        "以下列未被视为标注者（可用 --rater 指定标注者所在的列）：{shown}",
        shown=listing(others),
    )
    rows = columns.rows_of(table, items, {"raters": listing(raters)}, raters, [note] * bool(others))
    abstains = _abstains(table, raters, reading)
    label = pl.select(pl.concat_arr(cells)).to_series().explode()
    filled = _is_filled(label, abstains)
    cell = filled.arg_true().to_numpy()
    row = cell // len(raters)
    return Marks(rows, raters, row, cell - row * len(raters), label.filter(filled), abstains)


def _is_filled(cells: pl.Series, abstains: bool) -> pl.Series:
    if cells.dtype.is_float():
        return cells.is_not_nan().fill_null(False)
    if abstains and cells.dtype.is_signed_integer():
        return (cells != -1).fill_null(False)
    return cells.is_not_null()


def _names_its_rows(table: Table, free: list[str]) -> bool:
    """Whether the first column is an id under a name of the user's own."""
    if table.is_nested(free[0]):
        return False
    first, second = (columns.cells_of(table, column).head(_SAMPLE_ROWS) for column in free[:2])
    if first.has_nulls() or not first.is_unique().all() or len(first) < 4:
        return False
    return second.n_unique() < len(second) and not _has_fractions(as_keys(first))


def _rater_columns(table: Table, free: list[str]) -> list[str]:
    """Raters use one another's labels, which a column such as a domain or a date does not."""
    named = [column for column in free if _RATER_NAME.fullmatch(fold(column))]
    candidates = named if len(named) > 1 else free
    if len(candidates) <= 2 or not table.headed:
        return candidates
    sample, used = table.take(slice(_SAMPLE_ROWS)), {}
    for column in candidates:
        texts, _ = distinct_cells(columns.cells_of(sample, column))
        used[column] = spelled_alike(texts.drop_nulls().str.to_lowercase()).unique()
    users = Counter(label for labels in used.values() for label in labels)
    return [
        column
        for column, labels in used.items()
        if 2 * sum(users[label] > 1 for label in labels) >= len(labels) or _has_fractions(labels)
    ]


def _has_fractions(labels: pl.Series) -> bool:
    numbers, bad = as_numbers(labels)
    return not bad.any() and bool((numbers != numbers.round()).any())


def _abstains(table: Table, raters: list[str], reading: RaterReading) -> bool:
    """Snorkel's matrix holds whole numbers from -1 up, under no names or those of its rules."""
    if reading.format in {"wide", "snorkel"} or ABSTAIN in map(str, reading.order):
        return reading.format == "snorkel"
    if table.headed and not all(fold(column).startswith("lf") for column in raters):
        return False
    kinds = [table[column].dtype for column in raters]
    if not all(kind.is_signed_integer() or kind == pl.String for kind in kinds):
        return False
    cells = [table[column].cast(pl.Int64, strict=False) for column in raters]
    return not any(c.has_nulls() for c in cells) and pl.concat(cells).min() == -1


def _unpacked(table: Table, reading: RaterReading) -> Table:
    """A bare matrix with a column for each of its own, and pandas' header of numbers in place."""
    if table.headed:
        return table
    if table.columns == [VALUE] and table[VALUE].dtype == pl.List:
        widths = table[VALUE].list.len()
        width = int(widths[0] or 0)
        if (row := first_true(widths.ne_missing(width))) is not None:
            remedy = "Give each item an entry for every rater, with None for no rating."
            raise table.error(f"the row has not the {width} entries of the first", remedy, row=row)
        if width > max(len(table), 3) and reading.format is None:
            raise table.error(
                f"the matrix has {len(table)} rows and {width} columns, so its rows may be raters",
                "Give it a row per item. If it has that already, say --format wide.",
            )
        flat = as_bytes(flatten(table[VALUE])[0])
        cells = {str(n + 1): flat.gather_every(width, n) for n in range(width)}
        return replace(table, frame=pl.DataFrame(cells))
    numbered = [None, *map(str, range(len(table.columns) - 1))]
    if list(table.frame.row(0)) == numbered:
        return replace(table.take(slice(1, None)), frame=table.frame[1:, 1:])
    return table
