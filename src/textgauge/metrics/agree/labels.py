"""Agreement on each label, taken against all the others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.examples import Examples
from textgauge.core.family import Breakdown
from textgauge.core.metric import Metric, Statistic
from textgauge.core.scale import Scale
from textgauge.core.tally import Entries, Tally, Totals
from textgauge.metrics.agree.disagreement import COEFFICIENT, corrected
from textgauge.metrics.agree.votes import Votes


@dataclass(frozen=True)
class LabelVotes(Statistic):
    """Per label: its `ratings`, its `share` of each item's, and the part that others `seconded`."""

    def count(self, examples: Examples) -> Tally:
        votes = Votes.of(examples)
        item, label, n = votes.cells
        size = votes.sizes[item]
        weights = {"ratings": n, "share": n / size, "seconded": n * (n - 1) / (size * (size - 1))}
        counts = {name: Entries(label, item, weight) for name, weight in weights.items()}
        return Tally(len(votes.sizes), counts, votes.labels)


@dataclass(frozen=True, kw_only=True)
class LabelAgreement(Metric):
    """When one rater gives the label, how often another does too."""

    @property
    def statistic(self) -> Statistic:
        return LabelVotes()

    def reduce(self, totals: Totals) -> Floats:
        return np.clip(ratio(totals["seconded"], totals["share"]), 0.0, 1.0)

    def support(self, totals: Totals) -> Floats:
        return totals["share"]


@dataclass(frozen=True, kw_only=True)
class LabelKappa(LabelAgreement):
    """Fleiss' kappa of the label against all the others."""

    @property
    def scale(self) -> Scale:
        return COEFFICIENT

    def reduce(self, totals: Totals) -> Floats:
        share = totals["share"]
        others = 1 - ratio(share, share.sum(1, keepdims=True))
        return corrected(1 - super().reduce(totals), others)


def _ratings(totals: Totals) -> Mapping[str, int]:
    return dict(zip(totals.keys["label"], map(int, totals["ratings"][0]), strict=True))


BY_LABEL = Breakdown(
    {"agreement": LabelAgreement(name="agreement"), "kappa": LabelKappa(name="kappa")}, _ratings
)
