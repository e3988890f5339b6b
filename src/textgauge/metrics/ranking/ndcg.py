"""Normalised discounted cumulative gain."""

import sys
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.family import Definition
from textgauge.core.options import option
from textgauge.metrics.ranking.hits import Graded, Hits
from textgauge.metrics.ranking.measure import TopMeasure


@dataclass(frozen=True, kw_only=True)
class Ndcg(TopMeasure):
    min_grade: int | float = option(0, "Lower grades gain nothing. By default any above 0 gains.")
    gain: Literal["linear", "exp"] = option("linear", "A document gains its grade, or 2^grade - 1.")

    @property
    def lowest_relevant(self) -> float:
        return self.min_grade or sys.float_info.min

    def values(self, hits: Hits) -> Floats:
        ideal = self.relevant(hits.ideal.top(self.k))
        highest = ideal.total(ideal.grade * (ideal.rank == 1))
        gained, possible = (self._gained(side, highest) for side in (self.found(hits), ideal))
        return np.minimum(ratio(gained, possible, 0.0), 1.0)

    def _gained(self, documents: Graded, highest: Floats) -> Floats:
        # Gains are relative to the query's highest grade: 2^grade overflows on click counts.
        grade, top = documents.grade, highest[documents.query]
        gains = grade / top if self.gain == "linear" else np.exp2(grade - top) - np.exp2(-top)
        return documents.total(gains / np.log2(documents.rank + 1.0))


DEFINITIONS = [
    Definition(
        "ndcg",
        Ndcg,
        "The grades of the retrieved documents, discounted by rank, as a share of what the best "
        "order of all judged documents would gain.",
        "An unjudged document gains nothing, so a system unlike those that were judged looks "
        "worse than it is; read judged@k beside it. The two gains are not comparable.",
    )
]
