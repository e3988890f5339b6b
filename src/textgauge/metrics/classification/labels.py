"""Scores of predicted labels: accuracy, precision, recall, F1 and MCC."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from textgauge.core.arrays import Floats, ratio
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.metric import Metric, Statistic, Trials
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.classification.counts import ClassCounts, is_single_label, majority
from textgauge.metrics.classification.matching import is_multi_label
from textgauge.metrics.labels.manual import label_definitions, mcc_definition
from textgauge.metrics.labels.mcc import Matthews
from textgauge.metrics.labels.scores import LabelScore
from textgauge.metrics.mean import Mean


@dataclass(frozen=True, kw_only=True)
class Accuracy(Mean):
    binary: ClassVar[bool] = True

    @property
    def statistic(self) -> Statistic:
        return ClassCounts()

    @property
    def column(self) -> str:
        return "correct"

    def details(self, totals: Totals) -> Mapping[str, float]:
        return _baseline(self, totals)

    def per_example(self, tally: Tally) -> Floats:
        return self.reduce(tally.rows())


@dataclass(frozen=True, kw_only=True)
class ClassScore(LabelScore):
    @property
    def statistic(self) -> Statistic:
        return ClassCounts()

    def trials(self, totals: Totals) -> Trials | None:
        if self.average in {"one", "each"}:
            # F1 is 2J / (1 + J), where J is the share of hits among the examples that either
            # side gives the label.
            to_score = _f1_of_jaccard if self.part == "f1" else None
            return Trials(self.counts(totals)[0], self.support(totals), to_score)
        if self.pools_everything and is_single_label(totals):
            return Trials(totals["correct"], totals["examples"])
        return None

    def details(self, totals: Totals) -> Mapping[str, float]:
        baseline = {} if self.average in {"one", "each"} else _baseline(self, totals)
        return {**super().details(totals), **baseline}


@dataclass(frozen=True, kw_only=True)
class ClassMatthews(Matthews):
    @property
    def statistic(self) -> Statistic:
        return ClassCounts()

    def settle(self, examples: Examples) -> Self:
        if is_multi_label(examples):
            raise InputError(
                "mcc needs one label per example, and these examples have lists of labels",
                "Use macro_f1 or micro_f1.",
            )
        return self


def _baseline(metric: Metric, totals: Totals) -> Mapping[str, float]:
    if not is_single_label(totals) or not totals["examples"].all():
        return {}
    score = float(metric.reduce(majority(totals))[0])
    return {"majority": score} if score >= 0 else {}


def _f1_of_jaccard(share: Floats) -> Floats:
    return ratio(2 * share, 1 + share)


DEFINITIONS = [
    Definition(
        "accuracy",
        Accuracy,
        measures="The share of examples whose label is right. With several labels per example, "
        "the whole set must be right.",
        misleads="Where 98% of examples have one label, always answering it scores 0.98. Compare "
        "it with the majority baseline, and read macro_f1.",
    ),
    *label_definitions(ClassScore, "labels"),
    mcc_definition(ClassMatthews),
]
