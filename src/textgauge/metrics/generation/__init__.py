"""Generated text against one or more references."""

from textgauge.core.family import Family

FAMILY = Family(defaults=lambda _: ["bleu", "chrf", "rouge1", "rouge2", "rougeL"])
