"""The choices that shape intervals and tests."""

from dataclasses import dataclass
from typing import Literal, get_args

from textgauge.core.errors import InputError, suggest

IntervalMethod = Literal["auto", "jackknife", "bootstrap", "none"]
TestMethod = Literal["permutation", "t", "bootstrap"]

MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Inference:
    interval: IntervalMethod = "auto"
    test: TestMethod = "permutation"
    confidence: float = 0.95
    resamples: int | None = None
    """For the bootstrap and the permutation test, each of which has its own default."""
    seed: int = 0

    def __post_init__(self) -> None:
        for what, chosen, known in [
            ("interval", self.interval, get_args(IntervalMethod)),
            ("test", self.test, get_args(TestMethod)),
        ]:
            if chosen not in known:
                raise InputError(f"there is no {what} {chosen!r}", suggest(str(chosen), known))
        if not 0.5 <= self.confidence <= 0.999:
            raise InputError(
                f"the confidence cannot be {self.confidence}", "Give a share from 0.5 to 0.999."
            )
        if self.resamples is not None and not 100 <= self.resamples <= MOST_RESAMPLES:
            raise InputError(
                f"{self.resamples} resamples are out of range", f"Give 100 to {MOST_RESAMPLES:,}."
            )
        if self.seed < 0:
            raise InputError("the seed is negative", "Give 0 or more.")

    def bootstraps(self, differentiable: bool) -> bool:
        """Whether a metric's interval comes from the bootstrap."""
        return self.interval == "bootstrap" or (self.interval == "auto" and not differentiable)

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 12)
