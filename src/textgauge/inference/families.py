"""Many tests at once: corrections, and whether strata differ at all."""

from collections.abc import Sequence
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from textgauge.core.arrays import Floats
from textgauge.core.metric import Metric
from textgauge.inference.blocks import MOST_BLOCKS, Blocks
from textgauge.inference.contrasts import Contrast
from textgauge.inference.replicates import deviations, replicate


def holm(p_values: ArrayLike) -> Floats:
    """Adjusted so that the chance of any false finding is alpha. NaN is no test."""
    adjusted, order = _in_order(p_values)
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def benjamini_hochberg(p_values: ArrayLike) -> Floats:
    """Adjusted so that the expected share of false findings is alpha."""
    adjusted, order = _in_order(p_values)
    scaled = adjusted[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _in_order(p_values: ArrayLike) -> tuple[Floats, np.ndarray]:
    copy = np.array(p_values, dtype=np.float64)
    return copy, np.argsort(copy)[: np.count_nonzero(~np.isnan(copy))]


def interaction(strata: Sequence[Contrast], correlation: Floats | None = None) -> float:
    """The p-value of Wald's test that the strata's differences are equal.

    For independent strata this is Cochran's Q, with Welch's allowance for small ones.
    """
    from scipy.special import fdtrc

    if (count := len(strata)) < 2:
        return nan
    values, errors, degrees = _columns(strata)
    weights, freedom = errors**-2, count - 1
    doubt = np.sum((1 - weights / weights.sum()) ** 2 / degrees) / (count**2 - 1)
    if correlation is None:
        wald = weights @ (values - np.average(values, weights=weights)) ** 2
        hotelling = 0.0
    else:
        against_first = np.hstack([-np.ones((freedom, 1)), np.eye(freedom)])
        covariance = against_first @ (correlation * np.outer(errors, errors)) @ against_first.T
        gaps = against_first @ values
        wald = gaps @ np.linalg.pinv(covariance, hermitian=True) @ gaps
        # The correlations are estimates too, which Hotelling's T² allows for.
        left = degrees.max() - freedom + 1
        hotelling = fdtrc(freedom, left, wald * left / (degrees.max() * freedom))
    welch = fdtrc(freedom, 1 / (3 * doubt), wald / freedom / (1 + 2 * (count - 2) * doubt))
    return float(np.maximum(welch, hotelling))


def against_the_rest(strata: Sequence[Contrast]) -> Floats:
    """For each stratum, the Holm-adjusted p-value that its difference is that of the others."""
    from scipy.special import stdtr

    values, errors, degrees = _columns(strata)
    weights = errors**-2
    others = np.maximum(weights.sum() - weights, weights.min())
    gaps = values - (weights @ values - weights * values) / others
    return holm(2 * stdtr(degrees, -np.abs(gaps) / np.sqrt(errors**2 + 1 / others)))


def _columns(strata: Sequence[Contrast]) -> Floats:
    """The values, their errors and the degrees of freedom."""
    return np.array([(s.value, s.error, s.degrees) for s in strata]).T


def correlation(metric: Metric, strata: Sequence[tuple[Blocks, Blocks]], *, paired: bool) -> Floats:
    """How the strata's differences move together, when one unit can stand in several."""
    replicates = replicate(metric, *(system for stratum in strata for system in stratum))
    moves = np.zeros((len(strata), 2, MOST_BLOCKS))
    for position, system in enumerate(replicates):
        moves[position // 2, position % 2, system.numbers] = deviations(system.left_out()).ravel()
    moves = np.nan_to_num(moves[:, 1] - moves[:, 0] if paired else moves.reshape(len(strata), -1))
    lengths = np.linalg.norm(moves, axis=1, keepdims=True)
    moves /= np.where(lengths > 1e-12, lengths, np.inf)
    found: Floats = moves @ moves.T
    np.fill_diagonal(found, 1)
    return found


def sample_ratio(baseline: int, candidate: int, expected_share: float) -> float:
    """The two-sided binomial p-value of the candidate's share of the units."""
    from scipy.special import bdtr

    total = baseline + candidate
    tails = bdtr(candidate, total, expected_share), bdtr(baseline, total, 1 - expected_share)
    return min(1.0, 2 * float(min(tails)))
