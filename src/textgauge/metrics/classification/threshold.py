"""The threshold that reaches a wanted precision or recall."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import ANY_NUMBER, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.classification.scores import Scores
from textgauge.metrics.classification.sweep import Sweep, SweepMetric, sweeps

MOST_SCORES_RESAMPLED = 5000
"""Past this many distinct scores, resamples follow the gradient rather than sweep them all."""

_TOLERANCE = 1e-12


@dataclass(frozen=True, kw_only=True)
class Threshold(SweepMetric):
    precision: float | None = option(None, "Find the most recall at this precision or more.")
    recall: float | None = option(None, "Find the highest threshold with this recall or more.")

    differentiable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.precision is None) == (self.recall is None) or not 0 < self._goal <= 1:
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
        return self._reaching(sweep, self._goal)

    def gradient(self, totals: Totals) -> Mapping[str, Floats] | None:
        """The slope of the precision or recall, times how far the threshold moves to undo it.

        As in Woodruff's interval for a quantile, that is measured across two standard errors.
        """
        if totals.keys.height <= MOST_SCORES_RESAMPLED:
            return None
        sweep, goal = next(sweeps(totals)), self._goal
        above = sweep.scores >= self._reaching(sweep, goal)
        if self.recall is None:
            cases = max((sweep.positive + sweep.negative)[0, above].sum(), 1.0)
            slopes = {"positive": (1 - goal) * above, "negative": -goal * above}
        else:
            cases = max(sweep.positives[0], 1.0)
            slopes = {"positive": above - goal}
        goals = goal + np.array([-2, 0, 2]) * np.sqrt(goal * (1 - goal) / cases)
        thresholds = np.concatenate([self._reaching(sweep, near) for near in goals])
        goals, thresholds = goals[np.isfinite(thresholds)], thresholds[np.isfinite(thresholds)]
        steepness = ratio(np.diff(thresholds).sum(), np.diff(goals).sum(), otherwise=0.0)
        return {name: -steepness / cases * slope[None] for name, slope in slopes.items()}

    def details(self, totals: Totals) -> Mapping[str, float]:
        sweep = next(sweeps(totals), None)
        if sweep is None or np.isnan(threshold := self._reaching(sweep, self._goal)[0]):
            return {}
        at = 0, int(np.argmax(sweep.scores == threshold))
        return {"precision": float(sweep.precision[at]), "recall": float(sweep.recall[at])}

    def why_undefined(self, totals: Totals) -> Note:
        return Note("no threshold reaches it", "没有任何阈值能达到该要求")

    @property
    def _goal(self) -> float:
        return self.precision or self.recall or 0.0

    def _reaching(self, sweep: Sweep, goal: float) -> Floats:
        """The best threshold under each weighting, or NaN."""
        reached = sweep.precision if self.recall is None else sweep.recall
        # Lowering a threshold onto a score with no positive only adds false alarms.
        usable = (reached >= goal - _TOLERANCE) & (sweep.positive > 0) & np.isfinite(sweep.scores)
        lowest, highest = -1 - usable[:, ::-1].argmax(axis=1), usable.argmax(axis=1)
        best = lowest if self.recall is None else highest
        return np.where(usable.any(axis=1), sweep.scores[best], np.nan)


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
