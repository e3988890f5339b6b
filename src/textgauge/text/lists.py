"""A column of lists as one flat column, and back."""

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints, offsets_of


def flatten(lists: pl.Series) -> tuple[pl.Series, Ints]:
    """The items of all lists, and how many each list holds. A null holds none."""
    return lists.explode(empty_as_null=False, keep_nulls=False), lengths_of(lists)


def lengths_of(lists: pl.Series) -> Ints:
    """How many items each list holds. A null holds none."""
    lengths = lists.list.len()
    return (lengths.fill_null(0) if lengths.has_nulls() else lengths).to_numpy().astype(np.int64)


def nest(items: pl.Series, lengths: Ints) -> pl.Series:
    """The items, in order, as lists of these lengths."""
    if len(lengths) < 2:
        return items.implode()[: len(lengths)]
    rows = pl.Series(np.repeat(np.arange(len(lengths)), lengths)).set_sorted()
    frame = pl.DataFrame({"row": rows, "item": items})
    filled = frame.group_by("row", maintain_order=True).agg("item")["item"]
    if len(filled) == len(lengths):
        return filled
    with_empty = pl.concat([items.clear().implode(), filled])
    return with_empty.gather(np.cumsum(lengths > 0) * (lengths > 0))


def place_of(item: int, lengths: Ints) -> tuple[int, int]:
    """Which list holds this item of the flat column, and where in it."""
    offsets = offsets_of(lengths)
    row = int(np.searchsorted(offsets, item, "right")) - 1
    return row, item - int(offsets[row])


def with_nulls(lists: pl.Series, missing: pl.Series) -> pl.Series:
    return lists.zip_with(~missing, lists.clear(1)) if missing.any() else lists
