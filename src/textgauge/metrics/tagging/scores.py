"""Accuracy, precision, recall, F1 and MCC over tokens."""

from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.family import Definition
from textgauge.core.metric import Metric
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.labels.manual import label_definitions, mcc_definition
from textgauge.metrics.labels.mcc import Matthews
from textgauge.metrics.labels.scores import LabelScore
from textgauge.metrics.tagging.counts import TagCounts


class OfTags:
    @property
    def statistic(self) -> TagCounts:
        return TagCounts()


@dataclass(frozen=True, kw_only=True)
class TokenAccuracy(OfTags, Metric):
    """It gives no `trials`: one sentence's tokens are not independent, as Wilson's rule needs."""

    def reduce(self, totals: Totals) -> Floats:
        return ratio(totals["hits"].sum(axis=1), self.support(totals))

    def support(self, totals: Totals) -> Floats:
        tokens: Floats = totals["gold"].sum(axis=1)
        return tokens

    def per_example(self, tally: Tally) -> Floats:
        every_tag = np.ones(tally.keys.height)
        return ratio(tally.project({"hits": every_tag}), tally.project({"gold": every_tag}))


@dataclass(frozen=True, kw_only=True)
class TagScore(OfTags, LabelScore):
    pass


@dataclass(frozen=True, kw_only=True)
class TagMatthews(OfTags, Matthews):
    pass


DEFINITIONS = [
    Definition(
        "accuracy",
        TokenAccuracy,
        measures="The share of tokens that got the reference's tag.",
        misleads="Punctuation and other easy, common tags lift it. On entity tags it mostly counts "
        "O: score those with the task ner.",
    ),
    *label_definitions(TagScore, "tokens"),
    mcc_definition(TagMatthews),
]
