"""The counts behind every score of labels, and the labels that a score runs over."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats
from textgauge.core.errors import InputError, listing, suggest
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Count, Tally, Totals

LabelSet = Literal["reference", "union"] | tuple[str, ...]

LONGEST_LABEL_SHOWN = 40


class LabelCounts(Statistic):
    """A statistic with the key ``label`` and the keyed counts ``hits``, ``predicted``, ``gold``.

    Where each item must get exactly one label, the plain count ``unanswered`` holds the items
    that got none. They are wrong predictions that belong to no label.
    """

    def notes(self, totals: Totals) -> Iterable[Note]:
        stray = np.where(in_reference(totals), 0, totals["predicted"][0])
        if stray.any():
            yield Note(
                "{count:prediction has|predictions have} a label that the reference never uses, "
                "which counts as wrong: {labels}",
                "{count:,} 个预测的标签未在参考答案中出现，按错误计：{labels}",
                count=int(stray.sum()),
                labels=name_labels(
                    totals, np.argsort(-stray, kind="stable")[: np.count_nonzero(stray)]
                ),
            )


def label_tally(size: int, labels: pl.Series, **counts: Count) -> Tally:
    """A tally over `labels`, which are sorted and distinct, as `factorize` gives them."""
    return Tally(size, counts, labels.to_frame("label"))


def unanswered(totals: Totals) -> Floats:
    return totals["unanswered"] if "unanswered" in totals else np.zeros(len(totals["gold"]))


def in_reference(totals: Totals) -> Bools:
    """Which labels the whole test set's reference uses."""
    used: Bools = totals.whole["gold"][0] > 0
    return used


def members(totals: Totals, labels: LabelSet) -> Bools:
    """Which of the keys are in the label set. It is the same for every slice and resample."""
    if labels == "reference":
        return in_reference(totals)
    if labels == "union":
        either: Bools = in_reference(totals) | (totals.whole["predicted"][0] > 0)
        return either
    return totals.keys["label"].is_in(labels).to_numpy()


def supports(totals: Totals, labels: LabelSet) -> Mapping[str, int]:
    """Each label of the set, with its count in the reference."""
    chosen = members(totals, labels)
    counts = totals["gold"][0, chosen].round().astype(int).tolist()
    return dict(zip(totals.keys["label"].filter(chosen), counts, strict=True))


def require_label(label: str, known: Iterable[str]) -> None:
    known = list(known)
    if label not in known:
        raise InputError(f"no example has the label {label!r}", suggest(label, known))


def name_labels(totals: Totals, positions: Iterable[int]) -> str:
    """The first few of these labels, for a note. A model's stray answer may run to pages."""
    names = totals.keys["label"].gather(list(positions))
    return listing(
        name if len(name) <= LONGEST_LABEL_SHOWN else f"{name[:LONGEST_LABEL_SHOWN]}…"
        for name in names
    )
