"""Raw agreement, and the coefficients that weigh every item alike."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, ratio
from textgauge.core.family import Definition
from textgauge.core.metric import Statistic, Trials
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import SHARE, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.agree.disagreement import (
    NOTHING_SHARED,
    Coefficient,
    Disagreement,
    LabelMetric,
    corrected,
    distances_to_all,
)
from textgauge.metrics.agree.votes import Distance, Groups, distance_sums


@dataclass(frozen=True, kw_only=True)
class Agreement(LabelMetric):
    @property
    def scale(self) -> Scale:
        return SHARE

    def reduce(self, totals: Totals) -> Floats:
        return np.clip(1 - ratio(totals["observed"], totals["items"]), 0.0, 1.0)

    def trials(self, totals: Totals) -> Trials | None:
        if totals.whole["panels"].any():
            return None
        return Trials(totals["items"] - totals["observed"], totals["items"])


@dataclass(frozen=True, kw_only=True)
class FleissKappa(Coefficient):
    """Chance pairs a rating with any rating at all."""

    def partners(self, totals: Totals) -> tuple[Floats, Floats]:
        return distances_to_all(totals["labels"], totals.keys, "none"), totals["weight"][:, None]


@dataclass(frozen=True, kw_only=True)
class CohenKappa(Coefficient):
    """Chance pairs a rating with any rating by another rater, which is Conger's rule."""

    weights: Distance = option(
        "none", "What a disagreement costs: always one, the gap on the scale, or its square."
    )

    @property
    def distance(self) -> Distance:
        return self.weights

    @property
    def statistic(self) -> Statistic:
        return Disagreement(self.weights, by_rater=True)

    def partners(self, totals: Totals) -> tuple[Floats, Floats]:
        counts, keys = totals["labels"], totals.keys
        raters = Groups(keys["rater"].rle_id().cast(pl.Int64).to_numpy())
        own = distance_sums(counts, keys["value"].to_numpy(), raters, self.weights)
        by_label = keys.with_row_index("key").sort("value", "label")
        order = by_label["key"].to_numpy()
        labels = Groups(by_label["label"].rle_id().cast(pl.Int64).to_numpy())
        pooled = distances_to_all(
            labels.sum(counts[:, order]), by_label[labels.starts], self.weights
        )
        everyone = labels.spread(pooled)[:, np.argsort(order)]
        return everyone - own, totals["weight"][:, None] - raters.total(counts)

    def check(self, totals: Totals) -> Iterable[Note]:
        if (raters := totals.keys["rater"].n_unique()) > 2:
            yield Note(
                "with {raters} raters, cohen_kappa pools all their pairs (Conger's kappa)",
                "共有 {raters} 位标注者，cohen_kappa 合并了所有两两组合（Conger's kappa）",
                raters=raters,
            )


@dataclass(frozen=True, kw_only=True)
class GwetAC(LabelMetric):
    """Gwet's AC1. Only the items that are hard to label are taken to agree by chance."""

    def reduce(self, totals: Totals) -> Floats:
        shares = ratio(totals["labels"], totals["items"][:, None])
        chance = ratio((shares * (1 - shares)).sum(1), totals.keys.height - 1)
        return corrected(ratio(totals["observed"], totals["items"]), 1 - chance)

    def details(self, totals: Totals) -> Mapping[str, float]:
        return {"categories": totals.keys.height}

    def why_undefined(self, totals: Totals) -> Note:
        if not totals["items"].any():
            return NOTHING_SHARED
        return Note(
            "only one label occurs; state the others with --order",
            "只出现了一个标签；请用 --order 列出其余标签",
        )


DEFINITIONS = (
    Definition(
        "agreement",
        Agreement,
        "The share of pairs of ratings of one item that are equal, averaged over the items.",
        "It is high by chance alone when one label is far more common than the others.",
    ),
    Definition(
        "cohen_kappa",
        CohenKappa,
        "Agreement beyond what each rater's own habits would give by chance. Weights use the "
        "labels' real values. With more than two raters it pools all pairs (Conger's kappa).",
        "It is low when nearly all items have one label, however well the raters agree.",
    ),
    Definition(
        "fleiss_kappa",
        FleissKappa,
        "Agreement beyond chance among any number of raters, who may differ from item to item.",
        "It ignores the order of a scale, and is low when nearly all items have one label.",
    ),
    Definition(
        "gwet_ac",
        GwetAC,
        "Gwet's AC1: agreement beyond chance that stays steady when one label dominates.",
        "It is kind to raters who always pick the common label, and rises with unused labels.",
    ),
)
