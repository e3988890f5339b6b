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
from textgauge.metrics.agree.votes import Votes, compact

MOST_COINCIDENCES = 20_000_000


@dataclass(frozen=True)
class Coincidences(Statistic):
    """`pairs` of a `low` and a `high` value that met in one item, over its ratings less one.

    A value's `ratings` stand under the key that pairs it with itself.
    """

    def count(self, examples: Examples) -> Tally:
        votes = Votes.of(examples)
        values, step = np.unique(votes.labels["value"].to_numpy(), return_inverse=True)
        item, label, n = votes.cells
        index = np.arange(len(item))
        onward = np.bincount(item).cumsum()[item] - index - 1
        if onward.sum() > MOST_COINCIDENCES:
            raise InputError(
                f"ordinal alpha would weigh {onward.sum():,} pairs of values, "
                f"and the limit is {MOST_COINCIDENCES:,}",
                "Round the ratings, or use alpha(level=interval).",
            )
        low, high = np.repeat(index, onward), ranges(index + 1, onward)
        width, met = len(values), item[low]
        own = step * (width + 1)
        used, key = compact(np.concatenate([own, step[label[low]] * width + step[label[high]]]))
        counts: dict[str, Count] = {
            "items": votes.sizes > 0,
            "ratings": Entries(key[label], item, n),
            "pairs": Entries(key[len(own) :], met, n[low] * n[high] / (votes.sizes[met] - 1)),
        }
        lows, highs = np.divmod(used, max(width, 1))
        keys = pl.DataFrame({"low": values[lows], "high": values[highs]})
        return Tally(len(votes.sizes), counts, keys)


class Ranks:
    """Each value's mid-rank among the ratings, and what alpha makes of them."""

    def __init__(self, totals: Totals) -> None:
        low, high = totals.keys["low"].to_numpy(), totals.keys["high"].to_numpy()
        self.own = low == high
        self.low: Ints = np.cumsum(self.own) - 1
        self.high: Ints = np.searchsorted(low[self.own], high)
        self.pairs, self.ratings = totals["pairs"], totals["ratings"][:, self.own]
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
        observed = by_rank[::-1].cumsum()[::-1] - by_rank / 2
        growth = ratio(3 * (size**2 - ratings**2), self.cubes) - ratio(1, size * (size - 1))
        return {
            "pairs": ratio(-2 * self.gaps[0] ** 2, self.expected),
            "ratings": ratio(self.observed * growth - observed, self.expected)[self.low],
        }
