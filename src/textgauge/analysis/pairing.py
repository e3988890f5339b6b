"""Bringing systems onto the same examples and the same metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from textgauge.analysis.counted import Counted
from textgauge.analysis.plan import Plan
from textgauge.analysis.summary import Summary
from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.inference.blocks import Placement

_USE_SHARED = (
    "Score both on one reference, or compare their common examples with --shared."
    " For two separate groups of users, use --unpaired."
)


def common_metrics(plans: Sequence[Plan]) -> list[Plan]:
    """The plans with just the metrics that all have, under one name each."""
    matched: dict[str, list[tuple[str, Metric]]] = {}
    for name, metric in plans[0].metrics.items():
        found = [_counterpart(name, metric, plan.metrics) for plan in plans]
        if all(found):
            entries = [entry for entry in found if entry]
            for _, other in entries[1:]:
                metric.check_comparable(other)
            matched[name if all(key == name for key, _ in entries) else metric.name] = entries
    if not matched:
        raise InputError(
            f"the runs share no metric ({'; '.join(listing(plan.metrics) for plan in plans)})",
            "Score them with the same ones.",
        )
    return [
        plan.renamed({name: entries[position][0] for name, entries in matched.items()})
        for position, plan in enumerate(plans)
    ]


def _counterpart(
    name: str, metric: Metric, others: Mapping[str, Metric]
) -> tuple[str, Metric] | None:
    """The same metric however it was spelt; else its only namesake, such as another model's."""
    if name in others:
        return name, others[name]
    equal = [entry for entry in others.items() if entry[1] == metric]
    namesakes = [entry for entry in others.items() if entry[1].name == metric.name]
    return equal[0] if equal else namesakes[0] if len(namesakes) == 1 else None


def pair(systems: Sequence[Counted], *, shared: bool = False) -> list[Counted]:
    """The systems, row for row on the baseline's examples, with its fields and units."""
    baseline = systems[0]
    positions = [_positions(baseline.examples, other.examples) for other in systems[1:]]
    kept = np.flatnonzero(np.all([found >= 0 for found in positions], axis=0))
    dropped = max(len(system.examples) for system in systems) - len(kept)
    if dropped and not (shared and len(kept)):
        raise _different_references(systems, positions, len(kept))
    if dropped:
        baseline = baseline.subset(kept).noting(
            Note(
                "only the {kept:,} examples that all runs share are compared;"
                " up to {count:,} are left out",
                "仅比较各次运行共有的 {kept:,} 条样本，最多排除了 {count:,} 条",
                kept=len(kept),
                count=dropped,
            )
        )
    paired = [baseline]
    for system, found in zip(systems[1:], positions, strict=True):
        in_place = not dropped and np.array_equal(found, kept)
        other = system if in_place else system.subset(found[kept])
        for name, metric in baseline.plan.metrics.items():
            metric.check_paired(baseline.tally(metric), other.tally(other.plan.metrics[name]))
        paired.append(replace(other, placement=baseline.placement))
    return paired


def fingerprint(examples: Examples, placement: Placement) -> int:
    """A sum over the examples, of a hash of each one's reference and unit."""
    references = examples.frame.select(pl.col("^reference$"), unit=pl.Series(placement.unit))
    return int(references.hash_rows().to_numpy().sum())


def check_same_examples(streams: Sequence[Summary]) -> None:
    """Streamed systems pair block by block, so they must have seen just the same examples."""

    def outline(summary: Summary) -> object:
        sizes = [{value: p.n for value, p in parts.items()} for parts in summary.slices.values()]
        return summary.overall.n, summary.fingerprint, sizes

    baseline = streams[0]
    for other in streams[1:]:
        if outline(other) != outline(baseline):
            sizes = f"{baseline.overall.n:,} and {other.overall.n:,}"
            problem = f"the runs are not on the same examples and fields (they have {sizes})"
            raise InputError(problem, _USE_SHARED)
        for name, metric in baseline.plan.metrics.items():
            theirs = other.overall[other.plan.metrics[name]]
            metric.check_paired(baseline.overall[metric].tally, theirs.tally)


def _positions(baseline: Examples, candidate: Examples) -> Ints:
    """Where each of the baseline's examples stands in the candidate, or -1."""
    both = [name for name in ("id", "reference", "text") if name in baseline and name in candidate]
    ours, theirs = (examples.frame.select(both) for examples in (baseline, candidate))
    if len(baseline) == len(candidate) and ours.equals(theirs):
        return np.arange(len(baseline))
    if not both or ours.schema != theirs.schema:
        return np.full(len(baseline), -1)

    def keyed(frame: pl.DataFrame) -> pl.DataFrame:
        # Examples that read alike pair in their order.
        keys = frame.hash_rows().to_frame("key")
        return keys.with_columns(occurrence=pl.int_range(pl.len()).over("key"))

    found = keyed(ours).join(
        keyed(theirs).with_row_index(), on=["key", "occurrence"], how="left", maintain_order="left"
    )
    return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def _different_references(
    systems: Sequence[Counted], positions: Sequence[Ints], common: int
) -> InputError:
    sizes = " and ".join(f"{len(system.examples):,}" for system in systems)
    problem = f"the runs are not on the same examples: they have {sizes}, and {common:,} in common"
    if len(unmatched := np.flatnonzero(np.any([found < 0 for found in positions], axis=0))):
        problem += f"; the first to differ is {systems[0].examples.name_of(int(unmatched[0]))}"
    return InputError(problem, _USE_SHARED)
