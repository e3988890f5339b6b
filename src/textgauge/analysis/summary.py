"""Block totals for the whole and for each slice: all that scores and tests need, and mergeable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textgauge.analysis.counted import Counted
from textgauge.analysis.plan import Plan, Strata
from textgauge.core.arrays import Ints
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note, sum_notes
from textgauge.core.results import Input
from textgauge.core.tally import Tally, stack
from textgauge.inference.blocks import Blocks


@dataclass(frozen=True, eq=False)
class Part:
    """Some examples' blocks, under each statistic that a metric may ask for."""

    plan: Plan
    blocks: Mapping[Statistic, Blocks]

    def __getitem__(self, metric: Metric) -> Blocks:
        return self.blocks[self.plan.passes[metric.statistic]]

    @property
    def n(self) -> int:
        return next(iter(self.blocks.values())).examples

    @property
    def units(self) -> int:
        return next(iter(self.blocks.values())).units.count

    def keyed_by(self, plan: Plan) -> "Part":
        """Under an equal plan. A function that has been to another process is no longer itself."""
        if plan is self.plan:
            return self
        same = dict(zip(self.plan.passes.values(), plan.passes.values(), strict=True))
        return Part(plan, {same[statistic]: blocks for statistic, blocks in self.blocks.items()})

    @classmethod
    def merge(cls, parts: Sequence["Part"], whole: "Part | None" = None) -> "Part":
        parts = [part.keyed_by((whole or parts[0]).plan) for part in parts]
        blocks = {s: Blocks.merge([part.blocks[s] for part in parts]) for s in parts[0].blocks}
        if whole is not None:
            blocks = {
                s: replace(merged, tally=merged.tally.within(whole.blocks[s].tally))
                for s, merged in blocks.items()
            }
        return cls(parts[0].plan, blocks)


@dataclass(frozen=True, eq=False)
class Summary:
    plan: Plan
    overall: Part
    slices: Mapping[str, Mapping[str, Part]]
    confusion: Tally | None = None
    inputs: tuple[Input, ...] = ()
    notes: tuple[Note, ...] = ()
    fingerprint: int = 0
    """Of a stream's examples, in any order, to tell whether two systems saw the same ones."""

    def under(self, plan: Plan) -> "Summary":
        """The same totals for some of the metrics."""
        slices = {
            field: {value: replace(part, plan=plan) for value, part in parts.items()}
            for field, parts in self.slices.items()
        }
        return replace(self, plan=plan, overall=replace(self.overall, plan=plan), slices=slices)


def gather(counted: Counted, rows: Ints | None = None) -> Part:
    """The blocks of all examples, or of a slice."""
    plan, tallies, placement = counted.plan, counted.tallies, counted.placement
    if rows is not None:
        needed = dict.fromkeys(plan.passes[metric.statistic] for metric in plan.metrics.values())
        tallies, placement = {s: tallies[s].take(rows) for s in needed}, placement.take(rows)
    return Part(plan, {s: placement.gather(tally) for s, tally in tallies.items()})


def summarise(counted: Counted, strata: Strata | None = None) -> Summary:
    """Systems that are to be paired are given the same `strata`."""
    plan, examples = counted.plan, counted.examples
    slices = {
        field: {value: gather(counted, rows) for value, rows in parts.items()}
        for field, parts in (plan.strata(examples) if strata is None else strata).items()
    }
    confusion = None
    if plan.breakdown and plan.breakdown.confusion:
        confusion = _one_row(plan.breakdown.confusion.count(examples))
    return Summary(plan, gather(counted), slices, confusion, examples.inputs, examples.notes)


def merge(summaries: Sequence[Summary]) -> Summary:
    """Shards as one, holding block totals alone. All must be measured and placed alike."""
    plan = summaries[0].plan
    overall = Part.merge([summary.overall for summary in summaries])
    slices = {}
    for field in plan.stratifiers:
        found = [summary.slices[field.name] for summary in summaries]
        slices[field.name] = {
            value: Part.merge([parts[value] for parts in found if value in parts], overall)
            for value in field.in_order({value for parts in found for value in parts})
        }
    confusions = [summary.confusion for summary in summaries if summary.confusion]
    return Summary(
        plan,
        overall,
        slices,
        _one_row(stack(confusions)) if confusions else None,
        summaries[0].inputs,
        sum_notes(note for summary in summaries for note in summary.notes),
        sum(summary.fingerprint for summary in summaries) % 2**64,
    )


def _one_row(tally: Tally) -> Tally:
    return tally.regroup(np.zeros(tally.size, dtype=np.intp), 1)
