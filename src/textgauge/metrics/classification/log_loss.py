"""How much probability the system gave to the right answer."""

from dataclasses import dataclass
from math import inf
from typing import ClassVar

import numpy as np

from textgauge.core.arrays import Floats
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.scale import Scale
from textgauge.metrics.classification.matching import is_multi_label
from textgauge.metrics.classification.scores import Scores
from textgauge.metrics.mean import MeanOfValues

LEAST_PROBABILITY = float(np.finfo(np.float64).eps)
ROUNDING = 0.005
"""How far a probability printed to two decimals can be off."""
MOST_ROUNDING = 0.1


@dataclass(frozen=True, kw_only=True)
class LogLoss(MeanOfValues):
    higher_is_better: ClassVar[bool] = False
    from_scores: ClassVar[bool] = True

    @property
    def scale(self) -> Scale:
        return Scale(0.0, inf, "log")

    def values(self, examples: Examples) -> Floats:
        scores = Scores.of(examples)
        if is_multi_label(examples) or len(scores.labels) == 1:
            losses = np.zeros(len(examples))
            for label in scores.labels:
                chance = _probabilities(examples, scores, label)
                chance = np.where(scores.holds(label), chance, 1 - chance)
                losses += _loss(np.where(scores.missing, 0.0, chance))
            return losses / len(scores.labels)
        right, total = np.zeros(len(examples)), np.zeros(len(examples))
        for label in scores.labels:
            chance = _probabilities(examples, scores, label)
            right += chance * scores.holds(label)
            total += chance
        _require_sum_of_one(examples, scores, total)
        return _loss(right)


def _loss(chance: Floats) -> Floats:
    return -np.log(np.clip(chance, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def _probabilities(examples: Examples, scores: Scores, label: str) -> Floats:
    values = scores.values(label)
    outside = (values < 0) | (values > 1 + 1e-6)
    if outside.any():
        row = int(outside.argmax())
        raise examples.error_at(
            row,
            f"log_loss needs probabilities, and the score for {label!r} is {values[row]:g}",
            "Apply softmax or the sigmoid to logits, or use roc_auc, which takes any scores.",
            role="prediction",
        )
    return np.nan_to_num(values)


def _require_sum_of_one(examples: Examples, scores: Scores, total: Floats) -> None:
    slack = min(ROUNDING * len(scores.labels), MOST_ROUNDING) + 1e-9
    off = (np.abs(total - 1) > slack) & ~scores.missing
    if off.any():
        row = int(off.argmax())
        raise examples.error_at(
            row,
            f"log_loss needs probabilities that add up to 1, and these add up to {total[row]:g}",
            "Give a probability for every label, or use roc_auc, which takes any scores.",
            role="prediction",
        )


DEFINITIONS = [
    Definition(
        "log_loss",
        LogLoss,
        measures="The mean of -ln(the probability given to the right answer). Lower is better, "
        "and it rewards probabilities that mean what they say.",
        misleads="One confident mistake can outweigh hundreds of good answers: a probability "
        "of 0, or a missing prediction, costs 36.",
    )
]
