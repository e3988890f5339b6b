"""Examples that come in batches, or as shards on many machines: only block totals are kept."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from textgauge.analysis.counted import count, place
from textgauge.analysis.pairing import fingerprint
from textgauge.analysis.plan import Plan
from textgauge.analysis.summary import Summary, merge, summarise
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.progress import progress
from textgauge.formats.batches import batches, shards
from textgauge.formats.request import Request
from textgauge.inference.blocks import MOST_BLOCKS

# Merging costs much the same for two summaries as for many, so a few wait for it.
_MOST_WAITING, _MOST_EXAMPLES_WAITING = 32, 200_000
_POSITIONS_PER_SHARD = 2**40


@dataclass
class Stream:
    plan: Plan
    position: int = 0
    """Of the next example. It places those that have neither a unit nor an id."""
    _summaries: list[Summary] = field(default_factory=list)

    def add(self, examples: Examples) -> None:
        placement = place(examples, self.plan.unit, blocks=MOST_BLOCKS, start=self.position)
        summary = summarise(count(self.plan, examples, placement))
        self.absorb(replace(summary, fingerprint=fingerprint(examples, placement)))

    def check_fits(self, summary: Summary) -> None:
        self.plan.check_same(summary.plan)
        if self._summaries and _counts_of(summary) != _counts_of(self._summaries[0]):
            raise InputError(
                "some batches have one label for each example, and others have several",
                "Give both the reference and the prediction as lists of labels throughout.",
            )

    def absorb(self, summary: Summary) -> None:
        self.check_fits(summary)
        self.position += summary.overall.n
        self._summaries.append(summary)
        waiting = sum(summary.overall.n for summary in self._summaries[1:])
        if len(self._summaries) > _MOST_WAITING or waiting > _MOST_EXAMPLES_WAITING:
            self.summary()

    def summary(self) -> Summary:
        self._summaries = [merge(self._summaries)]
        return self._summaries[0]


def _counts_of(summary: Summary) -> list[set[str]]:
    return [set(blocks.tally.counts) for blocks in summary.overall.blocks.values()]


def summarise_batches(plan: Plan, parts: Iterable[Examples], position: int = 0) -> Summary:
    stream = Stream(plan, position)
    with progress("scoring", None) as advance:
        for examples in parts:
            stream.add(examples)
            advance(len(examples))
    return stream.summary()


def summarise_shards(plan: Plan, request: Request, executor: Executor) -> Summary:
    """Each worker reads its own shard, and sends back block totals."""
    stream, pieces = Stream(plan), list(map(_from_anywhere, shards(request)))
    with progress("scoring shards", len(pieces)) as advance:
        for summary in executor.map(partial(_summarise_shard, plan), pieces, range(len(pieces))):
            stream.absorb(summary)
            advance(1)
    return stream.summary()


def _summarise_shard(plan: Plan, shard: Request, number: int) -> Summary:
    return summarise_batches(plan, batches(shard), number * _POSITIONS_PER_SHARD)


def _from_anywhere(shard: Request) -> Request:
    """A worker's current folder is not the user's."""

    def absolute(source: Any) -> Any:
        return (
            Path(source).expanduser().absolute() if isinstance(source, str | PathLike) else source
        )

    return replace(
        shard,
        prediction=absolute(shard.prediction),
        references=list(map(absolute, shard.references)),
        meta=absolute(shard.meta),
    )
