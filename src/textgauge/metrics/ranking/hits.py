"""Where each query's judged documents stand in its ranking: all that any measure needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, Ints, Numbers, offsets_of
from textgauge.core.examples import Examples
from textgauge.text.lists import flatten


@dataclass(frozen=True, eq=False)
class Graded:
    """Judged documents of `size` queries, in order of query and then of rank."""

    size: int
    query: Ints
    rank: Ints
    grade: Floats

    def where(self, chosen: Bools) -> "Graded":
        return Graded(self.size, self.query[chosen], self.rank[chosen], self.grade[chosen])

    def top(self, k: int | None) -> "Graded":
        return self if k is None else self.where(self.rank <= k)

    def at_least(self, grade: float) -> "Graded":
        return self.where(self.grade >= grade)

    def total(self, values: Numbers | None = None) -> Floats:
        """For each query, the sum of its documents' values, or else their count."""
        return np.bincount(self.query, values, self.size).astype(np.float64, copy=False)

    def places(self) -> Ints:
        """Each document's place among these documents of its query, from 1."""
        return _places(self.query)

    def best_first(self) -> "Graded":
        """The same documents at the top of their rankings, in order of grade."""
        order = np.lexsort((-self.grade, self.query))
        return replace(self, rank=self.places(), grade=self.grade[order])


@dataclass(frozen=True, eq=False)
class Hits:
    found: Graded
    """The judged documents that were retrieved."""
    ideal: Graded
    """All judged documents, in the best order."""
    depth: Ints
    """How many documents each query retrieved."""


class Matching:
    """The examples' rankings, matched with their judgments."""

    def __init__(self, examples: Examples) -> None:
        self.size = len(examples)
        self.judged = _flatten(examples.reference)
        self.ranked = _flatten(examples.prediction).join(
            self.judged, on=["row", "document"], how="left", maintain_order="left"
        )
        self._query, self._rank = self.ranked["row"].to_numpy(), self.ranked["rank"].to_numpy()
        self._grade = self.ranked["grade"].to_numpy().astype(np.float64, copy=False)
        self._is_judged = ~np.isnan(self._grade)

    @cached_property
    def hits(self) -> Hits:
        query = self.judged["row"].to_numpy()
        grade = self.judged["grade"].to_numpy().astype(np.float64, copy=False)
        depth = np.zeros(self.size, dtype=np.int64)
        last = np.flatnonzero(np.diff(self._query, append=self.size))
        depth[self._query[last]] = self._rank[last]
        return Hits(
            Graded(self.size, self._query, self._rank, self._grade).where(self._is_judged),
            Graded(self.size, query, _places(query), grade).best_first(),
            depth,
        )

    def tie_extremes(self) -> tuple[Hits, Hits] | None:
        """The hits with ties in their worst and best order; None if no judged document ties."""
        if "score" not in self.ranked:
            return None
        score = self.ranked["score"].to_numpy()
        opens = np.ones(len(score) + 1, dtype=bool)
        opens[1:-1] = (score[1:] != score[:-1]) | (self._query[1:] != self._query[:-1])
        if (opens[:-1] & opens[1:])[self._is_judged].all():
            return None
        found, bounds = self.hits.found, np.flatnonzero(opens)
        tie = np.cumsum(opens[:-1])[self._is_judged] - 1
        above = _places(tie) - 1
        below = np.bincount(tie)[tie] - above - 1
        worst = replace(
            found,
            rank=self._rank[bounds[tie + 1] - 1] - below,
            grade=found.grade[np.lexsort((found.grade, tie))],
        )
        best = replace(
            found,
            rank=self._rank[bounds[tie]] + above,
            grade=found.grade[np.lexsort((-found.grade, tie))],
        )
        return replace(self.hits, found=worst), replace(self.hits, found=best)


def _flatten(lists: pl.Series) -> pl.DataFrame:
    """The lists' records one under the other, each with the `row` that it came from."""
    records, lengths = flatten(lists)
    row = pl.Series("row", np.repeat(np.arange(len(lists)), lengths))
    return records.struct.unnest().hstack([row])


def _places(group: Ints) -> Ints:
    """Each item's place in its group, from 1. The groups are sorted."""
    return np.arange(1, len(group) + 1) - offsets_of(np.bincount(group))[group]
