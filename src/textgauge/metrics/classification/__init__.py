"""Classification, with one label per example or several, from labels or from scores."""

from collections.abc import Sequence

from textgauge.core.examples import Examples
from textgauge.core.family import Breakdown, Family
from textgauge.core.metric import Metric
from textgauge.metrics.classification.counts import ClassConfusion
from textgauge.metrics.classification.diagnosis import diagnose, evidence
from textgauge.metrics.classification.labels import ClassScore
from textgauge.metrics.classification.matching import is_multi_label
from textgauge.metrics.labels.manual import label_breakdown


def _defaults(examples: Examples) -> Sequence[str]:
    # Not log_loss: it would refuse scores that are not probabilities.
    of_scores = ["roc_auc", "average_precision"] if "scores" in examples else []
    if "prediction" not in examples:
        return of_scores
    if is_multi_label(examples):
        return ["micro_f1", "macro_f1", "micro_precision", "micro_recall", "accuracy", *of_scores]
    return ["accuracy", "macro_f1", "macro_precision", "macro_recall", "mcc", *of_scores]


def _breakdown(examples: Examples, metrics: Sequence[Metric]) -> Breakdown | None:
    if "prediction" not in examples:
        return None
    return label_breakdown(metrics, ClassScore(), ClassConfusion())


FAMILY = Family(defaults=_defaults, breakdown=_breakdown, diagnose=diagnose, evidence=evidence)
