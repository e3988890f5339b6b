"""Measures for which a document is either relevant or not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.family import Definition
from textgauge.metrics.ranking.hits import Hits
from textgauge.metrics.ranking.measure import RelevanceMeasure, TopMeasure


@dataclass(frozen=True, kw_only=True)
class Precision(TopMeasure):
    def values(self, hits: Hits) -> Floats:
        return ratio(self.found(hits).total(), self.k or hits.depth, 0.0)


@dataclass(frozen=True, kw_only=True)
class Recall(TopMeasure):
    def values(self, hits: Hits) -> Floats:
        return ratio(self.found(hits).total(), self.relevant_count(hits), 0.0)


@dataclass(frozen=True, kw_only=True)
class Hit(TopMeasure):
    binary: ClassVar[bool] = True

    def values(self, hits: Hits) -> Floats:
        return np.minimum(self.found(hits).total(), 1.0)


@dataclass(frozen=True, kw_only=True)
class ReciprocalRank(TopMeasure):
    def values(self, hits: Hits) -> Floats:
        found = self.found(hits)
        return found.total((found.places() == 1) / found.rank)


@dataclass(frozen=True, kw_only=True)
class AveragePrecision(TopMeasure):
    def values(self, hits: Hits) -> Floats:
        found = self.found(hits)
        return ratio(found.total(found.places() / found.rank), self.relevant_count(hits), 0.0)

    def settings(self) -> Mapping[str, object]:
        # Other tools divide a cut sum by k, or by the relevant documents that were retrieved.
        return {**super().settings(), "denominator": "all_relevant"}


@dataclass(frozen=True, kw_only=True)
class RPrecision(RelevanceMeasure):
    def values(self, hits: Hits) -> Floats:
        found, relevant = self.relevant(hits.found), self.relevant_count(hits)
        return ratio(found.total(found.rank <= relevant[found.query]), relevant, 0.0)


@dataclass(frozen=True, kw_only=True)
class Bpref(RelevanceMeasure):
    def values(self, hits: Hits) -> Floats:
        # As in trec_eval, a negative grade marks a document that was pooled but not judged.
        judged, relevant = hits.found.at_least(0), self.relevant_count(hits)
        irrelevant = hits.ideal.at_least(0).total() - relevant
        found = self.relevant(judged)
        irrelevant_above = judged.places()[judged.grade >= self.min_grade] - found.places()
        most = np.minimum(relevant, irrelevant)[found.query]
        penalty = ratio(np.minimum(irrelevant_above, most), most, 0.0)
        return ratio(found.total(1 - penalty), relevant, 0.0)


DEFINITIONS = [
    Definition(
        "precision",
        Precision,
        "The share of the top k places that hold a relevant document; with no k, the share of "
        "all that was retrieved.",
        "It ignores the order within the top k, and cannot reach 1 for a query with fewer than k "
        "relevant documents.",
    ),
    Definition(
        "recall",
        Recall,
        "The share of a query's relevant documents that are in the top k.",
        "It rises with k whatever the order, and knows only the relevant documents that someone "
        "has judged.",
    ),
    Definition(
        "hit",
        Hit,
        "The share of queries with a relevant document in the top k.",
        "One relevant document at rank k counts as much as a perfect list. Some papers call "
        "this recall@k.",
    ),
    Definition(
        "mrr",
        ReciprocalRank,
        "The mean of one over the rank of the first relevant document.",
        "It ignores every later document, and a slip from rank 1 to 2 costs as much as one from "
        "2 to nowhere.",
    ),
    Definition(
        "map",
        AveragePrecision,
        "The precision at each relevant document's rank, averaged over all of the query's "
        "relevant documents, retrieved or not.",
        "It ignores grades, and map@k cannot reach 1 for a query with more than k relevant "
        "documents. Tools that divide by k or by those retrieved report more.",
    ),
    Definition(
        "r_precision",
        RPrecision,
        "Precision at rank R, where R is the query's count of relevant documents.",
        "With one relevant document per query it is just precision@1.",
    ),
    Definition(
        "bpref",
        Bpref,
        "How rarely documents judged irrelevant stand above relevant ones. Unjudged documents "
        "are ignored.",
        "If no document is judged irrelevant, it is recall and says nothing about order.",
    ),
]
