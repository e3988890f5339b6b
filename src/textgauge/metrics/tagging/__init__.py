"""Tagging: one tag for each token, such as its part of speech."""

from textgauge.core.family import Family
from textgauge.metrics.labels.manual import label_breakdown
from textgauge.metrics.tagging.counts import TagConfusion
from textgauge.metrics.tagging.diagnosis import diagnose, evidence
from textgauge.metrics.tagging.scores import TagScore

FAMILY = Family(
    defaults=lambda _: ("accuracy", "macro_f1"),
    breakdown=lambda _, metrics: label_breakdown(metrics, TagScore(), TagConfusion()),
    diagnose=diagnose,
    evidence=evidence,
)
