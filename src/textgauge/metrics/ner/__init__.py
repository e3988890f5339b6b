"""Named-entity recognition, and any other task that finds labelled stretches of a text."""

from collections.abc import Sequence

from textgauge.core.examples import Examples
from textgauge.core.family import Breakdown, Family
from textgauge.core.metric import Metric
from textgauge.metrics.labels.manual import label_breakdown
from textgauge.metrics.ner.diagnosis import diagnose, evidence
from textgauge.metrics.ner.outcomes import EntityConfusion
from textgauge.metrics.ner.scores import EntityScore


def _breakdown(examples: Examples, metrics: Sequence[Metric]) -> Breakdown:
    scores = (metric for metric in metrics if isinstance(metric, EntityScore))
    model = next(scores, None) or EntityScore().settle(examples)
    return label_breakdown(metrics, model, EntityConfusion(model.statistic))


FAMILY = Family(
    defaults=lambda _: ("micro_f1", "micro_precision", "micro_recall", "macro_f1"),
    breakdown=_breakdown,
    diagnose=diagnose,
    evidence=evidence,
)
