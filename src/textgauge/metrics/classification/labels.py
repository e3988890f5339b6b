"""Scores of predicted labels: accuracy, precision, recall, F1 and MCC."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from textgauge.core.arrays import Floats
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.metric import Metric, Statistic, Trials
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.classification.counts import ClassCounts, is_single_label, majority
from textgauge.metrics.classification.matching import is_multi_label
from textgauge.metrics.labels.manual import label_definitions, mcc_definition
from textgauge.metrics.labels.mcc import Matthews
from textgauge.metrics.labels.scores import LabelScore, as_trials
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

    def settle(self, examples: Examples) -> Self:
        if self.average != "one" or self.label or is_multi_label(examples):
            return self
        spelt = {label.lower(): label for label in examples.reference.unique()}
        is_truth = spelt.keys() <= {"true", "false"}
        return replace(self, label=spelt.get("true", "true")) if is_truth else self

    def trials(self, totals: Totals) -> Trials | None:
        if self.average in {"one", "each"}:
            return as_trials(self.part, *self.counts(totals))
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
