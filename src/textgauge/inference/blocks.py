"""Independent units, gathered into at most a thousand blocks.

Inference then costs the same for a million examples as for a thousand, and shards merge by
adding blocks of the same number.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textgauge.core.arrays import Ints, Numbers
from textgauge.core.tally import Tally, stack

Hashes = NDArray[np.uint64]

MOST_BLOCKS = 1000
_MOST_UNITS_KEPT = 2**16


def scramble(numbers: Ints) -> Hashes:
    """SplitMix64. Dealing rows out in turn would let a sorted file hide its variance."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def bucket(hashes: Hashes, count: int) -> Ints:
    """Each hash as a number under `count`."""
    return (((hashes >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)).view(np.int64)


def renumber(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct values of some small numbers, and each number's position among them."""
    present = np.bincount(numbers) > 0
    return np.flatnonzero(present), numbers if present.all() else (np.cumsum(present) - 1)[numbers]


@dataclass(frozen=True)
class Units:
    """How many independent units some examples come from."""

    count: int
    smallest: Hashes | None = None
    """For clustered examples, the units' smallest hashes: a unit in two shards counts once."""

    @classmethod
    def merge(cls, parts: Sequence["Units"]) -> "Units":
        kept = [part.smallest for part in parts if part.smallest is not None]
        if not kept:
            return cls(sum(part.count for part in parts))
        smallest = np.unique(np.concatenate(kept))[:_MOST_UNITS_KEPT]
        if len(smallest) < _MOST_UNITS_KEPT:
            return cls(len(smallest), smallest)
        # Hashes are uniform, so how far the kept ones reach gives the count within about 1%.
        return cls(round((len(smallest) - 1) * 2.0**64 / float(smallest[-1])), smallest)


@dataclass(frozen=True, eq=False)
class Placement:
    """Each example's unit, as a hash, and that unit's block."""

    unit: Hashes
    block: Ints
    clustered: bool

    @classmethod
    def of(
        cls, identity: pl.Series | range, *, clustered: bool, blocks: int | None = None
    ) -> "Placement":
        """Place examples by their units' names or, lacking any, by their positions.

        Shards that are to merge give the same `blocks`. Without it, a few units get a block each.
        """
        if isinstance(identity, range):
            unit = scramble(np.arange(identity.start, identity.stop))
        else:
            unit = identity.cast(pl.String).hash().to_numpy()
        return cls._of_hashes(unit, clustered, blocks, MOST_BLOCKS)

    @classmethod
    def _of_hashes(
        cls, unit: Hashes, clustered: bool, blocks: int | None, most: int
    ) -> "Placement":
        if blocks is None and (pl.Series(unit).n_unique() if clustered else len(unit)) <= most:
            return cls(unit, np.unique(unit, return_inverse=True)[1], clustered)
        return cls(unit, bucket(unit, blocks or most), clustered)

    def take(self, rows: Ints) -> "Placement":
        return Placement(self.unit[rows], self.block[rows], self.clustered)

    def afresh(self, most: int) -> "Placement":
        """These units alone in at most `most` blocks, so one each if they are that few."""
        return self._of_hashes(self.unit, self.clustered, None, most)

    @cached_property
    def units(self) -> Units:
        if not self.clustered:
            return Units(len(self.unit))
        distinct = pl.Series(self.unit).unique().sort()
        return Units(len(distinct), distinct.head(_MOST_UNITS_KEPT).to_numpy().copy())

    @cached_property
    def _filled(self) -> tuple[Ints, Ints]:
        return renumber(self.block)

    def gather(self, tally: Tally) -> "Blocks":
        """Add up a tally of these examples by block."""
        numbers, position = self._filled
        grouped = tally.regroup(position, len(numbers))
        sizes = np.bincount(position) if self.clustered else None
        return Blocks(grouped, numbers, tally.size, self.units, (tally, self), sizes)


@dataclass(frozen=True, eq=False)
class Blocks:
    """A tally with a row per block that is not empty."""

    tally: Tally
    numbers: Ints
    """Each row's block number, ascending."""
    examples: int
    units: Units
    origin: tuple[Tally, Placement] | None = None
    """The examples' own rows, while they are at hand. They make a paired test exact."""
    sizes: Numbers | None = None
    """Each block's number of examples, if they are clustered."""

    def __len__(self) -> int:
        return self.tally.size

    @property
    def clustered(self) -> bool:
        return self.units.count < self.examples

    @property
    def worth(self) -> float:
        """As how many equal blocks these count. A few huge units outweigh many small ones."""
        sizes = self.sizes
        return len(self) if sizes is None else float(sizes.sum() ** 2 / (sizes**2).sum())

    def fold(self, count: int) -> "Blocks":
        """The same units in at most `count` blocks."""
        return self._renumbered(bucket(scramble(self.numbers), count))

    def as_units(self) -> Placement:
        """Each block as a unit of its own."""
        return Placement(scramble(self.numbers), self.numbers, clustered=False)

    @classmethod
    def merge(cls, parts: Sequence["Blocks"]) -> "Blocks":
        """Shards of one statistic, placed with the same number of blocks, as one."""
        sizes = [part.sizes for part in parts if part.sizes is not None]
        stacked = cls(
            replace(stack([part.tally for part in parts]), whole=None),
            np.concatenate([part.numbers for part in parts]),
            sum(part.examples for part in parts),
            Units.merge([part.units for part in parts]),
            sizes=np.concatenate(sizes) if sizes else None,
        )
        return stacked._renumbered(stacked.numbers)

    def _renumbered(self, wanted: Ints) -> "Blocks":
        """Rows that are given the same number add up."""
        numbers, position = renumber(wanted)
        sizes = None if self.sizes is None else np.bincount(position, self.sizes)
        tally = self.tally.regroup(position, len(numbers))
        return replace(self, tally=tally, numbers=numbers, sizes=sizes)
