"""Examples counted by their score, from which every threshold's outcome follows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, ratio
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.classification.matching import is_multi_label
from textgauge.metrics.classification.scores import Scores, unscored

_KEYS = {"label": pl.String, "score": pl.Float64}


@dataclass(frozen=True)
class ScoreCounts(Statistic):
    """``positive`` and ``negative`` examples, keyed by ``label`` and ``score``."""

    label: str | None = None
    grid: int | None = None

    def count(self, examples: Examples) -> Tally:
        scores = Scores.of(examples)
        labels = [label for label in scores.labels if self.label in {None, label}]
        missing = scores.missing()
        key = np.empty((len(labels), len(examples)), dtype=np.int64)
        row, positive = np.empty_like(key), np.empty(key.shape, dtype=bool)
        keys, width = [pl.DataFrame(schema=_KEYS)], 0
        for index, label in enumerate(labels):
            holds = scores.holds(label)
            values = self._on_grid(_fill(scores.values(label), holds, missing))
            row[index] = order = np.argsort(values)
            positive[index], values = holds[order], values[order]
            is_new = np.ones(len(values), dtype=bool)
            is_new[1:] = values[1:] != values[:-1]
            key[index] = np.cumsum(is_new) + (width - 1)
            keys.append(pl.select(label=pl.lit(label), score=pl.Series(values[is_new])))
            width += keys[-1].height
        counts: dict[str, Count] = {
            "positive": Entries(key[positive], row[positive]),
            "negative": Entries(key[~positive], row[~positive]),
        }
        if self.label is None:
            counts["unscored"] = unscored(examples, labels)
        return Tally(len(examples), counts, pl.concat(keys))

    def notes(self, totals: Totals) -> Iterable[Note]:
        if self.label is None and (count := int(totals["unscored"][0])):
            yield Note(
                "{count:example has|examples have} a label that the system gives no score for; "
                "averages from scores leave such labels out",
                "{count:,} 条样本的标签没有对应的分数，基于分数的平均值不含这些标签",
                count=count,
            )

    def _on_grid(self, values: Floats) -> Floats:
        """Each score moved down to the nearest step, so that steps are true thresholds."""
        if self.grid is None:
            return values
        steps = np.rint(values * self.grid)
        on_grid: Floats = (steps - (steps / self.grid > values)) / self.grid
        return on_grid


def _fill(values: Floats, holds: Bools, missing: Bools) -> Floats:
    """A label that an answer leaves out ranks last. No answer ranks wherever it is most wrong."""
    absent = np.isnan(values)
    if not absent.any():
        return values
    return np.where(absent, np.where(missing & ~holds, np.inf, -np.inf), values)


@dataclass(frozen=True, eq=False)
class Sweep:
    """One label's counts: a row per weighting, and a column per score from the highest down."""

    label: str
    columns: slice
    """Where it stands among the keys, which run from the lowest score up."""
    scores: Floats
    positive: Floats
    negative: Floats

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
    labels, scores = totals.keys["label"], totals.keys["score"]
    start = 0
    while start < len(labels):
        columns = slice(start, labels.search_sorted(labels[start], "right"))
        yield Sweep(
            labels[start],
            columns,
            scores[columns].to_numpy()[::-1],
            totals["positive"][:, columns][:, ::-1],
            totals["negative"][:, columns][:, ::-1],
        )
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

    def why_undefined(self, totals: Totals) -> Note:
        return Note(
            "it needs examples both with and without the label",
            "需要同时有带该标签和不带该标签的样本",
        )
