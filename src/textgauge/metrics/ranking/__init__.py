"""Ranking: how well a system orders documents for a query.

An example is one judged query.

- `reference` lists ``{document, grade}``, each document once.
- `prediction` lists ``{document, rank, score}``, best first, with ranks from 1. `score` is null
  where the system gave only an order. The list is null for a query that the run lacks.

A prediction holds the top 100 documents. Of deeper ones it holds those that a measure can need:
the judged ones, those tied with them, and the last. So read a document's place from its `rank`.
"""

from textgauge.core.family import Family
from textgauge.metrics.ranking.diagnosis import diagnose, evidence

DEFAULTS = ("ndcg@10", "mrr", "map", "precision@10", "recall@100")

FAMILY = Family(defaults=lambda examples: DEFAULTS, diagnose=diagnose, evidence=evidence)
