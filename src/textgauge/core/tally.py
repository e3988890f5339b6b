"""Tables of additive counts, and their sums.

A `Tally` has a row per example, or per block of examples. Each named count is either a plain
array with one entry per row, or sparse `Entries` with one column per key (a label, a score).
Tallies merge by key, so shards that saw different labels still add up.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, Numbers, offsets_of, ranges


@dataclass(frozen=True, eq=False)
class Entries:
    """A sparse count: entry i adds ``weight[i]`` to column ``key[i]`` of row ``row[i]``.

    With no `row`, entry i belongs to row i. With no `weight`, each entry adds one.
    """

    key: Ints
    row: Ints | None = None
    weight: Numbers | None = None

    @property
    def rows(self) -> Ints:
        return np.arange(len(self.key)) if self.row is None else self.row

    @property
    def weights(self) -> Numbers:
        return np.ones(len(self.key)) if self.weight is None else self.weight

    def dense(self, size: int, width: int) -> Floats:
        cells = self.key if size == 1 else self.rows.astype(np.int64) * width + self.key
        sums = np.bincount(cells, self.weight, minlength=size * width)
        return sums.astype(np.float64, copy=False).reshape(size, width)

    def take(self, rows: Ints) -> "Entries":
        if self.row is None:
            chosen, row = rows, None
        else:
            order, sorted_rows = self._by_row
            starts = np.searchsorted(sorted_rows, rows, "left")
            lengths = np.searchsorted(sorted_rows, rows, "right") - starts
            chosen = order[ranges(starts, lengths)]
            row = np.repeat(np.arange(len(rows)), lengths)
        return Entries(self.key[chosen], row, None if self.weight is None else self.weight[chosen])

    def regroup(self, group: Ints, size: int, width: int) -> "Entries":
        moved = Entries(self.key, group if self.row is None else group[self.row], self.weight)
        if size * width > len(self.key):
            return moved
        sums = moved.dense(size, width)
        row, key = np.nonzero(sums)
        return Entries(key, row, sums[row, key])

    @cached_property
    def _by_row(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.rows, kind="stable")
        return order, self.rows[order].astype(np.int64)


Count = Numbers | Entries


class Totals:
    """Sums of a tally's counts under several weightings at once: what a metric reduces.

    ``totals[name]`` has one row per weighting; a keyed count has one column per row of `keys`.
    A count is summed when it is first read, so those that no metric reads cost nothing.
    """

    def __init__(
        self, source: "Tally", sums: Callable[[str], Floats], read: dict[str, Floats] | None = None
    ) -> None:
        self._source = source
        self._sums = sums
        self.read = {} if read is None else read

    def __getitem__(self, name: str) -> Floats:
        if name not in self.read:
            self.read[name] = self._sums(name)
        return self.read[name]

    def __contains__(self, name: str) -> bool:
        return name in self._source.counts

    @property
    def keys(self) -> pl.DataFrame:
        return self._source.keys

    @property
    def whole(self) -> "Totals":
        """The whole test set's sums, for what must not vary by slice, such as the label set."""
        return (self._source.whole or self._source).total

    def derive(self, sums: Callable[[str], Floats]) -> "Totals":
        """Other sums over the same keys."""
        return Totals(self._source, sums)


@dataclass(frozen=True, eq=False)
class Tally:
    """Named counts for `size` rows. The rows of `keys` are distinct and sorted by its columns."""

    size: int
    counts: Mapping[str, Count]
    keys: pl.DataFrame = field(default_factory=pl.DataFrame)
    whole: "Tally | None" = None
    _summed: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def width(self) -> int:
        """How many numbers one row holds when written out in full."""
        return sum(
            self.keys.height if isinstance(count, Entries) else prod(count.shape[1:])
            for count in self.counts.values()
        )

    @property
    def total(self) -> Totals:
        """All rows summed, as one weighting."""

        def sums(name: str) -> Floats:
            count = self.counts[name]
            if isinstance(count, Entries):
                return count.dense(1, self.keys.height)
            return np.asarray(count.sum(axis=0, keepdims=True, dtype=np.float64))

        return Totals(self, sums, self._summed)

    def rows(self) -> Totals:
        """Each row on its own, written out in full."""

        def sums(name: str) -> Floats:
            count = self.counts[name]
            if isinstance(count, Entries):
                return count.dense(self.size, self.keys.height)
            return count.astype(np.float64, copy=False)

        return Totals(self, sums)

    def take(self, rows: Ints) -> "Tally":
        """A slice that remembers the whole. A row given twice counts twice."""
        counts = {
            name: count.take(rows) if isinstance(count, Entries) else count[rows]
            for name, count in self.counts.items()
        }
        return Tally(len(rows), counts, self.keys, self.whole or self)

    def only(self, names: Iterable[str]) -> "Tally":
        """Some of the counts."""
        counts = {name: self.counts[name] for name in names}
        return Tally(self.size, counts, self.keys, self.whole or self)

    def regroup(self, group: Ints, size: int) -> "Tally":
        """The rows added up into `size` groups: row i goes to ``group[i]``."""
        counts = {
            name: count.regroup(group, size, self.keys.height)
            if isinstance(count, Entries)
            else _sum_by_group(count, group, size)
            for name, count in self.counts.items()
        }
        return Tally(size, counts, self.keys, self.whole)

    def project(self, coefficients: Mapping[str, Floats]) -> Floats:
        """For each row, the sum of its counts times their coefficients."""
        projection = np.zeros(self.size)
        for name, factors in coefficients.items():
            count, flat = self.counts[name], np.ravel(factors)
            if isinstance(count, Entries):
                terms = flat[count.key] if count.weight is None else flat[count.key] * count.weight
                projection += np.bincount(count.rows, terms, minlength=self.size)
            else:
                projection += count.reshape(self.size, -1) @ flat
        return projection

    def within(self, whole: "Tally") -> "Tally":
        """This tally as a slice of `whole`, which was counted apart."""
        part, whole = share_keys([self, whole])
        return replace(part, whole=whole)


def share_keys(tallies: Sequence[Tally]) -> list[Tally]:
    """The same tallies over the union of their keys, so that their columns line up."""
    first = tallies[0].keys
    if all(tally.keys is first or tally.keys.equals(first) for tally in tallies):
        return list(tallies)
    union = pl.concat([tally.keys for tally in tallies]).unique().sort(first.columns)
    positions = union.with_row_index("_position")

    def rekey(tally: Tally) -> Tally:
        found = tally.keys.join(
            positions, on=first.columns, how="left", nulls_equal=True, maintain_order="left"
        )
        position = found["_position"].to_numpy().astype(np.int64)
        counts = {
            name: replace(count, key=position[count.key]) if isinstance(count, Entries) else count
            for name, count in tally.counts.items()
        }
        return Tally(tally.size, counts, union, tally.whole and rekey(tally.whole))

    return [rekey(tally) for tally in tallies]


def stack(tallies: Sequence[Tally]) -> Tally:
    """The rows of several tallies of one statistic, one under the other."""
    if len(tallies) == 1:
        return tallies[0]
    tallies = share_keys(tallies)
    starts = offsets_of([tally.size for tally in tallies])
    counts = {
        name: _stack_count([tally.counts[name] for tally in tallies], starts)
        for name in tallies[0].counts
    }
    return Tally(int(starts[-1]), counts, tallies[0].keys)


def _stack_count(parts: Sequence[Count], starts: Ints) -> Count:
    sparse = [part for part in parts if isinstance(part, Entries)]
    if not sparse:
        return np.concatenate([part for part in parts if not isinstance(part, Entries)])
    return Entries(
        np.concatenate([part.key for part in sparse]),
        np.concatenate([part.rows + start for part, start in zip(sparse, starts, strict=False)]),
        np.concatenate([part.weights for part in sparse]),
    )


def _sum_by_group(count: Numbers, group: Ints, size: int) -> Floats:
    if count.ndim == 1:
        return np.bincount(group, count, minlength=size).astype(np.float64, copy=False)
    columns = count.reshape(len(count), prod(count.shape[1:])).T
    sums = np.stack([np.bincount(group, column, minlength=size) for column in columns], axis=1)
    return sums.astype(np.float64, copy=False).reshape(size, *count.shape[1:])
