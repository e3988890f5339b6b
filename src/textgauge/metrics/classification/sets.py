"""Scores of each example's set of labels: averages over examples, and the Hamming loss."""

from dataclasses import dataclass
from typing import ClassVar, get_args

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.metric import Metric, Statistic
from textgauge.core.options import option
from textgauge.core.scale import SHARE, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.classification.counts import ClassCounts, is_single_label
from textgauge.metrics.classification.matching import match
from textgauge.metrics.labels.counts import in_reference
from textgauge.metrics.labels.scores import Part, fraction
from textgauge.metrics.mean import MeanOfValues


@dataclass(frozen=True, kw_only=True)
class SampleScore(MeanOfValues):
    part: Part = "f1"
    credit_empty: bool = option(
        True, "Score 1 for rightly giving no label. scikit-learn's zero_division=0 does not."
    )

    @property
    def scale(self) -> Scale:
        return SHARE

    def values(self, examples: Examples) -> Floats:
        matched = match(examples)
        entries = (
            matched.reference == matched.prediction,
            matched.prediction >= 0,
            matched.reference >= 0,
        )
        hits, predicted, gold = (
            np.bincount(matched.row, kept, len(examples)).astype(np.float64) for kept in entries
        )
        scores = ratio(*fraction(self.part, hits, predicted, gold), otherwise=0.0)
        return np.maximum(scores, matched.correct) if self.credit_empty else scores


@dataclass(frozen=True, kw_only=True)
class HammingLoss(Metric):
    higher_is_better: ClassVar[bool] = False

    @property
    def statistic(self) -> Statistic:
        return ClassCounts()

    def reduce(self, totals: Totals) -> Floats:
        if is_single_label(totals):
            return 1 - ratio(totals["correct"], totals["examples"])
        wrong = (totals["predicted"] + totals["gold"] - 2 * totals["hits"]).sum(axis=1)
        return np.minimum(ratio(wrong, totals["examples"] * in_reference(totals).sum()), 1.0)


DEFINITIONS = [
    *(
        Definition(
            f"samples_{part}",
            SampleScore,
            measures=f"Each example's {part} over its own set of labels, averaged over examples.",
            misleads="Common labels hide a failure on a rare one, and so do examples with none.",
            fixed={"part": part},
        )
        for part in get_args(Part)
    ),
    Definition(
        "hamming_loss",
        HammingLoss,
        measures="The share of wrong decisions, with one for each example and each label of the "
        "reference. Lower is better.",
        misleads="With many rare labels, never giving any scores near 0.",
    ),
]
