"""Scores over batches, for a training loop."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from textgauge.analysis.plan import MetricLike
from textgauge.analysis.streams import Stream
from textgauge.analysis.systems import System
from textgauge.api.arguments import brief_for, requests_for, split_options
from textgauge.api.run import Run
from textgauge.core.errors import InputError
from textgauge.formats.load import load
from textgauge.formats.request import Shard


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
        self._task, self._name = task, name
        self._reading, self._inference = split_options(options)
        self._brief = brief_for(task, metrics, by, unit)
        self._stream: Stream | None = None

    def add(
        self, *, prediction: Any = None, reference: Any = None, data: Any = None, meta: Any = None
    ) -> Self:
        """Count one batch, given as to `score`."""
        [request] = requests_for(
            self._task, [prediction], self._reading, reference=reference, data=data, meta=meta
        )
        examples = load(self._brief.fitting(replace(request, shard=Shard())))
        self._stream = self._stream or Stream(self._brief.plans([examples], streamed=True)[0])
        self._stream.add(examples)
        return self

    def merge(self, *others: "Accumulator") -> Self:
        """Add all that the `others` have counted. They must have the same signatures."""
        summaries = [other._stream.summary() for other in others if other._stream]
        if summaries:
            stream = self._stream or Stream(summaries[0].plan)
            for summary in summaries:
                stream.plan.check_same(summary.plan)
            for summary in summaries:
                stream.absorb(summary)
            self._stream = stream
        return self

    def result(self) -> Run:
        """The scores so far. More batches may follow."""
        if self._stream is None:
            raise InputError("there is nothing to score yet", "Add a batch first.")
        return Run(System(self._stream.summary(), self._name), self._inference)

    def __getstate__(self) -> dict[str, Any]:
        # Batches that wait to be merged still hold their examples' rows.
        if self._stream:
            self._stream.summary()
        return vars(self)
