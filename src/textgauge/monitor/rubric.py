"""Pairs become counts, by the readers and metrics of offline scoring."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from textgauge.analysis.counted import Counted, count
from textgauge.analysis.plan import make_plan, name_metrics
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.formats.load import load
from textgauge.formats.request import Request, Shard
from textgauge.formats.table import VALUE, Table
from textgauge.formats.tables.memory import column_of
from textgauge.inference.blocks import Placement
from textgauge.metrics import catalog
from textgauge.monitor.settings import Settings

# The lead, in pairs, by which later references must favour another tokenizer, or the settled one.
_DOUBT, _TRUST = 50, 1000


class Row(NamedTuple):
    """One system's answer to one request."""

    prediction: Any
    reference: Any
    input: Any


class Rubric:
    """How both systems are read and measured, as a sample of the first pairs settled it."""

    def __init__(self, settings: Settings, samples: Sequence[Sequence[Row]]) -> None:
        """Raises `InputError` unless the baseline's sample and the candidate's can be scored."""
        self._settings, self.samples = settings, samples
        systems, task = [_read(settings, sample) for sample in samples], settings.task
        usual = catalog.family(task).defaults(systems[0])[:1]
        self._asked = settings.metrics or name_metrics(task, usual)
        plan = make_plan(systems[0], self._asked)
        passes = {m.statistic: plan.passes[m.statistic] for m in plan.metrics.values()}
        self.plan = replace(plan, passes=passes, breakdown=None)
        self._shape, candidate = (_shape_of(count(self.plan, examples)) for examples in systems)
        if candidate != self._shape:
            raise InputError("the two answers differ in kind", "Log both in the same shape.")
        self.objections: dict[str, InputError] = {}
        """For each metric that the pairs so far do not suit, why."""
        self._unchecked, self._doubts = set(plan.metrics), Counter[str]()

    def count(self, system: int, rows: Sequence[Row], place: Placement | None = None) -> Counted:
        """The rows are read after the sample, so that a handful is understood as thousands are."""
        sample = self.samples[system]
        examples = _read(self._settings, [*sample, *rows])
        counted = count(self.plan, examples.take(np.arange(len(sample), len(examples))), place)
        if _shape_of(counted) != self._shape:
            raise InputError("it differs in kind from the first pairs", "Keep to one shape.")
        return counted

    def faults(self, system: int, rows: Sequence[Row]) -> list[str]:
        """For each row, why it cannot be counted, or nothing. They are found by halving."""

        def reasons(some: Sequence[Row]) -> list[str]:
            try:
                self.count(system, some)
            except InputError as error:
                half = len(some) // 2
                return reasons(some[:half]) + reasons(some[half:]) if half else [reason_of(error)]
            return [""] * len(some)

        distinct = {repr(row): row for row in rows}
        found = dict(zip(distinct, reasons(list(distinct.values())) if rows else (), strict=True))
        return [found[repr(row)] for row in rows]

    def review(self, counted: Counted) -> None:
        """Keep `objections` up to date. A label that one batch lacks may be in the next."""
        for name, metric in self.plan.metrics.items():
            try:
                if name in self._unchecked:
                    list(metric.check(counted.tally(metric).total))
                    self._unchecked.remove(name)
                self._check_tokenizer(name, metric, counted.examples)
            except InputError as error:
                self.objections[name] = error
            else:
                self.objections.pop(name, None)

    def _check_tokenizer(self, name: str, metric: Metric, examples: Examples) -> None:
        settled = metric.settings().get("tokenize")
        if settled is None or self._doubts[name] < -_TRUST:
            return
        suited = self._asked[name].settle(examples).settings()["tokenize"]
        self._doubts[name] += len(examples) * (1 if suited != settled else -1)
        if self._doubts[name] > _DOUBT:
            raise InputError(
                f"the first references settled {name} on tokenize={settled}, unlike most since",
                f"Name the tokenizer, as in {metric.name}(tokenize=jieba), on a new --state.",
            )


def reason_of(error: InputError) -> str:
    """Without the example's place, which is a place in a batch."""
    place, _, rest = error.problem.partition(": ")
    problem = rest if place.startswith("example ") else error.problem
    return f"{problem}. {error.remedy}".strip()


def _read(settings: Settings, rows: Sequence[Row]) -> Examples:
    predictions, references, inputs = map(list, zip(*rows, strict=True))
    metrics = settings.metrics.values()
    # Only these tasks score by the input, and elsewhere it may be a prompt of any length.
    texts = inputs if settings.task in {"ner", "perplexity", "generation"} else ()
    # Rankings are read as Python values, so giving them a type first would double the work.
    column = partial(pl.Series, dtype=pl.Object) if settings.task == "ranking" else column_of
    labels = [_table("reference", column(references), texts)] if settings.needs_labels else []
    request = Request(
        task=settings.task,
        prediction=_table("prediction", column(predictions), texts),
        references=labels,
        labels_needed=not metrics or not all(metric.from_scores for metric in metrics),
        reading=settings.reading,
        shard=Shard(),
    )
    try:
        examples = load(request)
    except InputError:
        raise
    except (
        pl.exceptions.PolarsError,
        ArithmeticError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        # A value that no reader foresaw would otherwise stop the monitor at every restart.
        raise InputError(f"it cannot be read ({type(error).__name__})") from error
    if len(examples) != len(rows):
        raise InputError("it holds nothing to score")
    return examples


def _table(role: str, column: pl.Series, texts: Sequence[Any]) -> Table:
    if not any(isinstance(text, str) for text in texts):
        return Table(role, "list", column.to_frame(VALUE), headed=False)
    text = column_of([text if isinstance(text, str) else None for text in texts])
    return Table(role, "list", column.to_frame(role).with_columns(text=text))


def _shape_of(counted: Counted) -> list[object]:
    """Tallies add up only if this is the same. One list of labels makes a batch multi-label."""
    label_type = counted.plan.task == "classification" and counted.examples.reference.dtype
    return [label_type, *((sorted(t.counts), t.keys.schema) for t in counted.tallies.values())]
