"""Compare systems."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from textgauge.analysis.cases import Casebook, Filter
from textgauge.analysis.comparison import compare_systems
from textgauge.analysis.plan import MetricLike
from textgauge.analysis.systems import System, line_up, measure
from textgauge.analysis.verdicts import Design
from textgauge.api.arguments import (
    brief_for,
    field_names,
    requests_for,
    several,
    split_options,
    system_names,
    unit_name,
)
from textgauge.api.cluster import workers
from textgauge.api.run import Run
from textgauge.api.shown import Shown
from textgauge.core.differences import ComparisonResult, Contest, Difference, Stratum
from textgauge.core.errors import InputError, listing, suggest
from textgauge.formats.request import Reading
from textgauge.inference.settings import Inference

if TYPE_CHECKING:
    from textgauge.report.terminal.layout import View


class Comparison(Shown):
    """What `compare` returns. ``comparison["bleu"]`` is the first candidate's `Difference`."""

    def __init__(
        self,
        result: ComparisonResult,
        systems: Sequence[System],
        inference: Inference,
        design: Design,
    ) -> None:
        self.result = result
        self._systems, self._inference, self._design = systems, inference, design

    def __getitem__(self, metric: str) -> Difference:
        differences = self.comparisons[0].differences
        if metric not in differences:
            raise KeyError(f"{metric!r} was not compared. {suggest(metric, differences)}")
        return differences[metric]

    @property
    def comparisons(self) -> Sequence[Contest]:
        """Each candidate against the baseline."""
        return self.result.comparisons

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self.result.notes]

    def by(self, field: str, *, candidate: str | None = None) -> Mapping[str, Stratum]:
        """The differences in each stratum of a field or built-in feature."""
        result = self.result
        if field not in self.comparisons[0].slices:
            systems = line_up(self._systems, [field], unpaired=self._design.unpaired)
            result = compare_systems(systems, self._inference, self._design)
        return result.comparisons[self._position(candidate)].slices[field]

    def cases(
        self,
        metric: str | None = None,
        *,
        candidate: str | None = None,
        kind: str | None = None,
        label: str | None = None,
        where: Mapping[str, object] | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """The examples that regressed, the largest drop first. It filters as `Run.cases` does."""
        if self._design.unpaired:
            raise InputError("the arms share no example to regress on", "Use each run's cases().")
        system = self._systems[1 + self._position(candidate)]
        book = Casebook(system.counted, self._systems[0].counted, metric)
        return book.table(book.select(Filter(kind=kind, label=label, where=where or {}))[:limit])

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()

    def view(self) -> "View":
        from textgauge.report.terminal import differences

        return differences.view(self.result)

    def _position(self, candidate: str | None) -> int:
        names = [contest.candidate for contest in self.comparisons]
        if candidate is not None and candidate not in names:
            raise InputError(f"there is no candidate {candidate!r}", suggest(candidate, names))
        return 0 if candidate is None else names.index(candidate)


def compare(
    *systems: Any,
    reference: Any = None,
    data: Any = None,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    by: str | Iterable[str] | None = None,
    unit: str | None = None,
    meta: Any = None,
    names: Sequence[str] | None = None,
    unpaired: bool = False,
    shared: bool = False,
    min_units: int = Design.min_units,
    split: float = Design.split,
    diagnose: bool = True,
    discover: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Comparison:
    """Compare each candidate with a baseline: overall, by stratum, and by kind of error.

    Call it as ``compare(old_run, new_run, ...)`` or, as the command is called,
    ``compare(task, baseline, candidate, ..., reference=...)``. Arguments that are not listed here
    are those of `score`. Runs bring their own metrics, slices and unit; `meta` adds fields.

    Args:
        names: What to call the systems.
        unpaired: The systems saw different units, as in a live A/B test.
        shared: Compare runs on different references by the examples that they share.
        min_units: A stratum with fewer is marked as not enough data.
        split: If unpaired, the share of the units that the candidate was meant to get.
        diagnose: Sort each system's errors into kinds when they are first read or shown,
            unless they are streamed.
        discover: Search for slices that regressed.

    Raises:
        InputError: The data or an option is wrong. It names the place and the remedy.
    """
    design = Design(unpaired=unpaired, min_units=min_units, split=split)
    fields, unit = None if by is None else field_names(by), unit_name(unit)
    runs = [run for run in systems if isinstance(run, Run)]
    reading, inference = split_options(options, runs[0].inference if runs else None)
    if len(systems) < (2 if runs else 3) or len(runs) not in {0, len(systems)}:
        raise InputError(
            "a comparison needs a baseline and a candidate",
            "Give two or more runs, or a task and two or more predictions.",
        )
    if runs:
        given = {"reference": reference, "data": data, "scheduler": scheduler}
        _refuse_reading({**given, **vars(reading)})
        wanted: list[MetricLike] = several(metrics)
        measured = [_keeping(run.system, wanted) for run in runs]
        if meta is not None:
            measured = [system.with_meta(meta) for system in measured]
    else:
        task, *predictions = systems
        brief = brief_for(task, metrics, fields, unit)
        requests = requests_for(
            task, predictions, reading, reference=reference, data=data, meta=meta
        )
        with workers(scheduler) as executor:
            measured = measure(requests, system_names(predictions), brief, executor)
    lined_up = line_up(_named(measured, names), fields, unit, unpaired=unpaired, shared=shared)
    result = compare_systems(lined_up, inference, design, diagnose=diagnose, discover=discover)
    return Comparison(result, lined_up, inference, design)


def _refuse_reading(options: Mapping[str, Any]) -> None:
    unset = vars(Reading())
    if given := [name for name, value in options.items() if value is not unset.get(name)]:
        raise InputError(
            f"runs have been read already, so {listing(given)} cannot apply",
            "Give them to score().",
        )


def _keeping(system: System, metrics: Sequence[MetricLike]) -> System:
    """The system with just these of its metrics, or with all."""
    for name in map(str, metrics):
        if name not in system.plan.metrics:
            raise InputError(f"{name!r} was not scored", suggest(name, system.plan.metrics))
    return (
        system.under(system.plan.renamed({str(m): str(m) for m in metrics})) if metrics else system
    )


def _named(systems: Sequence[System], names: Sequence[str] | None) -> list[System]:
    if names is None:
        names = [system.name for system in systems]
        if not all(names) or len(set(names[1:])) < len(names) - 1:
            numbered = [f"candidate {number}" for number in range(1, len(systems))]
            names = ["baseline", *(numbered if len(systems) > 2 else ["candidate"])]
    if len(names) != len(systems):
        raise InputError(f"{len(names)} names for {len(systems)} systems", "Give one for each.")
    return [replace(system, name=name) for system, name in zip(systems, names, strict=True)]
