"""How much of a ranking the judgments cover."""

from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.family import Definition
from textgauge.metrics.ranking.hits import Hits
from textgauge.metrics.ranking.measure import CutMeasure


@dataclass(frozen=True, kw_only=True)
class Judged(CutMeasure):
    def values(self, hits: Hits) -> Floats:
        shown = hits.depth if self.k is None else np.minimum(hits.depth, self.k)
        return ratio(hits.found.top(self.k).total(), shown, 0.0)


DEFINITIONS = [
    Definition(
        "judged",
        Judged,
        "The share of the documents in the top k that have a judgment, of any grade.",
        "It rates the judgments, not the system: where it is low, the other scores may be too low.",
    )
]
