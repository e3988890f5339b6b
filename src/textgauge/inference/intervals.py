"""A score with its interval: Wilson's for a proportion, else the block jackknife."""

from functools import partial
from math import isnan

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.metric import Metric, Trials
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.inference import quantiles
from textgauge.inference.blocks import Blocks
from textgauge.inference.footing import FEWEST_UNITS as FEWEST_UNITS
from textgauge.inference.footing import Footing
from textgauge.inference.proportions import wilson
from textgauge.inference.replicates import replicate, standard_error
from textgauge.inference.settings import Inference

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
    footing = Footing.of(metric, blocks)
    if not footing.bears_interval:
        return (unknown, unknown), [""] * size, TOO_FEW_UNITS

    [replicates] = replicate(metric, blocks)
    if inference.bootstraps(metric.differentiable):
        method, ends = "bootstrap", percentiles(replicates.bootstrapped(inference), inference.alpha)
    else:
        method, ends = "jackknife", _jackknife(replicates.left_out(), values, footing, inference)
    low, high = np.clip(ends, *footing.scale.limits)
    # Resampling sees no spread in a perfect score, and too little in a handful of cases.
    blind = ~(low < high) | footing.few
    if blind.any():
        low, high = np.where(blind, footing.as_if_proportion(values, inference.alpha), (low, high))
    if shares := metric.shares(blocks.tally.total):
        down, up = _reach_of_one(shares, inference.alpha)
        low, high = np.minimum(low, values - down), np.maximum(high, values + up)
    return (low, high), np.where(blind, "wilson", method).tolist(), NO_SPREAD


def _of_proportion(trials: Trials, alpha: float) -> Bounds:
    low, high = wilson(ratio(trials.successes, trials.total).ravel(), trials.total.ravel(), alpha)
    return (trials.to_score(low), trials.to_score(high)) if trials.to_score else (low, high)


def _reach_of_one(shares: Trials, alpha: float) -> tuple[float, float]:
    """How far any one share alone can take their mean. A rare label's may be perfect by luck."""
    own = ratio(shares.successes, shares.total)
    own = shares.to_score(own) if shares.to_score else own
    gaps = np.abs(np.array(_of_proportion(shares, alpha)) - own)
    down, up = np.fmax.reduce(gaps, axis=1, initial=0) / max(len(own), 1)
    return down, up


def _jackknife(left_out: Floats, values: Floats, footing: Footing, inference: Inference) -> Floats:
    error, scale = standard_error(left_out, left_out), footing.scale
    reach = quantiles.student(inference.alpha, footing.degrees(len(left_out))) * error
    # An average over many rare labels is biased. The interval then stretches to allow for it.
    bias = (len(left_out) - 1) * (left_out.mean(axis=0) - values)
    shift = np.where(np.abs(bias) > error / 2, -bias, 0)
    steps = np.stack([np.minimum(shift, 0) - reach, np.maximum(shift, 0) + reach])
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
    return np.where(np.isfinite(ends), ends, np.nan)


def percentiles(draws: Floats, alpha: float) -> Floats:
    """Each column's central range, over the draws in which it is defined."""
    ends = np.full((2, draws.shape[1]), np.nan)
    defined = ~np.isnan(draws).all(axis=0)
    if defined.any():
        ends[:, defined] = np.nanquantile(draws[:, defined], [alpha / 2, 1 - alpha / 2], axis=0)
    return ends
