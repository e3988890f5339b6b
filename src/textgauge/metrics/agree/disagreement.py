"""The statistic behind the coefficients, and their common form: 1 - observed / expected."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, ratio
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.scale import Scale
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.agree.votes import (
    Distance,
    Groups,
    Votes,
    coded,
    compact,
    distance_sums,
    require_labels,
)

COEFFICIENT = Scale(-1.0, 1.0, "logit")
"""On this scale the logit is Fisher's z, which keeps an interval honest near 1."""
NOTHING_SHARED = Note("no item has two ratings", "没有任何条目获得两个评分")
ONE_LABEL = Note(
    "every rating is the same, so agreement cannot be told from chance",
    "所有评分都相同，无法区分一致与偶然",
)
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Disagreement(Statistic):
    """Each item's `weight`, that times the mean distance between two of its ratings
    (`observed`), and the same weight shared out among its `labels`. `items` counts those
    with two ratings or more, and `panels` those with three or more."""

    distance: Distance = "none"
    by_rater: bool = False
    """Whether `labels` tells the raters apart."""
    per_rating: bool = False
    """Whether an item weighs as much as it has ratings, rather than one."""

    def count(self, examples: Examples) -> Tally:
        votes = Votes.of(examples)
        sizes, (item, label, n) = votes.sizes, votes.cells
        if self.distance == "none":
            apart = sizes * sizes - np.bincount(item, n * n, len(sizes))
        else:
            values = votes.labels["value"].to_numpy()[label]
            far = distance_sums(n, values, Groups(item), self.distance)
            apart = np.bincount(item, n * far, len(sizes))
        weight = (sizes if self.per_rating else sizes > 0).astype(np.float64)
        share = ratio(weight, sizes, 0.0)
        if self.by_rater:
            keys, labels = _labels_by_rater(votes, share)
        else:
            keys = votes.labels
            labels = Entries(label, item, n if self.per_rating else n * share[item])
        observed = ratio(apart * share, sizes - 1, 0.0)
        counts: dict[str, Count] = {
            "items": sizes > 0,
            "panels": sizes > 2,
            "weight": weight,
            "observed": observed,
            "labels": labels,
        }
        return Tally(len(sizes), counts, keys)


def _labels_by_rater(votes: Votes, share: Floats) -> tuple[pl.DataFrame, Entries]:
    names, rater = coded(votes.ratings.struct.field("rater"))
    rater = np.argsort(names.arg_sort().to_numpy())[rater]
    used, key = compact(rater * votes.labels.height + votes.label)
    rater, label = np.divmod(used, max(votes.labels.height, 1))
    keys = votes.labels[label].insert_column(0, names.sort().gather(rater).alias("rater"))
    item = np.repeat(np.arange(len(share)), votes.sizes)
    return keys, Entries(key, item, share[item])


@dataclass(frozen=True, kw_only=True)
class LabelMetric(Metric):
    """Any measure of how far apart the labels of each item are."""

    @property
    def scale(self) -> Scale:
        return COEFFICIENT

    @property
    def distance(self) -> Distance:
        return "none"

    @property
    def statistic(self) -> Statistic:
        return Disagreement(self.distance)

    def settle(self, examples: Examples) -> Self:
        require_labels(examples, str(self), on_a_scale=self.distance != "none")
        return self

    def support(self, totals: Totals) -> Floats:
        return totals["items"]

    def why_undefined(self, totals: Totals) -> Note:
        return ONE_LABEL if totals["items"].any() else NOTHING_SHARED


@dataclass(frozen=True, kw_only=True)
class Coefficient(LabelMetric):
    """One minus the observed disagreement over the disagreement that chance would give."""

    @abstractmethod
    def partners(self, totals: Totals) -> tuple[Floats, Floats]:
        """For each key: the summed distance to the ratings that chance pairs it with, and
        how many those are."""

    def reduce(self, totals: Totals) -> Floats:
        far, many = self.partners(totals)
        expected = ratio((totals["labels"] * far).sum(1), (totals["labels"] * many).sum(1), 0.0)
        expected[expected <= _ROUNDING * self._widest(totals)] = 0.0
        return corrected(ratio(totals["observed"], totals["weight"]), expected)

    def gradient(self, totals: Totals) -> Mapping[str, Floats] | None:
        far, many = self.partners(totals)
        apart, pairs = (totals["labels"] * far).sum(), (totals["labels"] * many).sum()
        slope = ratio(pairs, apart * totals["weight"])
        missed = totals["observed"] * slope
        return {
            "observed": -slope,
            "weight": ratio(missed, totals["weight"]),
            "labels": 2 * missed * (ratio(far, apart) - ratio(many, pairs)),
        }

    def _widest(self, totals: Totals) -> float:
        if self.distance == "none" or totals.keys.is_empty():
            return 1.0
        span = float(np.ptp(totals.keys["value"].to_numpy()))
        return span if self.distance == "linear" else span * span


def corrected(observed: Floats, expected: Floats) -> Floats:
    return np.clip(1 - ratio(observed, expected), *COEFFICIENT.limits)


def distances_to_all(counts: Floats, keys: pl.DataFrame, distance: Distance) -> Floats:
    """For each of the distinct labels in `keys`, its summed distance to all the ratings."""
    everything = Groups(np.zeros(keys.height, np.int64))
    return distance_sums(counts, keys["value"].to_numpy(), everything, distance)
