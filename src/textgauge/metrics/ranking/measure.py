"""What the ranking measures share: a value per query, counted in one pass, then averaged."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Floats, Numbers
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.parallel import map_chunks
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.mean import Mean
from textgauge.metrics.ranking.hits import Graded, Hits, Matching
from textgauge.text.lists import lengths_of

DEEPEST_CUT = 10**9
CHUNK_DOCUMENTS = 2**17


@dataclass(frozen=True, kw_only=True)
class Measure(Mean):
    """The mean over judged queries of a value from 0 to 1."""

    @abstractmethod
    def values(self, hits: Hits) -> Floats:
        """Each query's value."""

    @property
    def statistic(self) -> Statistic:
        return QueryValues((self,))

    @property
    def column(self) -> str:
        return str(self)

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), "ties": "trec_eval"}


@dataclass(frozen=True, kw_only=True)
class CutMeasure(Measure):
    """A measure that can stop at a rank."""

    k: int | None = option(None, "Count only the top k documents; all of them by default.")

    def __post_init__(self) -> None:
        if self.k is not None and not 1 <= self.k <= DEEPEST_CUT:
            raise InputError(
                f"{self.name} cannot be cut at rank {self.k}",
                f"Use a cut-off from 1 to {DEEPEST_CUT:,}, as in {self.name}@10.",
            )


@dataclass(frozen=True, kw_only=True)
class RelevanceMeasure(Measure):
    """A measure of the documents that are relevant enough."""

    min_grade: int | float = option(1, "The lowest grade that counts as relevant.")

    def __post_init__(self) -> None:
        if self.min_grade < 0:
            raise InputError(
                f"min_grade cannot be {self.min_grade}", "A negative grade is never relevant."
            )
        if self.min_grade == int(self.min_grade):
            # 2 and 2.0 are one metric, with one signature.
            object.__setattr__(self, "min_grade", int(self.min_grade))

    @property
    def lowest_relevant(self) -> float:
        return self.min_grade

    def relevant(self, documents: Graded) -> Graded:
        return documents.at_least(self.lowest_relevant)

    def relevant_count(self, hits: Hits) -> Floats:
        """How many relevant documents each query has, retrieved or not."""
        return self.relevant(hits.ideal).total()


@dataclass(frozen=True, kw_only=True)
class TopMeasure(CutMeasure, RelevanceMeasure):
    """A measure of the relevant documents among the top k."""

    def __post_init__(self) -> None:
        CutMeasure.__post_init__(self)
        RelevanceMeasure.__post_init__(self)

    def found(self, hits: Hits) -> Graded:
        return self.relevant(hits.found.top(self.k))


@dataclass(frozen=True)
class QueryValues(Statistic):
    """Each measure's value, how far tied scores could move it, and whether it had a chance."""

    measures: tuple[Measure, ...]

    def fuse(self, other: Statistic) -> Statistic | None:
        if not isinstance(other, QueryValues):
            return None
        return QueryValues(tuple(dict.fromkeys(self.measures + other.measures)))

    def count(self, examples: Examples) -> Tally:
        # A few queries at a time, so that matching their documents takes little memory.
        documents = (lengths_of(examples.prediction) + lengths_of(examples.reference)).sum()
        queries = max(int(len(examples) * CHUNK_DOCUMENTS / (documents or 1)), 1)
        parts = map_chunks(
            lambda rows: self._counts(examples.take(rows)), len(examples), queries, "Scoring"
        )
        return Tally(
            len(examples), {n: np.concatenate([part[n] for part in parts]) for n in parts[0]}
        )

    def _counts(self, examples: Examples) -> dict[str, Numbers]:
        matching = Matching(examples)
        hits, extremes = matching.hits, matching.tie_extremes()
        counts: dict[str, Numbers] = {"examples": np.ones(len(examples))}
        for measure in self.measures:
            name, values = measure.column, measure.values(hits)
            worst, best = map(measure.values, extremes) if extremes else (values, values)
            counts |= {name: values, f"{name} worst": worst, f"{name} best": best}
            if isinstance(measure, RelevanceMeasure):
                counts[f"{name} hopeless"] = measure.relevant_count(hits) == 0
        return counts

    def notes(self, totals: Totals) -> Iterable[Note]:
        yield from self._hopeless_notes(totals)
        yield from self._tie_notes(totals)

    def _hopeless_notes(self, totals: Totals) -> Iterable[Note]:
        names_by_count: dict[int, list[str]] = {}
        for name in (measure.column for measure in self.measures):
            if f"{name} hopeless" in totals and (count := int(totals[f"{name} hopeless"][0])):
                names_by_count.setdefault(count, []).append(name)
        for count, names in names_by_count.items():
            yield Note(
                "{queries:query has|queries have} no relevant document, "
                "so any system scores 0 there ({names})",
                "{queries:,} 个查询没有相关文档，任何系统在其上都得 0 分（{names}）",
                queries=count,
                names=", ".join(names),
            )

    def _tie_notes(self, totals: Totals) -> Iterable[Note]:
        ranges = []
        for name in (measure.column for measure in self.measures):
            worst, best = (
                f"{totals[f'{name} {end}'][0] / max(totals['examples'][0], 1):.4f}"
                for end in ("worst", "best")
            )
            if worst != best:
                ranges.append(f"{name} {worst}–{best}")
        if ranges:
            yield Note(
                "tied scores are ordered by document id, as in trec_eval; "
                "other orders of the ties give {ranges}",
                "得分并列的文档按 trec_eval 的规则以文档编号排序；换一种顺序可得 {ranges}",
                ranges=", ".join(ranges),
            )
