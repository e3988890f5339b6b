"""Ordinal alpha. Its distances are differences of rank, so they move with the totals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, ranges, ratio
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.agree.disagreement import corrected
from textgauge.metrics.agree.votes import Groups, Votes, compact, tabulate

MOST_COINCIDENCES = 20_000_000


@dataclass(frozen=True)
class Coincidences(Statistic):
    """`pairs` of a `low` and a `high` value that met in one item, over its ratings less one.

    Where both values are the same, the count is that of the value's ratings.
    """

    def count(self, examples: Examples) -> Tally:
        votes = Votes.of(examples)
        values, step = np.unique(votes.labels["value"].to_numpy(), return_inverse=True)
        cells = tabulate(votes.item, step[votes.label], len(votes.sizes), len(values))
        items, index = Groups(cells.row), np.arange(len(cells.row))
        onward = np.repeat(items.starts + items.lengths, items.lengths) - index
        if onward.sum() > MOST_COINCIDENCES:
            raise InputError(
                f"ordinal alpha would weigh {onward.sum():,} pairs of values, "
                f"and the limit is {MOST_COINCIDENCES:,}",
                "Round the ratings, or use alpha(level=interval).",
            )
        low, high = np.repeat(index, onward), ranges(index, onward)
        item = cells.row[low]
        weight = cells.n[low] * np.where(low == high, 1, cells.n[high] / (votes.sizes[item] - 1))
        used, key = compact(cells.column[low] * len(values) + cells.column[high])
        lows, highs = np.divmod(used, max(len(values), 1))
        counts: dict[str, Count] = {"items": votes.sizes > 0, "pairs": Entries(key, item, weight)}
        keys = pl.DataFrame({"low": values[lows], "high": values[highs]})
        return Tally(len(votes.sizes), counts, keys)


class Ranks:
    """Each value's mid-rank among the ratings, and what alpha makes of them."""

    def __init__(self, totals: Totals) -> None:
        low, high = totals.keys["low"].to_numpy(), totals.keys["high"].to_numpy()
        self.own = low == high
        self.low: Ints = np.cumsum(self.own) - 1
        self.high: Ints = np.searchsorted(low[self.own], high)
        self.pairs = totals["pairs"]
        self.ratings = self.pairs[:, self.own]
        ranks = self.ratings.cumsum(1) - self.ratings / 2
        self.gaps = ranks[:, self.high] - ranks[:, self.low]
        self.size = self.ratings.sum(1)
        self.observed = 2 * (self.pairs * self.gaps**2).sum(1)
        # The sum of squares of mid-ranks about their mean is this over twelve.
        self.cubes = self.size**3 - (self.ratings**3).sum(1)
        self.expected = ratio(self.size * self.cubes, 6 * (self.size - 1), 0.0)

    def alpha(self) -> Floats:
        return corrected(self.observed, self.expected)

    def gradient(self) -> Mapping[str, Floats]:
        size, ratings, width = self.size[0], self.ratings[0], self.ratings.shape[1]
        pull = 4 * (self.pairs * self.gaps)[0]
        by_rank = np.bincount(self.high, pull, width) - np.bincount(self.low, pull, width)
        # One more rating lifts each higher value by a whole rank, and its own by half.
        observed = 2 * self.gaps[0] ** 2
        observed[self.own] = by_rank[::-1].cumsum()[::-1] - by_rank / 2
        growth = np.zeros_like(observed)
        growth[self.own] = ratio(3 * (size**2 - ratings**2), self.cubes)
        growth[self.own] -= ratio(1, size * (size - 1))
        return {"pairs": ratio(self.observed * growth - observed, self.expected)}
