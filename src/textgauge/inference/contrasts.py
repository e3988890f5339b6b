"""The difference between two systems, with its interval and its test."""

from dataclasses import dataclass, replace
from math import exp, hypot, isnan, lgamma, nan, sqrt

import numpy as np

from textgauge.core.arrays import Floats
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.core.scale import Scale
from textgauge.inference import quantiles
from textgauge.inference.blocks import Blocks
from textgauge.inference.footing import Footing
from textgauge.inference.intervals import NO_SPREAD, TOO_FEW_UNITS, percentiles
from textgauge.inference.permutation import Swaps
from textgauge.inference.proportions import tango
from textgauge.inference.replicates import counts_read, replicate, standard_error
from textgauge.inference.settings import Inference, TestMethod

POWER = 0.8
_FEW_EVENTS = 30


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

        footing = Footing.of(metric, *self.systems)
        error, degrees, draws = nan, nan, np.empty(0)
        if len(baseline) > 1:
            old, new = replicate(metric, *self.systems)
            before = old.left_out()
            [error] = standard_error(new.left_out() - before, before).tolist()
            [degrees] = footing.degrees(len(before)).tolist()
            if test == "bootstrap" or inference.bootstraps(metric.differentiable):
                draws = (new.bootstrapped(inference) - old.bootstrapped(inference)).ravel()
                error = error if metric.differentiable else _scatter(draws)

        if isnan(error) or (test == "bootstrap" and footing.few[0]):
            test = "permutation" if metric.exchangeable else "t"
        if test == "permutation":
            p = self._swaps_for(metric).p_value(metric, inference)
        else:
            p = _bootstrap_p(value, draws) if test == "bootstrap" else _t_p(value, error, degrees)

        found, z = Contrast(value=value, test=test, p=p), quantiles.normal(inference.alpha)
        if inference.interval == "auto" and (ends := self._of_proportions(metric, inference.alpha)):
            low, high = ends
            return replace(found, low=low, high=high, error=(high - low) / 2 / z, degrees=degrees)
        if not footing.bears_interval:
            return replace(found, reason=TOO_FEW_UNITS)
        scale = footing.scale
        if scale.bounded and (isnan(error) or footing.few[0]):
            # Even if no unit differs, as many as Wilson's bound allows might.
            error = float(np.fmax(error, (scale.high - scale.low) * z / (footing.cases[0] + z**2)))
        found = replace(found, error=error, degrees=degrees)
        return _with_interval(found, metric, scale, inference, draws)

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
        footings = [Footing.of(metric, arm) for arm in self.systems]
        cases = [float(footing.cases[0]) for footing in footings]
        if min(*cases, *map(len, self.systems)) < 2:
            return Contrast(value=value, test=test, reason=TOO_FEW_UNITS)
        arms = [_spread(metric, footing, inference.alpha) for footing in footings]
        errors = [own for own, _ in arms]
        error = hypot(*errors) or nan
        degrees = 1 / sum((own / error) ** 4 / freedom for own, freedom in arms)
        if any(_is_lopsided(metric, arm) for arm in self.systems):
            # An arm that happens to hold few events also underrates its own error.
            pooled = sum((own * n) ** 2 for own, n in zip(errors, cases, strict=True))
            error = max(error, sqrt(pooled / (cases[0] * cases[1])))
        p = max(_t_p(value, error, degrees) if any(errors) or not value else 0, _least_p(*cases))
        if not all(footing.bears_interval for footing in footings):
            p = p if metric.differentiable else nan
            return Contrast(value=value, test=test, p=p, reason=TOO_FEW_UNITS)
        draws = np.empty(0)
        if inference.test == "bootstrap" or inference.bootstraps(metric.differentiable):
            old, new = (
                replicate(metric, arm)[0].bootstrapped(inference, stream)
                for stream, arm in enumerate(self.systems)
            )
            draws = (new - old).ravel()
            if not metric.differentiable:
                error, degrees = _scatter(draws), min(freedom for _, freedom in arms)
        if inference.test == "bootstrap" or not metric.differentiable:
            test, p = "bootstrap", _bootstrap_p(value, draws)
        found = Contrast(value=value, test=test, p=p, error=error, degrees=degrees)
        return _with_interval(found, metric, metric.scale, inference, draws)


def _spread(metric: Metric, arm: Footing, alpha: float) -> tuple[float, float]:
    """An arm's standard error and its degrees of freedom."""
    left_out = replicate(metric, arm.blocks)[0].left_out()
    [error] = standard_error(left_out, left_out)
    if isnan(error) and arm.scale.bounded:
        low, high = arm.as_if_proportion(metric.reduce(arm.blocks.tally.total), alpha)
        [error] = (high - low) / quantiles.normal(alpha)
    elif isnan(error) and np.isfinite(left_out).all():
        error = 0
    return float(error), float(arm.degrees(len(left_out))[0])


def _is_lopsided(metric: Metric, arm: Blocks) -> bool:
    """Whether the score is a proportion with few successes, or few failures."""
    trials = metric.trials(arm.tally.total)
    return bool(trials and min(trials.successes, trials.total - trials.successes) < _FEW_EVENTS)


def _least_p(first: float, second: float) -> float:
    """The chance that dealing the units into two arms of these sizes parts them completely."""
    return 2 * exp(lgamma(first + 1) + lgamma(second + 1) - lgamma(first + second + 1))


def _with_interval(
    found: Contrast, metric: Metric, scale: Scale, inference: Inference, draws: Floats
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
    least, most = scale.limits
    low, high = np.clip(ends, least - most, most - least).tolist()
    return replace(found, low=low, high=high)


def _fitting_test(metric: Metric, asked: TestMethod) -> TestMethod:
    if asked != "permutation" or metric.exchangeable:
        return asked
    return "t" if metric.differentiable else "bootstrap"


def _difference(metric: Metric, *systems: Blocks) -> float:
    before, after = (float(metric.reduce(system.tally.total)[0]) for system in systems)
    return after - before


def _why_undefined(metric: Metric, *systems: Blocks) -> Note:
    totals = (system.tally.total for system in systems)
    return metric.why_undefined(max(totals, key=lambda t: not np.isfinite(metric.reduce(t)[0])))


def _t_p(value: float, error: float, degrees: float) -> float:
    from scipy.special import stdtr

    return 1.0 if value == 0 else float(2 * stdtr(degrees, -abs(value) / error))


def _scatter(draws: Floats) -> float:
    """The standard error where the jackknife cannot follow the metric."""
    defined = draws[np.isfinite(draws)]
    return (float(defined.std()) if len(defined) else 0) or nan


def _bootstrap_p(value: float, draws: Floats) -> float:
    """How often the draws stray from the observed difference by as much as it is from zero."""
    return float(1 + np.sum(~(np.abs(draws - value) < abs(value)))) / (1 + len(draws))
