"""Precision, recall and F1: of one label, of each label, or averaged over labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textgauge.core.arrays import Bools, Floats, ratio
from textgauge.core.errors import InputError, listing
from textgauge.core.metric import Metric, Trials
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import SHARE, Scale
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.labels.counts import (
    LabelSet,
    in_reference,
    members,
    name_labels,
    require_label,
    unanswered,
)

Part = Literal["precision", "recall", "f1"]
Average = Literal["micro", "macro", "weighted", "one", "each"]

FEW_EXAMPLES = 10
AVERAGE_OF_SHARES = Scale(0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class LabelScore(Metric):
    """Reduces a `LabelCounts`. A task's subclass gives `statistic`, and any options of its own."""

    part: Part = "f1"
    average: Average = "micro"
    """``one`` scores `label` alone; ``each`` gives a column per label, for a breakdown."""
    label: str | None = option(None, "The label to score. Where the labels are 0 and 1, it is 1.")
    labels: LabelSet = option(
        "reference",
        "The labels to average over: the reference's, the union with those predicted "
        "(as scikit-learn), or a list such as a|b|c.",
    )

    def __post_init__(self) -> None:
        if self.label == "" or not self.labels or "" in tuple(self.labels):
            raise InputError(f"{self.name} was given an empty label", "Name a label after the =.")

    @property
    def scale(self) -> Scale:
        return AVERAGE_OF_SHARES if self.average == "macro" else SHARE

    def reduce(self, totals: Totals) -> Floats:
        if self.average not in {"macro", "weighted"}:
            return ratio(*fraction(self.part, *self.counts(totals)))
        hits, predicted, gold = self._each(totals)
        scores = ratio(*fraction(self.part, hits, predicted, gold), otherwise=0.0)
        weights = gold if self.average == "weighted" else self._present(predicted, gold)
        return np.minimum(ratio((scores * weights).sum(axis=1), weights.sum(axis=1)), 1.0)

    def counts(self, totals: Totals) -> tuple[Floats, Floats, Floats]:
        """The hits, predictions and reference items that the score rests on."""
        hits, predicted, gold = self._each(totals)
        if self.average == "each":
            return hits, predicted, gold
        unlabelled = unanswered(totals) if self.pools_everything else 0.0
        return hits.sum(axis=1), predicted.sum(axis=1) + unlabelled, gold.sum(axis=1)

    @property
    def pools_everything(self) -> bool:
        """Whether every prediction counts, even of a label that the reference lacks."""
        return self.average == "micro" and isinstance(self.labels, str)

    def shares(self, totals: Totals) -> Trials | None:
        if self.average != "macro":
            return None
        counts = self._each(totals)
        present = self._present(*counts[1:])
        return as_trials(self.part, *(count[present] for count in counts))

    def support(self, totals: Totals) -> Floats:
        hits, predicted, gold = self.counts(totals)
        is_average = self.average in {"macro", "weighted"}
        return gold if is_average else as_trials(self.part, hits, predicted, gold).total

    def per_example(self, tally: Tally) -> Floats | None:
        if self.average not in {"micro", "one"}:
            return None
        chosen = self._chosen(tally.total).astype(np.float64)
        hits, predicted, gold = (tally.project({n: chosen}) for n in ("hits", "predicted", "gold"))
        if self.pools_everything and "unanswered" in tally.counts:
            predicted += tally.rows()["unanswered"]
        return ratio(*fraction(self.part, hits, predicted, gold))

    def check(self, totals: Totals) -> Iterable[Note]:
        known = totals.keys["label"]
        if self.average == "one" and self.label is None:
            self._require_binary(known.filter(in_reference(totals)).to_list())
        elif self.label is not None:
            require_label(self.label, known)
        elif not isinstance(self.labels, str):
            return self._check_declared(totals)
        return self._rare_labels(totals)

    def why_undefined(self, totals: Totals) -> Note:
        if self.part == "precision" and self.average in {"micro", "one", "each"}:
            return Note("there is no prediction to judge", "没有可判定的预测")
        return Note("the reference holds nothing to find", "参考答案中没有可找出的内容")

    def details(self, totals: Totals) -> Mapping[str, float]:
        if self.average != "macro":
            return {}
        _, predicted, gold = self._each(totals)
        return {"labels": int(self._present(predicted, gold).sum())}

    def settings(self) -> Mapping[str, object]:
        one = {"label": self._label, "labels": None} if self.average == "one" else {}
        return {**super().settings(), **one}

    @property
    def _label(self) -> str:
        return self.label or "1"

    def _chosen(self, totals: Totals) -> Bools:
        if self.pools_everything:
            return np.ones(totals.keys.height, dtype=bool)
        return members(totals, (self._label,) if self.average == "one" else self.labels)

    def _each(self, totals: Totals) -> tuple[Floats, Floats, Floats]:
        chosen = self._chosen(totals)
        columns = slice(None) if chosen.all() else chosen
        return (
            totals["hits"][:, columns],
            totals["predicted"][:, columns],
            totals["gold"][:, columns],
        )

    def _present(self, predicted: Floats, gold: Floats) -> Bools:
        """The labels that a macro average covers. Scoring an absent one as 0 would bias it."""
        if self.part == "recall" and self.labels != "union":
            return gold > 0
        return (gold > 0) | (predicted > 0)

    def _require_binary(self, labels: list[str]) -> None:
        if not labels or not set(labels) <= {"0", "1"}:
            example = labels[0] if labels else "NAME"
            raise InputError(
                f"a bare {self.part} could mean several things",
                f"Use macro_{self.part} (every label counts the same), micro_{self.part} (every "
                f"item does), weighted_{self.part}, or {self.part}(label={example}).",
            )

    def _check_declared(self, totals: Totals) -> Iterable[Note]:
        known = set(totals.keys["label"])
        absent = [label for label in self.labels if label not in known]
        if len(absent) == len(self.labels):
            require_label(absent[0], sorted(known))
        unused = Note(
            "labels that were named but never occur are left out: {labels}",
            "已指定但从未出现的标签不计入：{labels}",
            labels=listing(absent),
        )
        return [*([unused] if absent else []), *self._rare_labels(totals)]

    def _rare_labels(self, totals: Totals) -> Iterable[Note]:
        if self.average != "macro":
            return
        gold = totals["gold"][0]
        rare = np.flatnonzero(self._chosen(totals) & (gold > 0) & (gold < FEW_EXAMPLES))
        if len(rare):
            yield Note(
                "{rare:label has|labels have} fewer than {few} examples, "
                "which makes macro averages unsteady: {labels}",
                "{rare:,} 个标签的样本少于 {few} 条，宏平均因此不稳定：{labels}",
                rare=len(rare),
                few=FEW_EXAMPLES,
                labels=name_labels(totals, rare),
            )


def fraction(part: Part, hits: Floats, predicted: Floats, gold: Floats) -> tuple[Floats, Floats]:
    if part == "f1":
        return 2 * hits, predicted + gold
    return hits, predicted if part == "precision" else gold


def as_trials(part: Part, hits: Floats, predicted: Floats, gold: Floats) -> Trials:
    """F1 is 2J / (1 + J), where J is the share of hits among the items that either side gives."""
    if part == "f1":
        return Trials(hits, predicted + gold - hits, lambda share: 2 * share / (1 + share))
    return Trials(*fraction(part, hits, predicted, gold))
