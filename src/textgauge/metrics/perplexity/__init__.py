"""How likely a language model finds some texts."""

from collections.abc import Sequence

from textgauge.core.diagnosis import Passage
from textgauge.core.examples import Examples
from textgauge.core.family import Family
from textgauge.core.metric import Metric
from textgauge.metrics.perplexity.predicted import texts_of
from textgauge.metrics.perplexity.saved import bytes_of


def _defaults(examples: Examples) -> Sequence[str]:
    has_texts = "text" in examples and bytes_of(examples["text"]).all()
    return ["perplexity", "bits_per_byte"] if has_texts else ["perplexity"]


def _evidence(examples: Examples, metric: Metric) -> Sequence[Sequence[Passage]]:
    texts = texts_of(examples)
    if texts is None:
        return [[]] * len(examples)
    return [[Passage("prediction", text or "")] for text in texts]


FAMILY = Family(defaults=_defaults, evidence=_evidence)
