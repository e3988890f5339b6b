"""An agreement task's ratings as flat arrays, and the distances between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, Numbers, factorize
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.text.lists import flatten

Distance = Literal["none", "linear", "quadratic"]

# Counting into a full table beats sorting until the table is this much larger than the data.
_MOST_CELLS_PER_ENTRY = 4


class Cells(NamedTuple):
    """An `item` got a `label` `n` times. Sorted by item and then by label."""

    item: Ints
    label: Ints
    n: Numbers


@dataclass(frozen=True, eq=False)
class Votes:
    """The ratings of the items that have at least two. A lone rating agrees with nothing."""

    sizes: Ints
    """Each item's number of ratings, or zero."""
    label: Ints
    labels: pl.DataFrame
    """Each `label` with its `value` on the scale, if it has one; sorted by value, then label."""
    ratings: pl.Series

    @staticmethod
    def of(examples: Examples) -> "Votes":
        if examples not in _flattened:
            ratings, sizes = shared_ratings(examples)
            names, label = coded(ratings.struct.field("label"))
            labels = _scale_of(names, "order" in examples.settings).with_row_index("code")
            labels = labels.sort("value", "label")
            if not labels["code"].is_sorted():
                label = np.argsort(labels["code"].to_numpy())[label]
            _flattened[examples] = Votes(sizes, label, labels.drop("code"), ratings)
        return _flattened[examples]

    @cached_property
    def cells(self) -> Cells:
        width = max(self.labels.height, 1)
        # Fresh memory costs more than the arithmetic, so the numbers stay as narrow as they can.
        end = len(self.sizes) * width
        kind = np.dtype(np.uint32 if end < 2**32 else np.int64)
        cell = np.arange(0, end, width, dtype=kind).repeat(self.sizes)
        np.add(cell, self.label, out=cell, casting="unsafe")
        cell.sort()
        n, filled = (part.to_numpy() for part in pl.Series(cell).rle().struct.unnest())
        item = filled // width
        return Cells(item, filled - item * width, n.astype(np.float64))


# Settling and each statistic all start from the same arrays.
_flattened: WeakKeyDictionary[Examples, Votes] = WeakKeyDictionary()


def shared_ratings(examples: Examples) -> tuple[pl.Series, Ints]:
    """The ratings of the items that have at least two, and how many of them each item has."""
    ratings, sizes = flatten(examples.prediction)
    if 1 not in sizes:
        return ratings, sizes
    return ratings.filter(np.repeat(sizes > 1, sizes)), np.where(sizes > 1, sizes, 0)


def compact(codes: Ints) -> tuple[Ints, Ints]:
    """The codes that occur, in order, and each entry's position among them."""
    if codes.max(initial=0) > _MOST_CELLS_PER_ENTRY * len(codes):
        return np.unique(codes, return_inverse=True)
    occurs = np.bincount(codes) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[codes]


def coded(column: pl.Series) -> tuple[pl.Series, Ints]:
    """A column's distinct texts, and each entry's position among them."""
    if isinstance(column.dtype, pl.Enum):
        return column.dtype.categories, column.to_physical().to_numpy()
    names, (codes,) = factorize(column)
    return names, codes


def _scale_of(names: pl.Series, ordered: bool) -> pl.DataFrame:
    """A number stands for itself. Words stand one step apart if their order was stated."""
    values = names.cast(pl.Float64, strict=False)
    values = values.set(~values.is_finite().fill_null(True), None)
    if ordered and values.has_nulls():
        values = pl.Series(np.arange(1.0, len(names) + 1))
    return pl.DataFrame({"value": values, "label": names})


def has_spans(examples: Examples) -> bool:
    ratings = cast(pl.Struct, cast(pl.List, examples.prediction.dtype).inner)
    return ratings.to_schema()["label"].is_nested()


def require_labels(examples: Examples, metric: str, *, on_a_scale: bool = False) -> None:
    """Refuse spans, and words where `metric` needs to know how far apart two labels are."""
    if has_spans(examples):
        raise InputError(f"{metric} compares labels, and these ratings are spans", "Use span_f1.")
    words = Votes.of(examples).labels.filter(pl.col("value").is_null())
    if on_a_scale and words.height:
        raise InputError(
            f"{metric} needs a scale, and these labels are not numbers: {listing(words['label'])}",
            "State their order from low to high, as in --order bad,fair,good, "
            "or name those that mean no rating with --missing.",
        )


class Groups:
    """Runs of neighbouring columns, such as the labels of one item or of one rater."""

    def __init__(self, group: Ints) -> None:
        self.starts = np.flatnonzero(np.diff(group, prepend=-1))
        self.lengths = np.diff(self.starts, append=len(group))

    def sum(self, counts: Floats) -> Floats:
        return np.add.reduceat(counts, self.starts, axis=-1)

    def spread(self, sums: Floats) -> Floats:
        """Each group's number, repeated for each of its columns."""
        return np.repeat(sums, self.lengths, axis=-1)

    def total(self, counts: Floats) -> Floats:
        return self.spread(self.sum(counts))

    def running(self, counts: Floats) -> Floats:
        """Cumulative sums that start again in each group."""
        sums = np.cumsum(counts, axis=-1)
        return sums - self.spread((sums - counts)[..., self.starts])


def distance_sums(counts: Floats, values: Floats, groups: Groups, distance: Distance) -> Floats:
    """For each column, the summed distance from its label to all the ratings of its group.

    Within a group the labels are distinct and rise in value. No table of pairs is ever made.
    """
    size = groups.total(counts)
    if distance == "none":
        return size - counts
    # Measured from each group's lowest value, large numbers do not cancel.
    values = values - groups.spread(values[groups.starts])
    weighted = counts * values
    mass = groups.total(weighted)
    if distance == "quadratic":
        return (size * values - 2 * mass) * values + groups.total(weighted * values)
    return values * (2 * groups.running(counts) - size) + mass - 2 * groups.running(weighted)
