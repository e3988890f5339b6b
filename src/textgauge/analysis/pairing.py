"""Bringing systems onto the same examples and the same metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from textgauge.analysis.counted import Counted
from textgauge.analysis.fields import as_text, find_field
from textgauge.analysis.plan import Plan
from textgauge.analysis.summary import Summary
from textgauge.core.arrays import Bools, Ints
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.inference.blocks import Placement

_USE_SHARED = (
    "Score both on the same examples, or compare their common examples with --shared."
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
    """The systems, row for row on the baseline's examples and units."""
    baseline, size = systems[0], max(len(system.examples) for system in systems)
    positions = [_positions(baseline.examples, other.examples, shared) for other in systems[1:]]
    kept: Ints = np.flatnonzero(np.all([found >= 0 for found in positions], axis=0))
    if len(kept) < size and not (shared and len(kept)):
        raise _different_references(systems, positions, len(kept))
    if baseline.plan.task == "ratings":
        kept = _rated_by_all(systems, positions, kept)
    if len(kept) < size:
        note = Note(
            "only the {kept:,} examples that every run scores are compared;"
            " up to {count:,} are left out",
            "仅比较各次运行都有得分的 {kept:,} 条样本，最多排除了 {count:,} 条",
            kept=len(kept),
            count=size - len(kept),
        )
        systems = [system.noting(note) for system in systems]
    baseline, *others = (
        system if np.array_equal(rows, np.arange(len(system.examples))) else system.subset(rows)
        for system, rows in zip(systems, [kept, *(at[kept] for at in positions)], strict=True)
    )
    for other in others:
        for name, metric in baseline.plan.metrics.items():
            metric.check_paired(baseline.tally(metric), other.tally(other.plan.metrics[name]))
    return [baseline, *(replace(other, placement=baseline.placement) for other in others)]


def check_same_units(systems: Sequence[Examples], unit: str | None) -> None:
    """Two arms of a live test may be of one size, and are no pairs for that."""
    found = (find_field(examples, unit) if unit else None for examples in systems)
    for ours, theirs in pairwise(as_text(names) for names in found if names is not None):
        if (differs := ours != theirs).any():
            row = differs.arg_true()[0]
            raise InputError(
                f"{systems[0].name_of(row)}: {unit} is {ours[row]!r} in one run"
                f" and {theirs[row]!r} in another",
                "For two separate groups of users, use --unpaired.",
            )


def separate(arms: Sequence[Counted]) -> Sequence[Counted]:
    """Arms that answered different parts of one reference, each without the others' parts."""
    first, *others = (arm.examples for arm in arms)
    if any("prediction" not in arm.examples or len(arm.examples) != len(first) for arm in arms):
        return arms
    answered = np.array([arm.examples.prediction.is_not_null().to_numpy() for arm in arms])
    takers = answered.sum(axis=0)
    if takers.max() > 1 or not answered.any(axis=1).all() or "reference" not in first:
        return arms
    if not all(first.reference.equals(other.reference) for other in others):
        return arms
    note = Note(
        "each arm is scored on the examples that it answered;"
        " those that none answered ({count:,}) are wrong for all",
        "各组只按其作答的样本评分；各组均未作答的样本（{count:,} 条）对各组均按错误计",
        count=int(np.sum(takers == 0)),
    )

    def own(arm: Counted, rows: Bools) -> Counted:
        # The note that counted the missing predictions no longer holds.
        lacking = arm.examples.prediction.null_count()
        others = (n for n in arm.examples.notes if n.values.get("count") != lacking)
        arm = replace(arm, examples=replace(arm.examples, notes=(*others, note)))
        return arm.subset(np.flatnonzero(rows | (takers == 0)))

    return list(map(own, arms, answered))


def fingerprint(examples: Examples, placement: Placement) -> int:
    """A sum over the examples, of a hash of each one's unit and what pairs must have in common."""
    is_rated = [pl.col("prediction").is_null()] if examples.task == "ratings" else []
    common = examples.frame.select(pl.col("^reference$"), *is_rated, unit=pl.Series(placement.unit))
    return int(common.hash_rows().to_numpy().sum())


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


def _rated_by_all(systems: Sequence[Counted], positions: Sequence[Ints], rows: Ints) -> Ints:
    """A mean leaves blanks out, so a system whose worst cases went unrated would seem better."""
    ours, *theirs = (system.examples.prediction.is_not_null().to_numpy() for system in systems)
    others = (rated[found[rows]] for rated, found in zip(theirs, positions, strict=True))
    rated = rows[np.all([ours[rows], *others], axis=0)]
    if not len(rated):
        raise InputError(
            "no example is rated for every system", "For separate examples, use --unpaired."
        )
    return rated


def _positions(baseline: Examples, candidate: Examples, shared: bool) -> Ints:
    """Where each of the baseline's examples stands in the candidate, or -1."""
    both = [name for name in ("id", "reference", "text") if name in baseline and name in candidate]
    ours, theirs = (examples.frame.select(both) for examples in (baseline, candidate))
    is_even = len(baseline) == len(candidate)
    if is_even and ours.equals(theirs):
        return np.arange(len(baseline))
    if "reference" in both and all(
        f["reference"].dtype == pl.List(pl.Struct) for f in (ours, theirs)
    ):
        # Spans and judgments are sets.
        ours, theirs = (f.with_columns(pl.col("reference").list.sort()) for f in (ours, theirs))
    # Many examples have one label, so that alone cannot tell which is which.
    by_reference = shared and "reference" in both and baseline.task != "classification"
    by_content = by_reference or "id" in both or "text" in both
    if ours.schema != theirs.schema or not (by_content or is_even):
        return np.full(len(baseline), -1)
    if not by_content:
        alike = (ours.hash_rows() == theirs.hash_rows()).to_numpy()
        return np.where(alike, np.arange(len(baseline)), -1)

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
    sizes = [len(system.examples) for system in systems]
    listed = " and ".join(f"{size:,}" for size in sizes)
    problem = f"the runs are not on the same examples: they have {listed}"
    if len(set(sizes)) > 1 and not common and not all("id" in s.examples for s in systems):
        return InputError(f"{problem}, and no ids to pair them by", _USE_SHARED)
    problem += f", and {common:,} in common"
    if len(unmatched := np.flatnonzero(np.any([found < 0 for found in positions], axis=0))):
        problem += f"; the first to differ is {systems[0].examples.name_of(int(unmatched[0]))}"
    return InputError(problem, _USE_SHARED)
