"""The range of a metric's values."""

from dataclasses import dataclass
from math import inf, isfinite
from typing import Literal


@dataclass(frozen=True)
class Scale:
    low: float = -inf
    high: float = inf
    link: Literal["raw", "logit", "log"] = "raw"
    """Where the score's error is nearest to normal, and so where its interval is made."""
    open_ended: bool = False
    """True for an error rate: `high` means all wrong, yet insertions can pass it."""

    @property
    def bounded(self) -> bool:
        return isfinite(self.low) and isfinite(self.high)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest possible value."""
        return self.low, inf if self.open_ended else self.high


ANY_NUMBER = Scale()
SHARE = Scale(0.0, 1.0, "logit")
PERCENT = Scale(0.0, 100.0, "logit")
