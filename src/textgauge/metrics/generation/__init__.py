"""Generated text against one or more references."""

from textgauge.core.family import Family
from textgauge.metrics.generation.diagnosis import diagnose, evidence

FAMILY = Family(
    defaults=lambda _: ["bleu", "chrf", "rouge1", "rouge2", "rougeL"],
    diagnose=diagnose,
    evidence=evidence,
)
