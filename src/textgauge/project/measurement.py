"""One evaluation of a project, scored and compared."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textgauge.analysis.comparison import compare_systems
from textgauge.analysis.counted import Counted
from textgauge.analysis.pairing import common_metrics, pair
from textgauge.analysis.plan import name_metrics
from textgauge.analysis.scoring import conclude, notes_on
from textgauge.analysis.systems import Brief, System, count_whole
from textgauge.analysis.verdicts import Design
from textgauge.core.differences import Stratum
from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.core.results import Result, Slice
from textgauge.formats.request import Request
from textgauge.inference.settings import Inference
from textgauge.project import people
from textgauge.project.file import Evaluation, Project
from textgauge.project.lights import Standing, Strata
from textgauge.project.wording import compose


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurement:
    candidate: Counted
    baseline: Counted | None
    result: Result
    """The candidate's."""
    standings: Mapping[str, Standing]
    """By metric: the headline first, and what people judged last."""
    strata: Mapping[str, Strata]
    """For the headline, and for the metrics of targets that hold in each stratum."""
    notes: tuple[Note, ...]
    study_lacking: Note | None = None

    @property
    def headline(self) -> str:
        return next(iter(self.standings))

    def to_dict(self) -> dict[str, Any]:
        def written(standings: Mapping[str, Standing]) -> dict[str, Any]:
            return {name: standing.to_dict() for name, standing in standings.items()}

        strata = {
            metric: {field: written(standings) for field, standings in fields.items()}
            for metric, fields in self.strata.items()
        }
        result = {key: value for key, value in self.result.to_dict().items() if key != "slices"}
        return {**result, "scores": written(self.standings), "strata": strata}


def measure(project: Project, name: str) -> Measurement:
    try:
        return _measure(project, name)
    except InputError as error:
        error.remedy = re.sub(r"--([a-z-]+)( [A-Z]+\b)?", _with_key, error.remedy)
        if error.file:
            raise
        raise project.error(name, error.problem, error.remedy) from error


def _with_key(option: re.Match[str]) -> str:
    """A remedy names a command's option, which a project gives as a key."""
    key = option[1].replace("-", "_")
    return f"{option[0]} (here the key {key})" if key in Evaluation.known_keys() else option[0]


def _measure(project: Project, name: str) -> Measurement:
    evaluation = project.evaluations[name]
    wanted = [entry.metric for entry in project.entries if entry.evaluation == name]
    metrics = [m for m in dict.fromkeys([*evaluation.metrics, *wanted]) if m is not None]
    judged = [metric for metric in metrics if people.is_judged(metric)]
    each = [target for target in project.targets_of(name) if target.each]
    for target in each:
        if target.metric in judged:
            raise project.error(target, f"{target.metric} has no strata", "Leave out each.")
    brief = Brief(
        metrics=name_metrics(
            evaluation.task, [m for m in metrics if m not in judged], project.folder
        ),
        by=[*evaluation.by, *(field for target in each for field in target.each)],
        unit=evaluation.unit,
        folder=project.folder,
    )
    counted = count_whole(_requests(project, evaluation), brief)
    candidate = counted[-1]
    if evaluation.baseline:
        common_metrics([system.plan for system in counted])  # It refuses what cannot be compared.
        counted = pair(counted)
    # Slicing every metric would leave the tests of the strata little power.
    sliced = [next(iter(candidate.plan.metrics)), *(target.metric for target in each)]
    measured = _scored(counted, evaluation, sliced)
    if len(measured.candidate.examples) < len(candidate.examples):
        measured = _on_all_ratings(measured, _scored([candidate], evaluation, sliced))
    by_people = people.judged(project, name, judged, [system.examples for system in counted])
    return replace(
        measured,
        standings={**measured.standings, **by_people.standings},
        notes=(*measured.notes, *by_people.notes),
        study_lacking=by_people.lacking,
    )


def _scored(counted: Sequence[Counted], evaluation: Evaluation, sliced: list[str]) -> Measurement:
    systems = [System(replace(c, plan=replace(c.plan, stratifiers=()))) for c in counted]
    parts = [System(replace(c, plan=c.plan.renamed({m: m for m in sliced}))) for c in counted]
    *baseline, candidate = counted
    result = conclude(systems[-1].summary, evaluation.inference)
    overall: Slice | Stratum = result
    notes = result.notes
    if baseline:
        overall = compare_systems(systems, evaluation.inference, Design()).comparisons[0]
        own = [note for note in notes_on(systems[0].summary) if note not in notes]
        notes += tuple(compose("baseline: {note}", "基线：{note}", note=note) for note in own)
    slices = _slices(parts, evaluation.inference) if candidate.plan.stratifiers else {}
    return Measurement(
        candidate=candidate,
        baseline=next(iter(baseline), None),
        result=result,
        standings={metric: _standing(overall, metric) for metric in result.scores},
        strata={
            metric: {
                field: {v: _standing(s, metric, evaluation.min_units) for v, s in strata.items()}
                for field, strata in slices.items()
            }
            for metric in sliced
        },
        notes=notes,
    )


def _on_all_ratings(paired: Measurement, alone: Measurement) -> Measurement:
    """Pairing drops what the baseline left unrated, but the candidate's score must count that."""

    def merged(own: Mapping[str, Standing], both: Mapping[str, Standing]) -> dict[str, Standing]:
        return {
            key: replace(standing, difference=both[key].difference) if key in both else standing
            for key, standing in own.items()
        }

    strata = {
        metric: {field: merged(own, paired.strata[metric][field]) for field, own in fields.items()}
        for metric, fields in alone.strata.items()
    }
    standings = merged(alone.standings, paired.standings)
    return replace(paired, result=alone.result, standings=standings, strata=strata)


def _requests(project: Project, evaluation: Evaluation) -> list[Request]:
    return [
        Request(
            task=evaluation.task,
            prediction=project.locate(prediction),
            references=[project.locate(reference) for reference in evaluation.reference],
            meta=evaluation.meta and project.locate(evaluation.meta),
            reading=evaluation.reading,
        )
        for prediction in [*filter(None, [evaluation.baseline]), evaluation.candidate]
    ]


def _slices(
    systems: Sequence[System], inference: Inference
) -> Mapping[str, Mapping[str, Slice | Stratum]]:
    if len(systems) > 1:
        return compare_systems(systems, inference, Design()).comparisons[0].slices
    return conclude(systems[0].summary, inference).slices


def _standing(part: Slice | Stratum, metric: str, min_units: int = 0) -> Standing:
    enough_data = part.units >= min_units
    if isinstance(part, Slice):
        return Standing(part.n, part[metric], None, enough_data)
    return Standing(part.n, part[metric].candidate, part[metric], enough_data)
