"""From what the user asked for to systems that are measured alike and ready to compare."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import polars as pl

from textgauge.analysis.counted import Counted, count, place
from textgauge.analysis.errors import explain
from textgauge.analysis.pairing import (
    check_same_examples,
    check_same_units,
    common_metrics,
    pair,
    separate,
)
from textgauge.analysis.plan import Plan, make_plan, name_metrics
from textgauge.analysis.strata import field_names
from textgauge.analysis.streams import summarise_batches, summarise_shards
from textgauge.analysis.summary import Summary, summarise
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.faults import Errors
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.formats.align import add_meta
from textgauge.formats.batches import batches
from textgauge.formats.load import load
from textgauge.formats.request import Request
from textgauge.metrics import catalog


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What to measure, before any data is read."""

    metrics: Mapping[str, Metric] = field(default_factory=dict)
    """With none, the task's usual ones."""
    by: Sequence[str] = ()
    unit: str | None = None
    folder: Path | None = None
    """Where the files that slices name are looked for."""

    def plans(self, systems: Sequence[Examples], *, streamed: bool = False) -> list[Plan]:
        """A plan for each system. All take their tokenizer, bins and the like from the first."""
        first, *others = systems
        metrics = self.metrics or _usual_metrics(systems, streamed)
        plan = make_plan(first, metrics, by=self.by, unit=self.unit, folder=self.folder)
        settled = (make_plan(examples, plan.metrics, unit=self.unit) for examples in others)
        return [plan, *(replace(other, stratifiers=plan.stratifiers) for other in settled)]

    def fitting(self, request: Request) -> Request:
        """The request, told which fields matter and whether predicted labels are needed."""
        from_scores = bool(self.metrics) and all(m.from_scores for m in self.metrics.values())
        fields = [
            *(name for spelling in self.by for name in field_names(spelling)),
            *(name for metric in self.metrics.values() for name in metric.fields_read),
            *filter(None, [self.unit]),
        ]
        return replace(request, fields=fields, labels_needed=not from_scores)


@dataclass(frozen=True, eq=False)
class System:
    """One system's counted examples or, if they were streamed, just their block totals."""

    held: Counted | Summary
    name: str = ""
    request: Request | None = None
    """How a streamed system can be read again, whole."""

    @property
    def plan(self) -> Plan:
        return self.held.plan

    @property
    def streamed(self) -> bool:
        return isinstance(self.held, Summary)

    @cached_property
    def summary(self) -> Summary:
        return self.held if isinstance(self.held, Summary) else summarise(self.held)

    @cached_property
    def counted(self) -> Counted:
        if isinstance(self.held, Counted):
            return self.held
        if self.request is None:
            raise InputError(
                "this needs the examples themselves, and only their totals were kept",
                "Give by and unit to the accumulator, or score the examples with score().",
            )
        return count(self.plan, load(self.request))

    def errors(self) -> Errors | None:
        """Its kinds of error, without their labels. A stream is not read again for them."""
        return self._errors

    @cached_property
    def _errors(self) -> Errors | None:
        return None if self.streamed else explain(self.counted, by_label=False)

    def with_meta(self, meta: object) -> "System":
        """With the fields of a further file or frame."""
        return replace(
            self, held=replace(self.counted, examples=add_meta(self.counted.examples, meta))
        )

    def under(self, plan: Plan) -> "System":
        """The same counts for some of the metrics."""
        held = self.held
        return replace(
            self, held=held.under(plan) if isinstance(held, Summary) else replace(held, plan=plan)
        )


def count_whole(requests: Sequence[Request], brief: Brief) -> list[Counted]:
    """Each system with all its examples in memory, however many."""
    return _count([load(brief.fitting(request)) for request in requests], requests, brief)


def measure(
    requests: Sequence[Request],
    names: Sequence[str],
    brief: Brief,
    executor: Executor | None = None,
) -> list[System]:
    """Each system, streamed if any is too large to hold or if an `executor` is to share it out."""
    requests = [brief.fitting(request) for request in requests]
    sources = [batches(request) for request in requests]
    starts = [list(islice(source, 1 if executor else 2)) for source in sources]
    firsts = [start[0] for start in starts]
    if executor is None and all(len(start) == 1 for start in starts):
        return list(map(System, _count(firsts, requests, brief), names))

    plans, settled_on = brief.plans(firsts, streamed=True), len(firsts[0])
    inputs = [first.inputs for first in firsts]
    del firsts
    summaries = (
        summarise_shards(plan, request, executor)
        if executor
        else summarise_batches(plan, chain(_emptying(start), rest))
        for plan, request, start, rest in zip(plans, requests, starts, sources, strict=True)
    )
    streamed = (
        replace(summary, inputs=named, notes=(*summary.notes, *_caution(summary, settled_on)))
        for summary, named in zip(summaries, inputs, strict=True)
    )
    return list(map(System, streamed, names, requests))


def line_up(
    systems: Sequence[System],
    by: Sequence[str] | None = None,
    unit: str | None = None,
    *,
    unpaired: bool = False,
    shared: bool = False,
) -> list[System]:
    """The systems with their common metrics, and the slices and unit they have, unless given.

    If paired they also stand row for row, and a field of any serves all.
    """
    first = systems[0].plan
    known = list(dict.fromkeys(s.name for system in systems for s in system.plan.stratifiers))
    by = known if by is None else by
    unit = unit or next(filter(None, (system.plan.unit for system in systems)), None)
    plans = common_metrics([system.plan for system in systems])
    is_as_scored = all((p.unit, p.stratifiers) == (unit, first.stratifiers) for p in plans)
    if all(s.streamed for s in systems) and is_as_scored and list(by) == known and not shared:
        streams = list(map(System.under, systems, plans))
        if not unpaired:
            check_same_examples([stream.summary for stream in streams])
        return streams

    counted = [replace(s.counted, plan=plan) for s, plan in zip(systems, plans, strict=True)]
    if unpaired:
        counted = [_clustered(arm, unit) for arm in separate(counted)]
    else:
        counted = pair(counted, shared=shared)
        check_same_units([system.examples for system in counted], unit)
        pooled = _pooling_fields([system.examples for system in counted])
        placed = _clustered(replace(counted[0], examples=pooled[0]), unit)
        counted = [
            Counted(replace(system.plan, unit=unit), examples, system.tallies, placed.placement)
            for system, examples in zip(counted, pooled, strict=True)
        ]
    stratifiers = first.sliced(counted[0].examples, by).stratifiers
    return [
        System(replace(held, plan=replace(held.plan, stratifiers=stratifiers)), system.name)
        for held, system in zip(counted, systems, strict=True)
    ]


def _clustered(system: Counted, unit: str | None) -> Counted:
    if unit == system.plan.unit:
        return system
    plan = replace(system.plan, unit=unit)
    return replace(system, plan=plan, placement=place(system.examples, unit))


def _count(systems: list[Examples], requests: Sequence[Request], brief: Brief) -> list[Counted]:
    on_one_reference = all(request.references for request in requests)
    if on_one_reference and len({len(examples) for examples in systems}) == 1:
        systems = _pooling_fields(systems)
    return list(map(count, brief.plans(systems), systems))


def _pooling_fields(systems: list[Examples]) -> list[Examples]:
    """Systems that stand row for row, each with the fields of all. The first's prevail."""
    if all(examples.fields.equals(systems[0].fields) for examples in systems[1:]):
        return systems
    columns = {c.name: c for examples in reversed(systems) for c in examples.fields}
    return [replace(examples, fields=pl.DataFrame(columns)) for examples in systems]


def _usual_metrics(systems: Sequence[Examples], streamed: bool) -> dict[str, Metric]:
    first, *others = (catalog.family(examples.task).defaults(examples) for examples in systems)
    common = [name for name in first if all(name in other for other in others)]
    usual = name_metrics(systems[0].task, common or first)
    # These keep a count for each distinct score, so their memory would grow with the stream.
    bounded = {name: metric for name, metric in usual.items() if not metric.from_scores}
    return bounded if streamed and bounded else usual


def _emptying(held: list[Examples]) -> Iterator[Examples]:
    while held:
        yield held.pop(0)


def _caution(summary: Summary, settled_on: int) -> Iterator[Note]:
    if summary.overall.n > settled_on:
        yield Note(
            "read in batches; any automatic choice, such as metrics, a tokenizer or bins, was made"
            " on the first {first:,} examples",
            "数据分批读取；指标、分词器、分箱等自动选择依据前 {first:,} 条样本",
            first=settled_on,
        )
