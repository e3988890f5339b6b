"""The threshold that reaches a wanted precision or recall."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from textgauge.core.arrays import Bools, Floats
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import ANY_NUMBER, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.classification.scores import Scores
from textgauge.metrics.classification.sweep import Sweep, SweepMetric, sweeps

_TOLERANCE = 1e-12


@dataclass(frozen=True, kw_only=True)
class Threshold(SweepMetric):
    precision: float | None = option(None, "Find the most recall at this precision or more.")
    recall: float | None = option(None, "Find the highest threshold with this recall or more.")

    smooth: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        wanted = [share for share in (self.precision, self.recall) if share is not None]
        if len(wanted) != 1 or not 0 < wanted[0] <= 1:
            raise InputError(
                "threshold needs either a precision or a recall, above 0 and at most 1",
                "Write threshold(precision=0.9) or threshold(recall=0.9).",
            )

    @property
    def scale(self) -> Scale:
        return ANY_NUMBER

    def settle(self, examples: Examples) -> Self:
        settled = super().settle(examples)
        if settled.label is None:
            raise InputError(
                "a threshold belongs to one label",
                f"Add label= with one of: {listing(Scores.of(examples).labels)}.",
            )
        return settled

    def reduce(self, totals: Totals) -> Floats:
        sweep = next(sweeps(totals), None)
        if sweep is None:
            return np.full(len(totals["positive"]), np.nan)
        usable = self._usable(sweep)
        if self.recall is not None:
            best = usable.argmax(axis=1)
        else:
            best = -1 - usable[:, ::-1].argmax(axis=1)
        return np.where(usable.any(axis=1), sweep.scores[best], np.nan)

    def details(self, totals: Totals) -> Mapping[str, float]:
        threshold = self.reduce(totals)[0]
        if np.isnan(threshold):
            return {}
        sweep = next(sweeps(totals))
        at = 0, int(np.argmax(sweep.scores == threshold))
        return {"precision": float(sweep.precision[at]), "recall": float(sweep.recall[at])}

    def why_undefined(self, totals: Totals) -> Note:
        return Note("no threshold reaches it", "没有任何阈值能达到该要求")

    def _usable(self, sweep: Sweep) -> Bools:
        """Under each weighting, the scores that reach the goal as thresholds."""
        reached = sweep.precision if self.recall is None else sweep.recall
        goal = (self.precision or self.recall or 0) - _TOLERANCE
        # Lowering a threshold onto a score with no positive only adds false alarms.
        return (reached >= goal) & (sweep.positive > 0) & np.isfinite(sweep.scores)


DEFINITIONS = [
    Definition(
        "threshold",
        Threshold,
        measures="The score at or above which to give the label, so as to reach a wanted "
        "precision or recall: threshold(precision=0.9), threshold(recall=0.9).",
        misleads="It just reaches the goal on this test set, so on new data it falls short about "
        "half the time. For a margin, take the cautious end of its interval. It is a setting: "
        "a higher one is not a better one.",
    )
]
