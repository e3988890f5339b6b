"""Areas under the ROC and precision-recall curves, and the latter's points."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.scale import SHARE, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.classification.score_counts import ScoreCounts
from textgauge.metrics.classification.sweep import Sweep, SweepMetric, sweeps
from textgauge.metrics.labels.scores import AVERAGE_OF_SHARES


@dataclass(frozen=True, kw_only=True)
class Area(SweepMetric):
    """The macro average, over the labels that have one, of an area under a curve."""

    @abstractmethod
    def area(self, sweep: Sweep) -> Floats:
        """One label's area under each weighting, or NaN."""

    @abstractmethod
    def slopes(self, sweep: Sweep, area: float) -> tuple[Floats, Floats]:
        """The slope of `area` in the positives and in the negatives at each score."""

    @property
    def scale(self) -> Scale:
        return AVERAGE_OF_SHARES if self.label is None else SHARE

    def reduce(self, totals: Totals) -> Floats:
        areas = self._areas(totals)
        return np.clip(ratio(np.nansum(areas, axis=0), np.isfinite(areas).sum(axis=0)), 0.0, 1.0)

    def gradient(self, totals: Totals) -> Mapping[str, Floats]:
        slopes = np.zeros((2, 1, totals.keys.height))
        labels = 0
        for sweep in sweeps(totals):
            if not np.isnan(area := self.area(sweep)[0]):
                slopes[0, :, sweep.columns], slopes[1, :, sweep.columns] = self.slopes(sweep, area)
                labels += 1
        slopes /= labels or 1
        return {"positive": slopes[0], "negative": slopes[1]}

    def support(self, totals: Totals) -> Floats:
        fewer: Floats = np.minimum(totals["positive"].sum(axis=1), totals["negative"].sum(axis=1))
        return fewer

    def details(self, totals: Totals) -> Mapping[str, float]:
        return {} if self.label else {"labels": int(np.isfinite(self._areas(totals)).sum())}

    def _areas(self, totals: Totals) -> Floats:
        areas = [self.area(sweep) for sweep in sweeps(totals)]
        return np.reshape(areas, (len(areas), len(totals["positive"])))


@dataclass(frozen=True, kw_only=True)
class RocAuc(Area):
    def area(self, sweep: Sweep) -> Floats:
        # A tie is half a win.
        wins = _dot(sweep.negative, sweep.hits) - _dot(sweep.negative, sweep.positive) / 2
        return ratio(wins, sweep.positives * sweep.negatives)

    def slopes(self, sweep: Sweep, area: float) -> tuple[Floats, Floats]:
        beats = 1 - (sweep.false_alarms - sweep.negative / 2) / sweep.negatives
        beaten_by = (sweep.hits - sweep.positive / 2) / sweep.positives
        return (beats - area) / sweep.positives, (beaten_by - area) / sweep.negatives


@dataclass(frozen=True, kw_only=True)
class AveragePrecision(Area):
    def area(self, sweep: Sweep) -> Floats:
        return ratio(_dot(sweep.positive, sweep.precision), sweep.positives)

    def slopes(self, sweep: Sweep, area: float) -> tuple[Floats, Floats]:
        # One more example at a score changes the precision there and at every score below.
        share = ratio(sweep.positive, sweep.hits + sweep.false_alarms, otherwise=0.0)
        gain = _sum_from_here_down(share * (1 - sweep.precision))
        loss = _sum_from_here_down(share * sweep.precision)
        return (sweep.precision + gain - area) / sweep.positives, -loss / sweep.positives


@dataclass(frozen=True)
class Curve:
    """Points of a precision-recall curve, from the highest threshold down."""

    threshold: tuple[float, ...]
    precision: tuple[float, ...]
    recall: tuple[float, ...]
    average_precision: float


def precision_recall_curves(examples: Examples, points: int = 200) -> dict[str, Curve]:
    """Each label's curve, thinned to at most `points` evenly spaced in recall."""
    curves = {}
    for sweep in sweeps(ScoreCounts().count(examples).total):
        if not sweep.positives[0]:
            continue
        kept = np.unique(np.searchsorted(sweep.recall[0], np.arange(1, points + 1) / points))
        kept = kept[np.isfinite(sweep.scores[kept])]
        curves[sweep.label] = Curve(
            tuple(sweep.scores[kept].tolist()),
            tuple(sweep.precision[0, kept].tolist()),
            tuple(sweep.recall[0, kept].tolist()),
            float(AveragePrecision().area(sweep)[0]),
        )
    return curves


def _dot(left: Floats, right: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", left, right)
    return products


def _sum_from_here_down(terms: Floats) -> Floats:
    return np.cumsum(terms[:, ::-1], axis=1)[:, ::-1]


DEFINITIONS = [
    Definition(
        "roc_auc",
        RocAuc,
        measures="The chance that an example with the label scores above one without it; 0.5 is "
        "guessing. With several labels, the macro average of each against the rest.",
        misleads="For a rare label it can be near 1 while most alarms are false: read "
        "average_precision. It says nothing about any one threshold.",
    ),
    Definition(
        "average_precision",
        AveragePrecision,
        measures="The precision at each example with the label, averaged: the area under the "
        "precision-recall curve. With several labels, the macro average.",
        misleads="Guessing scores the label's share of the examples, so values from test sets "
        "with different shares do not compare.",
    ),
]
