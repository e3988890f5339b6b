"""Score intervals for proportions, which stay honest near 0 and 1."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from textgauge.core.arrays import Floats, ratio
from textgauge.inference import quantiles

_BISECTIONS = 50


def wilson(share: ArrayLike, trials: ArrayLike, alpha: float) -> tuple[Floats, Floats]:
    """Wilson's interval; NaN where there are no trials or `share` is not from 0 to 1."""
    share = np.asarray(share, dtype=np.float64)
    share = np.where((share >= 0) & (share <= 1), share, np.nan)
    pull = ratio(quantiles.normal(alpha) ** 2, trials)
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.where(share == 0, 0.0, centre - reach), np.where(share == 1, 1.0, centre + reach)


def tango(gains: float, losses: float, pairs: float, alpha: float) -> tuple[float, float]:
    """Tango's interval for the difference of two proportions over the same `pairs`."""
    critical = quantiles.normal(alpha)

    def rejected(difference: float) -> bool:
        linear = (2 * pairs - gains + losses) * difference - gains - losses
        constant = -losses * difference * (1 - difference)
        loss_rate = (sqrt(max(linear**2 - 8 * pairs * constant, 0)) - linear) / (4 * pairs)
        variance = pairs * (2 * loss_rate + difference * (1 - difference))
        return (gains - losses - pairs * difference) ** 2 > critical**2 * variance

    def edge(outside: float) -> float:
        inside = (gains - losses) / pairs
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if rejected(middle) else (middle, outside)
        return inside

    return edge(-1.0), edge(1.0)
