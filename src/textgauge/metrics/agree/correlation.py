"""How well one number per example, the `prediction`, tracks another, the `reference`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, ratio
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.scale import Scale
from textgauge.core.tally import Entries, Tally, Totals
from textgauge.metrics.agree.disagreement import COEFFICIENT
from textgauge.metrics.agree.votes import Groups, compact

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Points(Statistic):
    """How often each pair of numbers `x` and `y` occurs. An example that lacks one is left out."""

    def count(self, examples: Examples) -> Tally:
        x, y = examples.prediction.to_numpy(), examples.reference.to_numpy()
        rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        (xs, column), (ys, row) = (np.unique(z[rows], return_inverse=True) for z in (x, y))
        used, key = compact(column * len(ys) + row)
        column, row = np.divmod(used, max(len(ys), 1))
        keys = pl.DataFrame({"x": xs[column], "y": ys[row]})
        return Tally(len(examples), {"points": Entries(key, rows)}, keys)


@dataclass(frozen=True, kw_only=True)
class Correlation(Metric):
    exchangeable: ClassVar[bool] = False

    @property
    def scale(self) -> Scale:
        return COEFFICIENT

    @property
    def statistic(self) -> Statistic:
        return Points()

    def why_undefined(self, totals: Totals) -> Note:
        return Note("one of the two scores never varies", "两组分数中有一组没有变化")


@dataclass(frozen=True, kw_only=True)
class Pearson(Correlation):
    def reduce(self, totals: Totals) -> Floats:
        return _pearson(totals["points"], *(axis.to_numpy() for axis in totals.keys))


@dataclass(frozen=True, kw_only=True)
class Spearman(Correlation):
    def reduce(self, totals: Totals) -> Floats:
        points = totals["points"]
        return _pearson(points, *(_Axis(axis).balance(points) for axis in totals.keys))


@dataclass(frozen=True, kw_only=True)
class Kendall(Correlation):
    """Tau-b. Its cost grows with the distinct values of the reference, which ratings keep few."""

    def reduce(self, totals: Totals) -> Floats:
        points = totals["points"]
        x, y = map(_Axis, totals.keys)
        net = np.zeros(len(points))
        for level in range(1, len(y.ties.starts)):
            here = y.level == level
            net += 2 * (points * x.balance(points * (y.level < level)))[:, here].sum(1)
        pairs = points.sum(1) ** 2
        untied_x, untied_y = (pairs - (axis.counts(points) ** 2).sum(1) for axis in (x, y))
        return np.clip(ratio(net, np.sqrt(untied_x * untied_y)), -1.0, 1.0)


class _Axis:
    """The keys, grouped by one of their two numbers."""

    def __init__(self, values: pl.Series) -> None:
        self.level: Ints = np.unique(values.to_numpy(), return_inverse=True)[1]
        self.order = np.argsort(self.level)
        self.ties = Groups(self.level[self.order])

    def counts(self, points: Floats) -> Floats:
        return self.ties.sum(points[:, self.order])

    def balance(self, points: Floats) -> Floats:
        """For each key, the points below it less those above: twice its centred mid-rank."""
        counts = self.counts(points)
        balance: Floats = 2 * counts.cumsum(1) - counts - counts.sum(1, keepdims=True)
        return balance[:, self.level]


def _pearson(weights: Floats, x: Floats, y: Floats) -> Floats:
    weights = ratio(weights, weights.sum(1, keepdims=True))

    def standardized(values: Floats) -> Floats:
        centred = values - (weights * values).sum(1, keepdims=True)
        deviation = np.sqrt((weights * centred**2).sum(1, keepdims=True))
        return ratio(centred, deviation * (deviation > _ROUNDING * np.abs(values).max(initial=0)))

    correlation = (weights * standardized(x) * standardized(y)).sum(1)
    return np.clip(correlation, -1.0, 1.0) if weights.size else np.full(len(weights), np.nan)


CORRELATIONS = (Pearson(name="pearson"), Spearman(name="spearman"), Kendall(name="kendall"))
