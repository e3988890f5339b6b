"""Agreement on entities. Chance is not corrected for: spans that nobody marked have no count."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, offsets_of, ranges, ratio
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Breakdown, Definition
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.agree.votes import has_spans, shared_ratings
from textgauge.metrics.ner.counts import EntityCounts, Match


@dataclass(frozen=True)
class PairedEntities(Statistic):
    """NER's counts for every pair of an item's raters, one of them standing as the reference."""

    match: Match

    def count(self, examples: Examples) -> Tally:
        ratings, sizes = shared_ratings(examples)
        spans, index = ratings.struct.field("label"), np.arange(len(ratings))
        later = np.repeat(offsets_of(sizes)[1:], sizes) - index - 1
        first, second = np.repeat(index, later), ranges(index + 1, later)
        pairs = pl.DataFrame({"reference": spans.gather(first), "prediction": spans.gather(second)})
        tally = EntityCounts(self.match, "conll", "bio").count(Examples("ner", pairs))
        return tally.regroup(np.repeat(np.arange(len(sizes)), sizes)[first], len(sizes))


@dataclass(frozen=True, kw_only=True)
class SpanF1(Metric):
    match: Match = option(
        "exact",
        "When two spans of one type agree: the same start and end (exact), any shared position "
        "(overlap), or position by position (token).",
    )
    per_label: bool = False

    @property
    def statistic(self) -> Statistic:
        return PairedEntities(self.match)

    def settle(self, examples: Examples) -> Self:
        if not has_spans(examples):
            raise InputError(
                "span_f1 compares spans, and these ratings are labels", "Use alpha or cohen_kappa."
            )
        return self

    def reduce(self, totals: Totals) -> Floats:
        return ratio(2 * self._pool(totals["hits"]), self._pool(_marked(totals)))

    def support(self, totals: Totals) -> Floats:
        return self._pool(_marked(totals) - totals["hits"])

    def why_undefined(self, totals: Totals) -> Note:
        return Note("no item with two raters holds a span", "有两位标注者的条目中没有任何实体")

    def _pool(self, counts: Floats) -> Floats:
        return counts if self.per_label else counts.sum(1)


def _marked(totals: Totals) -> Floats:
    return totals["gold"] + totals["predicted"]


def _spans_compared(totals: Totals) -> Mapping[str, int]:
    return dict(zip(totals.keys["label"], map(int, _marked(totals)[0]), strict=True))


def by_type(match: Match) -> Breakdown:
    column = SpanF1(name="span_f1", match=match, per_label=True)
    return Breakdown({"span_f1": column}, _spans_compared)


DEFINITIONS = (
    Definition(
        "span_f1",
        SpanF1,
        "The F1 of one rater's entities against another's, pooled over all pairs of raters.",
        "An exact match counts a boundary that is one character off as a full disagreement.",
        fixed={"per_label": False},
    ),
)
