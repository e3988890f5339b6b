"""The outcome of every threshold, as one sweep from the highest score down."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, ratio
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.tally import Totals
from textgauge.metrics.classification.matching import is_multi_label
from textgauge.metrics.classification.score_counts import ScoreCounts
from textgauge.metrics.classification.scores import Scores


@dataclass(frozen=True, eq=False)
class Sweep:
    """One label's counts: a row per weighting, and a column per score from the highest down."""

    label: str
    columns: slice
    """Where it stands among the keys."""
    negated_scores: pl.Series
    positive: Floats
    negative: Floats

    @cached_property
    def scores(self) -> Floats:
        return (0.0 - self.negated_scores).to_numpy()

    @cached_property
    def hits(self) -> Floats:
        """The positives at or above each score."""
        return np.cumsum(self.positive, axis=1)

    @cached_property
    def false_alarms(self) -> Floats:
        return np.cumsum(self.negative, axis=1)

    @cached_property
    def positives(self) -> Floats:
        total: Floats = self.positive.sum(axis=1)
        return total

    @cached_property
    def negatives(self) -> Floats:
        total: Floats = self.negative.sum(axis=1)
        return total

    @cached_property
    def precision(self) -> Floats:
        return ratio(self.hits, self.hits + self.false_alarms, otherwise=0.0)

    @cached_property
    def recall(self) -> Floats:
        return ratio(self.hits, self.hits[:, -1:])


def sweeps(totals: Totals) -> Iterator[Sweep]:
    """The sweep of each label of a `ScoreCounts`."""
    labels, negated = totals.keys["label"], totals.keys["negated_score"]
    start = 0
    while start < len(labels):
        columns = slice(start, labels.search_sorted(labels[start], "right"))
        positive, negative = totals["positive"][:, columns], totals["negative"][:, columns]
        yield Sweep(labels[start], columns, negated[columns], positive, negative)
        start = columns.stop


@dataclass(frozen=True, kw_only=True)
class SweepMetric(Metric):
    """A metric of how the scores order the examples."""

    label: str | None = option(None, "The label to score against all the rest.")
    grid: int | None = option(
        None,
        "Round scores down to steps of 1/grid, such as grid=1000. It bounds the memory of a "
        "stream, and the time of a bootstrap.",
    )

    exchangeable: ClassVar[bool] = False
    from_scores: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.grid is not None and not 1 <= self.grid <= 10**9:
            raise InputError(
                f"grid cannot be {self.grid}", "Give the steps from 0 to 1, such as grid=1000."
            )

    @property
    def statistic(self) -> Statistic:
        return ScoreCounts(self.label, self.grid)

    def settle(self, examples: Examples) -> Self:
        labels = Scores.of(examples).labels
        if self.label is not None and self.label not in labels:
            raise InputError(
                f"the predictions have no scores for the label {self.label!r}",
                suggest(self.label, labels),
            )
        is_binary = len(labels) == 1 or (labels == ["0", "1"] and not is_multi_label(examples))
        return replace(self, label=labels[-1]) if self.label is None and is_binary else self

    def check(self, totals: Totals) -> Iterable[Note]:
        seen = {sweep.label: (sweep.positives + sweep.negatives)[0] for sweep in sweeps(totals)}
        if len(set(seen.values())) > 1:
            raise InputError(
                f"only some batches or shards have scores for {min(seen, key=seen.__getitem__)!r}",
                "Give a score for every label in each.",
            )
        return ()

    def why_undefined(self, totals: Totals) -> Note:
        return Note(
            "it needs examples both with and without the label",
            "需要同时有带该标签和不带该标签的样本",
        )
