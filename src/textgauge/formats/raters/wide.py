"""A table with a column for each rater, among columns that are none."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from textgauge.core.errors import MOST_CHOICES_SHOWN, listing
from textgauge.core.notes import Note
from textgauge.formats.cells import as_keys, as_numbers, as_text
from textgauge.formats.names import fold
from textgauge.formats.raters import columns
from textgauge.formats.raters.labels import ABSTAIN, as_bytes
from textgauge.formats.raters.marks import Marks, RaterReading
from textgauge.formats.table import VALUE, Table, first_true
from textgauge.text.lists import flatten

_RATER_NAME = re.compile(
    r"(r|a|ann|lf)\d+|label|(rater|annotator|coder|judge|worker|expert|reviewer|label|lf).+"
    r"|(标注|评分|评审).+|(标签|结果|得分|分数|score|rating)(\d+|[a-z])"
)
_NAME_PART = re.compile(r"\d+|[a-z]+|[^\W\da-z_]+")


def read(table: Table, items: list[str], free: list[str], reading: RaterReading) -> Marks:
    if not items and len(free) > 2 and _names_its_rows(table, free):
        items, free = free[:1], free[1:]
    chosen = [column for name in reading.raters if (column := table.named(name))]
    raters = chosen or _rater_columns(table, free, reading)
    cells = [columns.cells_of(table, column) for column in raters]
    if (len(raters) < 2 and not chosen) or len({c.dtype.is_nested() for c in cells}) > 1:
        found = listing(table.columns, MOST_CHOICES_SHOWN)
        raise table.error(
            f"it does not hold the ratings of two raters: its columns are {found}",
            "Give the columns item, rater and label; or a column per rater, named with --rater "
            "if need be; or one file per rater.",
        )
    if len({column.dtype for column in cells}) > 1:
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
    first, second = (
        columns.cells_of(table, column).head(columns.SAMPLE_ROWS) for column in free[:2]
    )
    if first.has_nulls() or not first.is_unique().all() or len(first) < 4:
        return False
    return second.n_unique() < len(second) and not _has_fractions(as_keys(first))


def _rater_columns(table: Table, free: list[str], reading: RaterReading) -> list[str]:
    """Raters use one another's labels, which a column such as a domain or a date does not."""
    if not table.headed:
        return free
    are_rules = reading.format == "snorkel" or _are_rules(free)
    people = [c for c in free if are_rules or not (columns.is_derived(c) or _is_the_label(c, free))]
    named = [column for column in people if _RATER_NAME.fullmatch(fold(column))]
    candidates = next((found for found in (named, people) if len(found) > 1), free)
    if not are_rules and _cross_two_things(candidates):
        raise table.error(
            f"these columns seem to be several for each rater: {listing(candidates, 12)}",
            "Name those that answer one question with --rater, repeated.",
        )
    if len(candidates) == 2 and candidates is not free:
        return candidates
    used = {column: columns.labels_used(table, column) for column in candidates}
    users = Counter(label for labels in used.values() for label in labels)
    return [
        column
        for column, labels in used.items()
        if 2 * sum(users[label] > 1 for label in labels) >= len(labels) or _has_fractions(labels)
    ]


def _are_rules(titles: list[str]) -> bool:
    return all(fold(title).startswith("lf") for title in titles)


def _is_the_label(column: str, free: list[str]) -> bool:
    """Beside people's names, plain ``label`` is what was settled. Beside ``label2`` it is not."""
    name = fold(column)
    return name in columns.LABEL[0] and sum(name in fold(other) for other in free) == 1


def _cross_two_things(titles: list[str]) -> bool:
    """Whether the titles are every pairing of two lists, as of raters and criteria."""
    parts = [tuple(_NAME_PART.findall(title.lower())) for title in titles]
    for cut in range(1, min(map(len, parts), default=0)):
        heads, tails = {one[:cut] for one in parts}, {one[cut:] for one in parts}
        if min(len(heads), len(tails)) > 1 and len(heads) * len(tails) == len(titles):
            return True
    return False


def _has_fractions(labels: pl.Series) -> bool:
    numbers, bad = as_numbers(labels)
    return not bad.any() and bool((numbers != numbers.round()).any())


def _abstains(table: Table, raters: list[str], reading: RaterReading) -> bool:
    """Snorkel's matrix holds whole numbers from -1 up, under no names or those of its rules."""
    if reading.format in {"wide", "snorkel"} or ABSTAIN in map(str, reading.order):
        return reading.format == "snorkel"
    if table.headed and not _are_rules(raters):
        return False
    kinds = [table[column].dtype for column in raters]
    if not all(kind.is_signed_integer() or kind == pl.String for kind in kinds):
        return False
    cells = [table[column].cast(pl.Int64, strict=False) for column in raters]
    return not any(c.has_nulls() for c in cells) and pl.concat(cells).min() == -1


def unpacked(table: Table, reading: RaterReading) -> Table:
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
