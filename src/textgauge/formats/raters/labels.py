"""Cells as people type them, brought to one spelling for each label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError, listing, suggest
from textgauge.core.examples import SPANS
from textgauge.core.notes import Note
from textgauge.formats.cells import as_keys, as_numbers, as_text, holds, text_of
from textgauge.formats.raters.marks import Marks, RaterReading
from textgauge.formats.table import first_true
from textgauge.text.lists import flatten, with_nulls

ABSTAIN = "-1"

_MANY_CELLS = 1000
_MOST_SLIPS = 0.1
_SPELL_ALIKE = "Spell them alike, or give --ignore-case."
# A leading zero or very many digits make a code, not a quantity.
_CODE = r"^(?:0\d[^.]*|[^.]*\d{16})$"
_CLAUSE = r"^\d+\.\d*[1-9]0+$"
_PADDED = r"^0\.|\.00+$"
_SEPARATOR = r"\s*[,，、;；|]\s*"
_STROKE = r"^(?:[/／\\]|[—－]+)$"


class Labels(NamedTuple):
    column: pl.Series
    """An Enum with an entry for each rating of each input in turn. A null is no rating."""
    notes: list[Note]


def distinct_cells(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct cells as trimmed text, among blanks, and each cell's position there."""
    cells = as_bytes(unspelled(cells))
    if cells.dtype == pl.UInt8 and not cells.has_nulls():
        occurs = pl.Series(np.bincount(codes := cells.to_numpy()) > 0)
        return pl.Series(range(len(occurs))).cast(pl.String).set(~occurs, None), codes
    if cells.dtype.is_numeric():
        distinct = cells.unique().sort()
        return as_keys(distinct), distinct.search_sorted(cells).to_numpy()
    cells = as_text(cells).fill_null("")
    distinct = cells.unique()
    return as_keys(distinct), cells.cast(pl.Enum(distinct)).to_physical().to_numpy()


def unspelled(cells: pl.Series) -> pl.Series:
    """Texts that all spell whole numbers plainly, as those numbers, which are quicker to match."""
    if cells.dtype != pl.String or len(cells) < _MANY_CELLS or not (cells[0] or "").isdigit():
        return cells
    numbers = cells.cast(pl.UInt32, strict=False)
    if numbers.has_nulls():
        return cells
    # Any other spelling, such as 007 or +7, is longer.
    values = numbers.to_numpy()
    digits = sum(np.count_nonzero(values >= 10**n) for n in range(1, len(str(values.max()))))
    return numbers if cells.str.len_bytes().sum() == len(cells) + digits else cells


def as_bytes(cells: pl.Series) -> pl.Series:
    """Whole numbers from 0 to 255, as most ratings are, in a byte each."""
    if not (cells.dtype.is_integer() or cells.dtype.is_float()):
        return cells
    values = cells.to_numpy()
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.uint8)
    blank = np.isnan(values)
    if not ((codes == values) | blank).all():
        return cells
    return with_nulls(pl.Series(cells.name, codes), pl.Series(blank))


def spelled_alike(texts: pl.Series) -> pl.Series:
    """``4分``, ``４`` and ``4.0`` as ``4``. Other texts stay as they are."""
    numbers, _ = as_numbers(texts)
    # 1.10 follows 1.9, unless other cells show that numbers are padded with zeros.
    codes = _CODE if holds(texts, _PADDED) else f"{_CODE}|{_CLAUSE}"
    is_number = numbers.is_finite() & texts.str.contains(r"\d") & ~texts.str.contains(codes)
    return as_text(numbers + 0.0).zip_with(is_number.fill_null(False), texts)


def as_set(values: Sequence[Any]) -> str | None:
    """Several labels given at once are one answer: two raters agree if they chose the same set."""
    texts = {text.strip() for value in values if (text := text_of(value))}
    return " + ".join(sorted(texts)) or None


def clean(inputs: Sequence[Marks], reading: RaterReading) -> Labels:
    found = [distinct_cells(marks.label) for marks in inputs]
    typed = pl.concat([texts for texts, _ in found])
    starts = np.cumsum([0, *(len(texts) for texts, _ in found)])

    def spell(texts: pl.Series) -> pl.Series:
        return spelled_alike(texts.str.to_lowercase() if reading.ignore_case else texts)

    def option(given: Sequence[object]) -> pl.Series:
        texts = pl.Series(list(map(text_of, given)), dtype=pl.String)
        return spell(as_keys(texts)).drop_nulls() if given else texts

    def error(index: int, problem: str, remedy: str) -> InputError:
        source = int(np.searchsorted(starts, index, "right")) - 1
        first = np.argmax(found[source][1] == index - starts[source])
        return inputs[source].rows.error(problem, remedy, row=int(inputs[source].row[first]))

    order = option(reading.order)
    labels = spell(typed) if len(order) else _in_one_order(spell(typed))
    missing = [*option(reading.missing), *[ABSTAIN] * any(marks.abstains for marks in inputs)]
    placeholders = [label for label in _placeholders(labels) if label not in [*order, *missing]]
    labels = labels.replace([*missing, *placeholders], None)
    if clash := _case_clash(labels):
        raise error(clash[1], _differing(labels, clash), _SPELL_ALIKE)
    if order.n_unique() < len(order) or len(order) == 1:
        raise InputError("the order must list two or more labels, each once", "Separate by commas.")
    if len(order) and (stray := first_true(~labels.is_in(order.implode()))) is not None:
        remedy = f"{suggest(labels[stray], order)} If it means no rating, name it with --missing."
        raise error(stray, f"the label {labels[stray]!r} is not in the stated order", remedy)
    if not len(order):
        for marks, (texts, at), start in zip(inputs, found, starts.tolist(), strict=False):
            _check_numbers(marks, labels.slice(start, len(texts)), at)
    notes = [*_merged(typed, labels), *_left_blank(placeholders)]
    if reading.as_typed:
        spellings = _sole_spellings(typed, labels)
        labels, order = labels.replace(spellings), order.replace(spellings)
    kind = pl.Enum(order if len(order) else labels.drop_nulls().unique().sort())
    each = zip(found, starts.tolist(), strict=False)
    columns = [labels[start:].cast(kind).gather(at) for (_, at), start in each]
    return Labels(pl.concat(columns, rechunk=True), notes)


def _check_numbers(marks: Marks, labels: pl.Series, position: Ints) -> None:
    """Among numbers, a word that stands in one row alone is a slip or a heading, not a label."""
    is_word = labels.is_not_null() & labels.cast(pl.Float64, strict=False).is_null()
    if not is_word.any() or is_word.sum() == labels.count():
        return
    words = np.flatnonzero(is_word.to_numpy()[position])
    rare = 0 < len(words) < _MOST_SLIPS * len(position)
    if rare and len(np.unique(marks.row[words])) <= is_word.sum():
        raise marks.rows.error(
            f"{labels[int(position[words[0]])][:60]!r} stands among numbers",
            "Correct it, or name it with --missing. If it is a label, list all with --order.",
            row=int(marks.row[words[0]]),
        )


def clean_spans(inputs: Sequence[Marks], reading: RaterReading) -> Labels:
    spans = pl.concat([marks.label.cast(SPANS) for marks in inputs])
    if reading.ignore_case:
        lowered = pl.element().struct.with_fields(pl.field("label").str.to_lowercase())
        return Labels(spans.list.eval(lowered), [])
    types = flatten(spans)[0].struct.field("label").unique().sort()
    if clash := _case_clash(types):
        raise InputError(_differing(types, clash), _SPELL_ALIKE)
    return Labels(spans, [])


def _differing(labels: pl.Series, clash: tuple[int, int]) -> str:
    return f"the labels {labels[clash[0]]!r} and {labels[clash[1]]!r} differ only in case"


def _in_one_order(labels: pl.Series) -> pl.Series:
    """``a;b`` and ``b; a`` are one answer."""
    if not holds(labels, _SEPARATOR):
        return labels
    parts = pl.col("label").str.replace_all(_SEPARATOR, ";").str.split(";").list.sort()
    return labels.to_frame("label").select(pl.col("label").min().over(parts)).to_series()


def _placeholders(labels: pl.Series) -> list[str]:
    """A stroke through a cell is no rating. Nor is ``N/A`` among numbers; among words it is."""
    struck = labels.str.contains(_STROKE)
    numbers, bad = as_numbers(labels)
    if not (bad & ~struck).any() and holds(labels.filter(numbers.is_not_null()), r"\d"):
        struck = numbers.is_null()
    return labels.filter(struck).drop_nulls().unique().sort().to_list()


def _case_clash(labels: pl.Series) -> tuple[int, int] | None:
    spellings = labels.to_frame("label").with_row_index().drop_nulls().unique("label", keep="first")
    twins = spellings.group_by(folded=pl.col("label").str.to_lowercase()).agg(
        pl.col("index").sort_by("label", descending=True)
    )
    twins = twins.filter(pl.col("index").list.len() > 1).sort("folded")
    return (twins["index"][0][0], twins["index"][0][1]) if twins.height else None


def _spellings(typed: pl.Series, labels: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"label": labels, "typed": typed}).drop_nulls().unique()


def _sole_spellings(typed: pl.Series, labels: pl.Series) -> dict[str, str]:
    return dict(_spellings(typed, labels).filter(pl.col("label").is_unique()).rows())


def _merged(typed: pl.Series, labels: pl.Series) -> list[Note]:
    is_respelled = pl.col("label").is_duplicated() & (pl.col("typed") != pl.col("label"))
    changed = _spellings(typed, labels).filter(is_respelled)
    if changed.is_empty():
        return []
    shown = listing(f"{old} = {new}" for new, old in changed.sort("label", "typed").head(6).rows())
    return [Note("read as one label: {shown}", "按同一标签处理：{shown}", shown=shown)]


def _left_blank(placeholders: Sequence[str]) -> list[Note]:
    note = Note(
        "these were read as no rating: {shown}",
        "以下内容按未评分处理：{shown}",
        shown=listing(placeholders),
    )
    return [note] if placeholders else []
