"""The difference between two systems, with its interval and its test."""

from dataclasses import dataclass, replace
from math import hypot, isnan, nan

import numpy as np

from textgauge.core.arrays import Floats
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.inference import quantiles
from textgauge.inference.blocks import Blocks
from textgauge.inference.intervals import (
    FEWEST_UNITS,
    NO_SPREAD,
    TOO_FEW_UNITS,
    as_if_proportion,
    cases_behind,
    percentiles,
)
from textgauge.inference.permutation import Swaps
from textgauge.inference.proportions import tango
from textgauge.inference.replicates import counts_read, replicate, standard_error
from textgauge.inference.settings import Inference, TestMethod

POWER = 0.8


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """Candidate minus baseline. NaN stands for what cannot be had."""

    value: float
    test: str
    p: float = nan
    low: float = nan
    high: float = nan
    error: float = nan
    """The standard error, where there are units enough to trust it."""
    degrees: float = nan
    reason: Note | None = None

    def detectable(self, alpha: float) -> float:
        """The smallest true difference that a test at `alpha` would usually find."""
        return (quantiles.normal(alpha) + quantiles.normal(2 * (1 - POWER))) * self.error


class Paired:
    """Two systems' blocks over the same units. Metrics that read the same counts share work."""

    def __init__(self, baseline: Blocks, candidate: Blocks, family: int = 1) -> None:
        self.systems, self._family = (baseline, candidate), family
        self._swaps: dict[tuple[str, ...], Swaps] = {}

    def contrast(self, metric: Metric, inference: Inference) -> Contrast:
        baseline, test = self.systems[0], _fitting_test(metric, inference.test)
        value = _difference(metric, *self.systems)
        if isnan(value):
            return Contrast(value=nan, test=test, reason=_why_undefined(metric, *self.systems))

        error, degrees, draws = nan, nan, np.empty(0)
        if len(baseline) > 1:
            old, new = replicate(metric, *self.systems)
            before = old.left_out()
            [error] = standard_error(new.left_out() - before, before).tolist()
            degrees = len(old.numbers) - 1
            if test == "bootstrap" or inference.bootstraps(metric.differentiable):
                draws = (new.bootstrapped(inference) - old.bootstrapped(inference)).ravel()

        if isnan(error) and metric.exchangeable:
            test = "permutation"
        if test == "permutation":
            p = self._swaps_for(metric).p_value(metric, inference)
        else:
            p = _bootstrap_p(value, draws) if test == "bootstrap" else _t_p(value, error, degrees)

        if inference.interval == "auto" and (ends := self._of_proportions(metric, inference.alpha)):
            error = (ends[1] - ends[0]) / 2 / quantiles.normal(inference.alpha)
            return Contrast(
                value=value, test=test, p=p, low=ends[0], high=ends[1], error=error, degrees=degrees
            )
        if baseline.units.count < FEWEST_UNITS:
            return Contrast(value=value, test=test, p=p, reason=TOO_FEW_UNITS)
        cases = float(min(cases_behind(metric, system)[0] for system in self.systems))
        if metric.scale.bounded and (isnan(error) or cases < FEWEST_UNITS):
            # Even if no unit differs, as many as Wilson's bound allows might.
            z = quantiles.normal(inference.alpha)
            error = float(
                np.fmax(error, (metric.scale.high - metric.scale.low) * z / (cases + z**2))
            )
        return _with_interval(
            Contrast(value=value, test=test, p=p, error=error, degrees=degrees),
            metric,
            inference,
            draws,
        )

    def _swaps_for(self, metric: Metric) -> Swaps:
        counts = counts_read(metric, self.systems[0].tally)
        if counts not in self._swaps:
            self._swaps[counts] = Swaps(*self.systems, counts, self._family)
        return self._swaps[counts]

    def _of_proportions(self, metric: Metric, alpha: float) -> tuple[float, float] | None:
        """Tango's interval, if both scores are shares of all examples and few pairs disagree."""
        baseline = self.systems[0]
        for system in self.systems:
            trials = metric.trials(system.tally.total)
            if trials is None or trials.to_score or trials.total[0] != baseline.examples:
                return None
        swaps = self._swaps_for(metric)
        moves = metric.trials(swaps.moves)
        if baseline.clustered or moves is None or not swaps.one_unit_each:
            return None
        gains, losses = np.sum(moves.successes > 0), np.sum(moves.successes < 0)
        return tango(int(gains), int(losses), baseline.examples, alpha)


class Unpaired:
    """Two arms with different units: Welch's inference on each arm's jackknife error."""

    def __init__(self, baseline: Blocks, candidate: Blocks) -> None:
        self.systems = baseline, candidate

    def contrast(self, metric: Metric, inference: Inference) -> Contrast:
        value, test = _difference(metric, *self.systems), "welch"
        if isnan(value):
            return Contrast(value=nan, test=test, reason=_why_undefined(metric, *self.systems))
        if min(arm.units.count for arm in self.systems) < FEWEST_UNITS:
            return Contrast(value=value, test=test, reason=TOO_FEW_UNITS)
        arms = [_spread(metric, arm, inference.alpha) for arm in self.systems]
        error = hypot(*(error for error, _ in arms)) or nan
        degrees = error**4 / (sum(error**4 / degrees for error, degrees in arms) or nan)
        draws = np.empty(0)
        if inference.test == "bootstrap" or inference.bootstraps(metric.differentiable):
            old, new = (
                replicate(metric, arm)[0].bootstrapped(inference, stream)
                for stream, arm in enumerate(self.systems)
            )
            draws = (new - old).ravel()
        if inference.test == "bootstrap" or not metric.differentiable:
            test, p = "bootstrap", _bootstrap_p(value, draws)
        else:
            p = _t_p(value, error, degrees)
        found = Contrast(value=value, test=test, p=p, error=error, degrees=degrees)
        return _with_interval(found, metric, inference, draws)


def _spread(metric: Metric, arm: Blocks, alpha: float) -> tuple[float, int]:
    """An arm's standard error and its degrees of freedom."""
    left_out = replicate(metric, arm)[0].left_out()
    [error] = standard_error(left_out, left_out)
    if isnan(error):
        value, cases = metric.reduce(arm.tally.total), cases_behind(metric, arm)
        low, high = as_if_proportion(value, cases, metric.scale, alpha)
        error = np.nan_to_num((high - low)[0] / quantiles.normal(alpha))
    return float(error), len(left_out) - 1


def _with_interval(
    found: Contrast, metric: Metric, inference: Inference, draws: Floats
) -> Contrast:
    if inference.interval == "none":
        return found
    if isnan(found.error):
        return replace(found, reason=NO_SPREAD)
    reach = quantiles.student(inference.alpha, found.degrees) * found.error
    ends = np.array([found.value - reach, found.value + reach])
    if inference.bootstraps(metric.differentiable):
        drawn = percentiles(draws[:, None], inference.alpha).ravel()
        ends = drawn if drawn[0] < drawn[1] else ends
    least, most = metric.scale.limits
    low, high = np.clip(ends, least - most, most - least).tolist()
    return replace(found, low=low, high=high)


def _fitting_test(metric: Metric, asked: TestMethod) -> TestMethod:
    if asked != "permutation" or metric.exchangeable:
        return asked
    return "t" if metric.differentiable else "bootstrap"


def _difference(metric: Metric, baseline: Blocks, candidate: Blocks) -> float:
    return float(metric.reduce(candidate.tally.total)[0] - metric.reduce(baseline.tally.total)[0])


def _why_undefined(metric: Metric, *systems: Blocks) -> Note:
    totals = (system.tally.total for system in systems)
    return metric.why_undefined(max(totals, key=lambda t: not np.isfinite(metric.reduce(t)[0])))


def _t_p(value: float, error: float, degrees: float) -> float:
    from scipy.special import stdtr

    return 1.0 if value == 0 else float(2 * stdtr(degrees, -abs(value) / error))


def _bootstrap_p(value: float, draws: Floats) -> float:
    """How often the draws stray from the observed difference by as much as it is from zero."""
    return float(1 + np.sum(~(np.abs(draws - value) < abs(value)))) / (1 + len(draws))
