"""Scores over batches, for a training loop."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any, Self

from textgauge.analysis.plan import MetricLike, Plan
from textgauge.analysis.streams import Stream
from textgauge.analysis.systems import System
from textgauge.api.arguments import brief_for, requests_for, split_options
from textgauge.api.run import Run
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.tasks import scored_task
from textgauge.formats.inputs import reader_for
from textgauge.formats.load import load
from textgauge.formats.request import Shard
from textgauge.formats.side import Reader


class Accumulator:
    """Add batches, merge across processes, read the result. It takes the options of `score`.

    It keeps block totals, not examples, and can be pickled. Automatic choices, such as the
    tokenizer, are made on the first batch.
    """

    def __init__(
        self,
        task: str,
        *,
        metrics: MetricLike | Iterable[MetricLike] | None = None,
        by: str | Iterable[str] | None = None,
        unit: str | None = None,
        name: str = "",
        **options: Any,
    ) -> None:
        self._task, self._name = scored_task(task), name
        self._reading, self._inference = split_options(options)
        self._brief = brief_for(task, metrics, by, unit)
        self._stream: Stream | None = None
        self._reader: Reader | None = None
        self._unclosed: Examples | None = None

    def add(
        self, *, prediction: Any = None, reference: Any = None, data: Any = None, meta: Any = None
    ) -> Self:
        """Count one batch, given as to `score`."""
        if _is_empty(data) or (
            _is_empty(prediction) and (reference is None or _is_empty(reference))
        ):
            return self
        [request] = requests_for(
            self._task, [prediction], self._reading, reference=reference, data=data, meta=meta
        )
        request = self._brief.fitting(replace(request, shard=Shard(is_open=True)))
        self._reader = self._reader or reader_for(request)
        examples = load(request, self._reader)
        stream = self._stream or Stream(self._brief.plans([examples], streamed=True)[0])
        stream.add(examples)
        self._stream, self._unclosed = stream, examples.take(slice(0))
        return self

    def merge(self, *others: "Accumulator") -> Self:
        """Add all that the `others` have counted. They must have the same signatures."""
        for other in others:
            if not isinstance(other, Accumulator) or other is self:
                raise InputError("only other accumulators can be merged", "Write merge(*others).")
        summaries = [other._stream.summary() for other in others if other._stream]
        if summaries:
            stream = self._stream or Stream(self._adopted(summaries[0].plan))
            for summary in summaries:
                stream.check_fits(summary)
            for summary in summaries:
                stream.absorb(summary)
            # This one's own labels are no longer the whole's.
            self._stream, self._unclosed = stream, None
        return self

    def result(self) -> Run:
        """The scores so far. More batches may follow."""
        if self._stream is None:
            raise InputError("there is nothing to score yet", "Add a batch first.")
        if self._reader and self._unclosed is not None:
            self._reader.close(self._unclosed)
        return Run(System(self._stream.summary(), self._name), self._inference)

    def _adopted(self, plan: Plan) -> Plan:
        """Another's plan, unless this one, still empty, was asked for something else."""
        brief, slices = self._brief, [field.name for field in plan.stratifiers]
        asked = self._task, list(brief.metrics), brief.by, brief.unit
        for ours, theirs in zip(
            asked, (plan.task, list(plan.metrics), slices, plan.unit), strict=True
        ):
            if ours and ours != theirs:
                raise InputError(
                    f"these accumulators measure different things ({ours}; {theirs})",
                    "Give each the same options.",
                )
        return plan

    def __getstate__(self) -> dict[str, Any]:
        # Batches that wait to be merged still hold their examples' rows.
        if self._stream:
            self._stream.summary()
        return vars(self)


def _is_empty(batch: object) -> bool:
    """An array of no dimensions is one value, and has no length."""
    return isinstance(batch, Sized) and bool(getattr(batch, "ndim", 1)) and not len(batch)
