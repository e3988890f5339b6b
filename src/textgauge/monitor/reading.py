"""Pairs become examples, by the readers of offline scoring."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.formats.load import load
from textgauge.formats.request import Request, Shard
from textgauge.formats.table import VALUE, Table
from textgauge.formats.tables.memory import column_of
from textgauge.monitor.settings import Settings


class Row(NamedTuple):
    """One system's answer to one request."""

    prediction: Any
    reference: Any
    input: Any


def read(settings: Settings, rows: Sequence[Row], sample: Sequence[Row] = ()) -> Examples:
    """The rows are read after the `sample`, so that a handful is understood as thousands are."""
    predictions, references, inputs = map(list, zip(*sample, *rows, strict=True))
    metrics = settings.metrics.values()
    # Only these tasks score by the input, and elsewhere it may be megabytes of prompt.
    texts = inputs if settings.task in {"ner", "perplexity", "generation"} else ()
    # Rankings are read as Python values, so giving them a type first would double the work.
    column = partial(pl.Series, dtype=pl.Object) if settings.task == "ranking" else column_of
    examples = load(
        Request(
            task=settings.task,
            prediction=_table("prediction", column(predictions), texts),
            references=[_table("reference", column(references), texts)]
            if settings.needs_labels
            else (),
            labels_needed=not metrics or not all(metric.from_scores for metric in metrics),
            reading=settings.reading,
            shard=Shard(),
        )
    )
    if len(examples) < len(predictions):
        raise InputError("it holds nothing to score")
    return examples.take(np.arange(len(sample), len(examples))) if sample else examples


def faults(attempt: Callable[[Sequence[int]], object], rows: Sequence[int]) -> dict[int, str]:
    """The rows that `attempt` refuses, each with the reason, found by halving."""
    try:
        attempt(rows)
    except InputError as error:
        if len(rows) == 1:
            return {rows[0]: _without_place(error)}
        half = len(rows) // 2
        return faults(attempt, rows[:half]) | faults(attempt, rows[half:])
    return {}


def _table(role: str, column: pl.Series, texts: Sequence[Any]) -> Table:
    if not any(isinstance(text, str) for text in texts):
        return Table(role, "list", column.to_frame(VALUE), headed=False)
    text = column_of([text if isinstance(text, str) else None for text in texts])
    return Table(role, "list", column.to_frame(role).with_columns(text=text))


def _without_place(error: InputError) -> str:
    place, _, rest = error.problem.partition(": ")
    problem = rest if place.startswith("example ") else error.problem
    return f"{problem}. {error.remedy}".strip()
