"""Metrics that are the plain mean of a number per example."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textgauge.core.arrays import Floats, Numbers, ratio
from textgauge.core.examples import Examples
from textgauge.core.metric import CountingMetric, Metric, Trials
from textgauge.core.tally import Tally, Totals


@dataclass(frozen=True, kw_only=True)
class Mean(Metric):
    """The mean of one count of a shared statistic, which also counts ``examples``."""

    binary: ClassVar[bool] = False
    """True if each example scores 0 or 1."""

    @property
    @abstractmethod
    def column(self) -> str:
        """The count to average."""

    def reduce(self, totals: Totals) -> Floats:
        return ratio(totals[self.column], totals["examples"])

    def trials(self, totals: Totals) -> Trials | None:
        return Trials(totals[self.column], totals["examples"]) if self.binary else None


@dataclass(frozen=True, kw_only=True)
class MeanOfValues(CountingMetric):
    """The mean of `values`, leaving out NaN. If all are 0 or 1, it is a proportion."""

    @abstractmethod
    def values(self, examples: Examples) -> Numbers:
        """A number per example."""

    def count(self, examples: Examples) -> Tally:
        values = np.asarray(self.values(examples), dtype=np.float64)
        scored = ~np.isnan(values)
        values = np.where(scored, values, 0.0)
        counts = {"sum": values, "scored": scored, "graded": (values != 0) & (values != 1)}
        return Tally(len(values), counts)

    def reduce(self, totals: Totals) -> Floats:
        return ratio(totals["sum"], totals["scored"])

    def trials(self, totals: Totals) -> Trials | None:
        low, high = self.scale.limits
        is_share = not totals.whole["graded"].any() and (low, high) in {(0, 1), (-np.inf, np.inf)}
        return Trials(totals["sum"], totals["scored"]) if is_share else None

    def support(self, totals: Totals) -> Floats:
        return totals["scored"]
