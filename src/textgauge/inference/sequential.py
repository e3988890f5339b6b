"""Inference that stays valid however often it is looked at.

Both tools bet on paired differences from -1 to 1. Staking a share of one's wealth on each
difference multiplies it by ``1 + stake * difference``, which cannot be expected to grow while the
true mean is at most zero. A lower bound on that product needs only four sums, so evidence adds up
over batches and machines. The guarantees are exact for a bounded mean over independent units,
and approximate for any other metric, which is linearised.
"""

from collections.abc import Sequence
from math import inf, isnan, log
from typing import NamedTuple

import numpy as np

from textgauge.core.arrays import Floats
from textgauge.core.metric import Metric
from textgauge.inference.blocks import Blocks
from textgauge.inference.replicates import deviations, replicate

# The best stake depends on the size of the change, which is unknown, so wealth is spread over many.
_STAKES = np.array([0.8, *0.5 ** np.arange(1, 14)])
_SHARES = 1 / np.maximum(np.arange(len(_STAKES)), 1) ** 1.5
_LOG_SHARES = np.log(_SHARES / _SHARES.sum())
# For x from -1 to 1, log(1 + stake * x) is at least stake * x less these multiples of x squared.
_ON_GAINS = _STAKES**2 / 2
_ON_LOSSES = -np.log1p(-_STAKES) - _STAKES


class Evidence(NamedTuple):
    """Sums over paired differences, where a gain is above zero."""

    n: float = 0.0
    total: float = 0.0
    squared_gains: float = 0.0
    squared_losses: float = 0.0

    @classmethod
    def of(cls, differences: Floats) -> "Evidence":
        """NaN is a pair with no difference to give."""
        known = differences[~np.isnan(differences)]
        gains, losses = known[known > 0], known[known < 0]
        return cls(len(known), float(known.sum()), float(gains @ gains), float(losses @ losses))

    @property
    def mean(self) -> float:
        return self.total / self.n

    def plus(self, other: "Evidence") -> "Evidence":
        return Evidence(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def since(self, earlier: "Evidence") -> "Evidence":
        """What was added. Linearised sums of squares can shrink, so they are given a floor."""
        n, total, gains, losses = (now - then for now, then in zip(self, earlier, strict=True))
        least = total**2 / max(n, 1)
        return Evidence(n, total, max(gains, least * (total > 0)), max(losses, least * (total < 0)))

    def mirrored(self) -> "Evidence":
        return Evidence(self.n, -self.total, self.squared_losses, self.squared_gains)

    def log_growth(self, mean: float = 0.0) -> Floats:
        """For each stake, the log of the wealth won against a true mean of at most `mean`."""
        cost = _ON_GAINS * self.squared_gains + _ON_LOSSES * self.squared_losses
        growth: Floats = _STAKES * (self.total - self.n * mean) - cost
        return growth

    def lower_bound(self, alpha: float) -> float:
        """A confidence sequence: with chance 1 - alpha, the true mean is never below it."""
        if not self.n:
            return -inf
        return float(np.max((self.log_growth() + _LOG_SHARES + log(alpha)) / (_STAKES * self.n)))


def unit_gain(metric: Metric) -> float:
    """The change in the metric that counts as a difference of +1: its whole scale, if bounded."""
    span = metric.scale.high - metric.scale.low if metric.scale.bounded else 1.0
    return span if metric.higher_is_better else -span


def evidence_in(metric: Metric, baseline: Blocks, candidate: Blocks, direct: Evidence) -> Evidence:
    """`direct`, the sums over the examples' own scores, if the metric is the mean of those.

    Otherwise, sums with the metric's difference as their mean and its jackknife as their spread.
    """
    before, after = (float(metric.reduce(b.tally.total)[0]) for b in (baseline, candidate))
    mean, n = (after - before) / unit_gain(metric), baseline.examples
    if isnan(mean):
        return Evidence()
    if direct.n and abs(direct.mean - mean) < 1e-9:
        return direct
    variance = mean**2
    if len(baseline) > 1:
        old, new = replicate(metric, baseline, candidate)
        moves = (new.left_out() - old.left_out()).ravel() / unit_gain(metric)
        if np.isfinite(moves).all():
            variance = float(np.sum(deviations(moves) ** 2))
    squares = n * (n - 1) * variance + n * mean**2
    return Evidence(n, n * mean, squares / 2, squares / 2)


class Detector(NamedTuple):
    """A Shiryaev-Roberts e-detector of a mean that has risen above a bound.

    It opens a new bet at each step. While the mean keeps to the bound, it takes on average at
    least `steps` steps to reach `steps`.
    """

    log_wealth: tuple[float, ...] = ()

    def after(self, steps: Sequence[Evidence], bound: float = 0.0) -> "Detector":
        if not steps:
            return self
        growth = Evidence(*np.array(steps).T[:, :, None]).log_growth(bound)
        since_each = growth[::-1].cumsum(axis=0)
        wealth = _LOG_SHARES + np.logaddexp.reduce(since_each)
        if self.log_wealth:
            wealth = np.logaddexp(wealth, since_each[-1] + self.log_wealth)
        return Detector(tuple(wealth.tolist()))

    def reaches(self, steps: float) -> bool:
        return bool(np.logaddexp.reduce(self.log_wealth) >= log(steps))
