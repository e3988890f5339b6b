"""Matthews' correlation coefficient, for any number of labels."""

from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.core.scale import Scale
from textgauge.core.tally import Totals
from textgauge.metrics.labels.counts import unanswered


@dataclass(frozen=True, kw_only=True)
class Matthews(Metric):
    """Reduces a `LabelCounts` in which each item has exactly one label in the reference."""

    @property
    def scale(self) -> Scale:
        return Scale(-1.0, 1.0)

    def reduce(self, totals: Totals) -> Floats:
        return correlation(totals["hits"], totals["predicted"], totals["gold"], unanswered(totals))

    def why_undefined(self, totals: Totals) -> Note:
        return Note(
            "the reference or the prediction has only one label, so nothing can correlate",
            "参考答案或预测只有一种标签，无法计算相关系数",
        )


def correlation(hits: Floats, predicted: Floats, gold: Floats, unlabelled: Floats) -> Floats:
    """Gorodkin's R_K from counts with a column per label. No label is one more predicted class."""
    items = gold.sum(axis=1)
    covariance = hits.sum(axis=1) * items - (predicted * gold).sum(axis=1)
    spreads = _spread(np.column_stack([predicted, unlabelled])) * _spread(gold)
    return np.clip(ratio(covariance, np.sqrt(spreads)), -1.0, 1.0)


def _spread(counts: Floats) -> Floats:
    # Written so that a single class gives exactly zero, even with fractional counts.
    spread: Floats = (counts * (counts.sum(axis=1, keepdims=True) - counts)).sum(axis=1)
    return spread
