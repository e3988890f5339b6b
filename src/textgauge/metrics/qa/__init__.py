"""Short answers to questions, against one or more gold answers or none."""

from textgauge.core.family import Family
from textgauge.metrics.qa.diagnosis import diagnose, evidence

FAMILY = Family(
    defaults=lambda _: ["exact_match", "token_f1"], diagnose=diagnose, evidence=evidence
)
