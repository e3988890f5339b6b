"""A score with its interval: Wilson's for a proportion, else the block jackknife."""

from functools import partial
from math import isnan

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.metric import Metric, Trials
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.core.scale import Scale
from textgauge.inference import quantiles
from textgauge.inference.blocks import Blocks
from textgauge.inference.proportions import wilson
from textgauge.inference.replicates import replicate, standard_error
from textgauge.inference.settings import Inference

FEWEST_UNITS = 10
TOO_FEW_UNITS = Note(
    "an interval needs at least {least} independent units",
    "至少需要 {least} 个独立单元才能给出区间",
    least=FEWEST_UNITS,
)
NO_SPREAD = Note(
    "the units show no spread to make an interval from", "各单元之间没有差异，无法给出区间"
)

Bounds = tuple[Floats, Floats]


def estimate(
    metric: Metric, blocks: Blocks, inference: Inference, signature: str = ""
) -> list[Score]:
    """The metric's score; for a metric with a column per label, each label's."""
    totals = blocks.tally.total
    values = metric.reduce(totals).ravel()
    (lows, highs), methods, why_no_interval = _intervals(metric, blocks, inference, values)
    why_no_value = metric.why_undefined(totals) if np.isnan(values).any() else None
    details = {key: float(v) for key, v in metric.details(totals).items() if np.isfinite(v)}
    scored = partial(
        Score,
        signature=signature,
        details=details,
        scale=metric.scale,
        higher_is_better=metric.higher_is_better,
    )

    def score(value: float, low: float, high: float, method: str) -> Score:
        if isnan(value):
            return scored(None, reason=why_no_value)
        if isnan(low) or isnan(high):
            return scored(value, reason=why_no_interval)
        return scored(value, min(low, value), max(high, value), interval=method)

    return list(map(score, values.tolist(), lows.tolist(), highs.tolist(), methods))


def _intervals(
    metric: Metric, blocks: Blocks, inference: Inference, values: Floats
) -> tuple[Bounds, list[str], Note | None]:
    size, unknown = len(values), np.full(len(values), np.nan)
    if inference.interval == "none":
        return (unknown, unknown), [""] * size, None
    if inference.interval == "auto" and not blocks.clustered:
        trials = metric.trials(blocks.tally.total)
        if trials is not None:
            return _of_proportion(trials, inference.alpha), ["wilson"] * size, TOO_FEW_UNITS
    if blocks.units.count < FEWEST_UNITS or len(blocks) < 2:
        return (unknown, unknown), [""] * size, TOO_FEW_UNITS

    by_bootstrap = inference.bootstraps(metric.differentiable)
    low, high = (_bootstrap if by_bootstrap else _jackknife)(metric, blocks, inference, values)
    # Resampling sees no spread in a perfect score, and too little in a handful of cases.
    cases = cases_behind(metric, blocks)
    blind = ~(low < high) | ((cases < FEWEST_UNITS) & metric.scale.bounded)
    if blind.any():
        floor, ceiling = as_if_proportion(values, cases, metric.scale, inference.alpha)
        low, high = np.where(blind, floor, low), np.where(blind, ceiling, high)
    method = "bootstrap" if by_bootstrap else "jackknife"
    return (low, high), np.where(blind, "wilson", method).tolist(), NO_SPREAD


def cases_behind(metric: Metric, blocks: Blocks) -> Floats:
    """How many independent cases the score can rest on, at most."""
    totals = blocks.tally.total
    support = metric.support(totals)
    if support is None and (trials := metric.trials(totals)) is not None:
        support = trials.total
    return np.minimum(np.inf if support is None else support, blocks.units.count * 1.0).ravel()


def as_if_proportion(values: Floats, cases: Floats, scale: Scale, alpha: float) -> Bounds:
    """Wilson's interval across the scale. No bounded score varies more than a proportion."""
    if not scale.bounded:
        return np.full_like(values, np.nan), np.full_like(values, np.nan)
    span = scale.high - scale.low
    low, high = wilson((values - scale.low) / span, cases, alpha)
    return scale.low + low * span, scale.low + high * span


def _of_proportion(trials: Trials, alpha: float) -> Bounds:
    low, high = wilson(ratio(trials.successes, trials.total).ravel(), trials.total.ravel(), alpha)
    return (trials.to_score(low), trials.to_score(high)) if trials.to_score else (low, high)


def _jackknife(metric: Metric, blocks: Blocks, inference: Inference, values: Floats) -> Bounds:
    [replicates] = replicate(metric, blocks)
    left_out, scale = replicates.left_out(), metric.scale
    reach = quantiles.student(inference.alpha, len(left_out) - 1) * standard_error(
        left_out, left_out
    )
    steps = np.stack([-reach, reach])
    with np.errstate(all="ignore"):
        if scale.link == "log":
            ends = values * np.exp(steps / values)
        elif scale.link == "logit":
            span = scale.high - scale.low
            share = (values - scale.low) / span
            logits = np.log(share / (1 - share)) + steps / (span * share * (1 - share))
            ends = scale.low + span / (1 + np.exp(-logits))
        else:
            ends = values + steps
    low, high = np.clip(np.where(np.isfinite(ends), ends, np.nan), *scale.limits)
    return low, high


def _bootstrap(metric: Metric, blocks: Blocks, inference: Inference, _: Floats) -> Bounds:
    [replicates] = replicate(metric, blocks)
    low, high = np.clip(
        percentiles(replicates.bootstrapped(inference), inference.alpha), *metric.scale.limits
    )
    return low, high


def percentiles(draws: Floats, alpha: float) -> Floats:
    """Each column's central range, over the draws in which it is defined."""
    ends = np.full((2, draws.shape[1]), np.nan)
    defined = ~np.isnan(draws).all(axis=0)
    if defined.any():
        ends[:, defined] = np.nanquantile(draws[:, defined], [alpha / 2, 1 - alpha / 2], axis=0)
    return ends
