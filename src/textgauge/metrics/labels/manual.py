"""The public names of the scores of labels, and the table with a row per label."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from textgauge.core.family import Breakdown, Definition
from textgauge.core.metric import Metric, Statistic
from textgauge.metrics.labels.counts import supports
from textgauge.metrics.labels.scores import LabelScore, Part

_MEASURES = {
    "precision": "The share of predicted {items} that are right",
    "recall": "The share of the reference's {items} that were found",
    "f1": "The harmonic mean of precision and recall over {items}",
}
_MISLEADS = {
    "precision": "A system that seldom answers can score high.",
    "recall": "A system that answers freely can score high.",
    "f1": "It takes a miss and a false alarm to cost the same.",
}
_AVERAGES = {
    "one": ("for one label", "With few examples of the label it says little: read the interval."),
    "micro": ("with all labels pooled", "Common labels hide a failure on a rare one."),
    "macro": (
        "averaged with every label counting the same",
        "A label with a handful of examples moves it as much as the commonest does.",
    ),
    "weighted": (
        "averaged with each label weighted by its count in the reference",
        "Common labels hide a failure on a rare one.",
    ),
}


def label_definitions(kind: type[LabelScore], items: str) -> list[Definition]:
    """``f1``, ``micro_f1`` and the rest. `items` is what bears the labels, such as "entities"."""
    return [
        Definition(
            part if average == "one" else f"{average}_{part}",
            kind,
            measures=f"{_MEASURES[part].format(items=items)}, {scope}.",
            misleads=f"{caveat} {_MISLEADS[part]}",
            fixed={
                "part": part,
                "average": average,
                **({"labels": "reference"} if average == "one" else {"label": None}),
            },
        )
        for average, (scope, caveat) in _AVERAGES.items()
        for part in get_args(Part)
    ]


def mcc_definition(kind: type[Metric]) -> Definition:
    return Definition(
        "mcc",
        kind,
        measures="Matthews' correlation between prediction and reference: 1 is perfect, and 0 is "
        "no better than guessing, however uneven the labels are.",
        misleads="It is undefined when either side has only one label, and it does not say which "
        "label suffers.",
    )


def label_breakdown(
    metrics: Sequence[Metric], default: LabelScore, confusion: Statistic | None
) -> Breakdown:
    """Each label's scores, under the options of the first `LabelScore` asked for."""
    model = next((metric for metric in metrics if isinstance(metric, LabelScore)), default)
    columns = {
        part: replace(model, name=part, part=part, average="each", label=None)
        for part in get_args(Part)
    }
    return Breakdown(columns, partial(supports, labels=model.labels), confusion)
