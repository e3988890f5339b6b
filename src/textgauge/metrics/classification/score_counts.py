"""Examples counted by their score, which keeps ties exact and lets shards add up."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, Ints
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.classification.scores import Scores, unscored

_KEYS = {"label": pl.String, "negated_score": pl.Float64}


@dataclass(frozen=True)
class ScoreCounts(Statistic):
    """``positive`` and ``negative`` examples, keyed by ``label`` and ``negated_score``.

    Keys ascend, so negating puts each label's highest score first.
    """

    label: str | None = None
    grid: int | None = None

    def count(self, examples: Examples) -> Tally:
        scores = Scores.of(examples)
        labels = [label for label in scores.labels if self.label in {None, label}]
        key = np.empty((len(labels), len(examples)), dtype=np.int64)
        row, positive = np.empty_like(key), np.empty(key.shape, dtype=bool)
        keys, width = [pl.DataFrame(schema=_KEYS)], 0
        for index, label in enumerate(labels):
            holds = scores.holds(label)
            negated, row[index] = _sort(-self._on_grid(_filled(scores, label, holds)))
            positive[index] = holds[row[index]]
            is_new = np.ones(len(negated), dtype=bool)
            is_new[1:] = negated[1:] != negated[:-1]
            np.cumsum(is_new, out=key[index])
            key[index] += width - 1
            keys.append(pl.select(label=pl.lit(label), negated_score=pl.Series(negated[is_new])))
            width += keys[-1].height
        sides = {"positive": np.flatnonzero(positive), "negative": np.flatnonzero(~positive)}
        counts: dict[str, Count] = {
            name: Entries(key.ravel()[cells], row.ravel()[cells]) for name, cells in sides.items()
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


def _filled(scores: Scores, label: str, holds: Bools) -> Floats:
    """A label that an answer leaves out ranks last. No answer ranks wherever it is most wrong."""
    values = scores.values(label)
    absent = np.isnan(values)
    if not absent.any():
        return values
    return np.where(absent, np.where(scores.missing & ~holds, np.inf, -np.inf), values)


def _sort(values: Floats) -> tuple[Floats, Ints]:
    """The values in order, and where each came from.

    Sorting is several times faster than `argsort`, so each value carries its position in its
    lowest bits. That leaves only near-ties out of order, for an adaptive sort to mend.
    """
    low_bits = (1 << len(values).bit_length()) - 1
    largest = np.finfo(np.float64).max
    tagged = values.clip(-largest, largest).view(np.int64)
    tagged &= ~low_bits
    tagged |= np.arange(len(values))
    tagged.view(np.float64).sort()
    order = tagged & low_bits
    nearly = values[order]
    mended = np.argsort(nearly, kind="stable")
    return nearly[mended], order[mended]
