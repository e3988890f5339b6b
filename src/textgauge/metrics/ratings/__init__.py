"""Ratings: any number per example."""

from collections.abc import Sequence

from textgauge.core.diagnosis import Passage
from textgauge.core.examples import Examples
from textgauge.core.family import Family
from textgauge.core.metric import Metric


def _evidence(examples: Examples, metric: Metric) -> Sequence[Sequence[Passage]]:
    texts = examples["text"] if "text" in examples else [None] * len(examples)
    return [
        [
            *([Passage("input", text)] if text else []),
            Passage("prediction", "" if rating is None else f"{rating:g}"),
        ]
        for text, rating in zip(texts, examples.prediction, strict=True)
    ]


FAMILY = Family(defaults=lambda examples: ["mean"], evidence=_evidence)
