"""The statistics of predicted labels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Bools, Floats, Ints
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.classification.matching import Choices, Sets, match
from textgauge.metrics.labels.confusion import confusion_tally
from textgauge.metrics.labels.counts import LabelCounts, label_tally, name_labels


@dataclass(frozen=True)
class ClassCounts(LabelCounts):
    """The counts per label, and plain counts of ``examples`` and of the wholly ``correct``."""

    def count(self, examples: Examples) -> Tally:
        matched = match(examples)
        correct = matched.correct
        keyed = _of_sets(matched) if isinstance(matched, Sets) else _of_choices(matched, correct)
        everyone = np.ones(len(examples), dtype=bool)
        return label_tally(
            len(examples), matched.labels, examples=everyone, correct=correct, **keyed
        )

    def notes(self, totals: Totals) -> Iterable[Note]:
        yield from super().notes(totals)
        if not is_single_label(totals) or not totals.keys.height:
            return
        gold, examples = totals["gold"][0], totals["examples"][0]
        if totals["correct"][0] <= gold.max() < examples:
            yield Note(
                "accuracy does not beat always answering {label}, which would get {share:.3f}",
                "准确率没有超过一律回答“{label}”的做法（{share:.3f}）",
                label=name_labels(totals, [int(gold.argmax())]),
                share=float(gold.max() / examples),
            )


@dataclass(frozen=True)
class ClassConfusion(Statistic):
    def count(self, examples: Examples) -> Tally:
        matched = match(examples)
        row = matched.row if isinstance(matched, Sets) else None
        return confusion_tally(
            len(examples), matched.labels, matched.reference, matched.prediction, row
        )


def is_single_label(totals: Totals) -> bool:
    return "unanswered" in totals


def majority(totals: Totals) -> Totals:
    """The totals of a system that always answers with the commonest label."""
    gold = totals["gold"]
    is_commonest = np.arange(gold.shape[1]) == gold.argmax(axis=1, keepdims=True)
    changed: dict[str, Floats] = {
        "hits": gold * is_commonest,
        "predicted": totals["examples"][:, None] * is_commonest,
        "correct": gold.max(axis=1),
        "unanswered": np.zeros(len(gold)),
    }
    return totals.derive(lambda name: changed[name] if name in changed else totals[name])


def _of_choices(choices: Choices, correct: Bools) -> dict[str, Count]:
    answered = choices.prediction >= 0
    return {
        "hits": Entries(choices.reference, weight=correct),
        "predicted": Entries(choices.prediction)
        if answered.all()
        else Entries(np.maximum(choices.prediction, 0), weight=answered),
        "gold": Entries(choices.reference),
        "unanswered": ~answered,
    }


def _of_sets(sets: Sets) -> dict[str, Count]:
    def entries(code: Ints, kept: Bools) -> Entries:
        return Entries(code[kept], sets.row[kept])

    return {
        "hits": entries(sets.reference, sets.reference == sets.prediction),
        "predicted": entries(sets.prediction, sets.prediction >= 0),
        "gold": entries(sets.reference, sets.reference >= 0),
    }
