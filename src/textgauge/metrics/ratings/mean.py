"""The mean of any number per example."""

from dataclasses import dataclass
from math import inf
from typing import Literal

import numpy as np

from textgauge.core.arrays import Floats, Numbers
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import Scale
from textgauge.core.tally import Totals
from textgauge.metrics.mean import MeanOfValues


@dataclass(frozen=True, kw_only=True)
class MeanRating(MeanOfValues):
    low: float | None = option(None, "The bottom of the rating scale.")
    high: float | None = option(None, "The top of the rating scale.")
    better: Literal["higher", "lower"] = option(
        "higher", "Which way is better: lower, for a count of errors or a latency."
    )

    def __post_init__(self) -> None:
        if self.scale.low >= self.scale.high:
            raise InputError(
                f"a scale cannot run from {self.low:g} to {self.high:g}", "Put low below high."
            )

    @property
    def higher_is_better(self) -> bool:  # type: ignore[override]
        return self.better == "higher"

    @property
    def scale(self) -> Scale:
        low, high = -inf if self.low is None else self.low, inf if self.high is None else self.high
        return Scale(low, high, "raw" if None in (self.low, self.high) else "logit")

    def values(self, examples: Examples) -> Numbers:
        values = examples.prediction.to_numpy()
        low, high = self.scale.limits
        off_scale = (values < low) | (values > high) | np.isinf(values)
        if off_scale.any():
            row = int(off_scale.argmax())
            raise examples.error_at(
                row,
                f"the rating {values[row]:g} is off the scale from {low:g} to {high:g}",
                "Correct it, or leave it blank if it stands for no rating.",
                role="prediction",
            )
        return values

    def reduce(self, totals: Totals) -> Floats:
        return np.clip(super().reduce(totals), *self.scale.limits)

    def why_undefined(self, totals: Totals) -> Note:
        return Note("no example has a rating", "没有任何样本带有评分")


DEFINITIONS = [
    Definition(
        "mean",
        MeanRating,
        measures="The mean of a number per example: a person's rating, a model judge's score, "
        "a click. Examples without one are left out.",
        misleads="It takes the steps of a rating scale to be equal, and hides whether 3 means "
        "all middling or half excellent and half useless.",
    )
]
