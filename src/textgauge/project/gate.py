"""Every target's light, and the verdict that they add up to."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal

from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.core.results import Input, Score
from textgauge.core.scale import Scale
from textgauge.project.file import Project, Target
from textgauge.project.lights import Check, Light, check, check_study, worst
from textgauge.project.measurement import Measurement, measure

Verdict = Literal["pass", "fail", "inconclusive"]
VERDICTS: Mapping[Light, Verdict] = {"green": "pass", "red": "fail", "amber": "inconclusive"}


@dataclass(frozen=True)
class Judgement:
    project: Project
    checks: tuple[Check, ...]
    notes: Mapping[str, tuple[Note, ...]]
    inputs: Mapping[str, tuple[Input, ...]]
    """Both by evaluation."""

    @property
    def light(self) -> Light | None:
        """None if there is no target."""
        return worst(check.light for check in self.checks) if self.checks else None

    @property
    def verdict(self) -> Verdict:
        return VERDICTS[self.light or "amber"]

    def count(self, light: Light) -> int:
        return sum(check.light == light for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "targets": [check.to_dict() for check in self.checks],
            "inputs": {name: list(map(asdict, read)) for name, read in self.inputs.items()},
            "notes": [f"{name}: {note}" for name, notes in self.notes.items() for note in notes],
        }


def run_gate(project: Project) -> Judgement:
    """Measure just the evaluations that have targets, and judge those."""
    names = [
        name
        for name, e in project.evaluations.items()
        if project.targets_of(name) or e.require_study
    ]
    if not names:
        raise InputError(
            "there is no target, so the gate could not fail",
            "Add a [[target]] with evaluation, metric and at_least.",
            file=project.path,
        )
    return judge(project, {name: measure(project, name) for name in names})


def judge(project: Project, measured: Mapping[str, Measurement]) -> Judgement:
    checks = []
    notes = {name: measurement.notes for name, measurement in measured.items()}
    for target in project.targets:
        found, doubts = _check(project, target, measured[target.evaluation])
        checks.append(found)
        notes[target.evaluation] += doubts
    required = (
        name for name, evaluation in project.evaluations.items() if evaluation.require_study
    )
    checks += [check_study(name, measured[name].study_lacking) for name in required]
    inputs = {name: measurement.result.inputs for name, measurement in measured.items()}
    return Judgement(project, tuple(checks), notes, inputs)


def _check(
    project: Project, target: Target, measurement: Measurement
) -> tuple[Check, tuple[Note, ...]]:
    """A bound that looks meant for another scale is pointed out, and never the cause of a pass."""
    standing = measurement.standings[target.metric]
    _vet(project, target, standing.score)
    checked = partial(
        check,
        overall=standing,
        strata=measurement.strata.get(target.metric, {}),
        alpha=project.evaluations[target.evaluation].inference.alpha,
    )
    found, scale = checked(target), standing.score.scale
    meant = dict(_as_meant(target, scale))
    doubts = tuple(
        Note(
            "{metric} goes from 0 to {high:g}; was {rule} = {typed:g} meant to be {bound:g}?",
            "{metric} 按 0 到 {high:g} 计；{rule} = {typed:g} 是否应为 {bound:g}？",
            metric=target.metric,
            high=scale.high,
            rule=rule,
            typed=target.bounds[rule],
            bound=bound,
        )
        for rule, bound in meant.items()
    )
    if meant and found.light == "green" != checked(target.model_copy(update=meant)).light:
        remedy = " ".join(map(str, doubts))
        raise project.error(target, "its bound looks meant for another scale", remedy)
    return found, doubts


def _as_meant(target: Target, scale: Scale) -> Iterator[tuple[str, float]]:
    """A share where the metric is a percentage, or the other way about."""
    for rule, bound in target.bounds.items():
        if scale.high == 100 and rule != "max_drop" and 0 < bound < 1:
            yield rule, bound * 100
        elif scale.high == 1 and bound >= (1 if rule == "max_drop" else 2):
            yield rule, bound / 100


def _vet(project: Project, target: Target, score: Score) -> None:
    """Refuse a bound off the metric's scale, or one that a worse system would meet more easily."""
    least, most = score.scale.limits
    for rule, bound in target.bounds.items():
        if not (bound <= most - least if rule == "max_drop" else least <= bound <= most):
            raise project.error(
                target,
                f"{rule} = {bound:g} is off the scale of {target.metric}",
                f"It runs from {least:g} to {most:g}.",
            )
    if not score.higher_is_better and target.at_most is None and target.at_least is not None:
        raise project.error(target, f"a lower {target.metric} is better", "Use at_most.")
    if score.higher_is_better and target.bounds.keys() == {"at_most", "max_drop"}:
        raise project.error(
            target,
            f"at_most asks for a low {target.metric}, and max_drop for a high one",
            "Use at_least or, for a mean, the metric mean(better=lower).",
        )
