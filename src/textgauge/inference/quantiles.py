"""Critical values. Every run needs these, and SciPy would cost each a fifth of a second."""

from statistics import NormalDist

from textgauge.core.arrays import Floats


def normal(alpha: float) -> float:
    """The value that a standard normal variable passes, on either side, with chance `alpha`."""
    return NormalDist().inv_cdf(1 - alpha / 2)


def student[Number: (float, Floats)](alpha: float, degrees: Number) -> Number:
    """The same for Student's t, by the Cornish-Fisher series.

    At 95% it is within 0.1% from four degrees of freedom, and 1% from two.
    """
    z = normal(alpha)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    series = 0 * degrees
    for term in reversed(terms):
        series = (series + term) / degrees
    return z + series
