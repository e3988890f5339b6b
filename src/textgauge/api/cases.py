"""The examples behind a number, straight from files."""

from collections.abc import Iterable
from typing import Any

from textgauge.analysis.cases import Casebook
from textgauge.analysis.pairing import pair
from textgauge.analysis.plan import MetricLike
from textgauge.analysis.systems import count_whole
from textgauge.api.arguments import brief_for, requests_for, split_options


def casebook(
    task: str,
    prediction: Any,
    baseline: Any = None,
    *,
    reference: Any = None,
    metrics: Iterable[MetricLike] | None = None,
    meta: Any = None,
    **options: Any,
) -> Casebook:
    predictions = [prediction] if baseline is None else [baseline, prediction]
    reading, _ = split_options(options)
    requests = requests_for(task, predictions, reading, reference=reference, meta=meta)
    systems = count_whole(requests, brief_for(task, metrics))
    if baseline is None:
        return Casebook(systems[0])
    before, after = pair(systems)
    return Casebook(after, before)
