"""Every target's light, and the verdict that they add up to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from textgauge.core.errors import InputError
from textgauge.core.notes import Note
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
    """By evaluation."""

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
        measurement = measured[target.evaluation]
        standing = measurement.standings[target.metric]
        notes[target.evaluation] += tuple(_vet(project, target, standing.score.scale))
        alpha = project.evaluations[target.evaluation].inference.alpha
        checks.append(check(target, standing, measurement.strata.get(target.metric, {}), alpha))
    required = (
        name for name, evaluation in project.evaluations.items() if evaluation.require_study
    )
    checks += [check_study(name, measured[name].study_lacking) for name in required]
    return Judgement(project, tuple(checks), notes)


def _vet(project: Project, target: Target, scale: Scale) -> Iterator[Note]:
    """Refuse a bound off the metric's scale, and point out one that looks meant for another."""
    least, most = scale.limits
    for rule, bound in target.bounds.items():
        if not (bound <= most - least if rule == "max_drop" else least <= bound <= most):
            raise project.error(
                target,
                f"{rule} = {bound:g} is off the scale of {target.metric}",
                f"It runs from {least:g} to {most:g}.",
            )
        if rule != "max_drop" and scale.high == 100 and 0 < bound < 1:
            yield Note(
                "{metric} runs from 0 to 100; was {rule} = {bound:g} meant to be {meant:g}?",
                "{metric} 的取值范围是 0 到 100；{rule} = {bound:g} 是否应为 {meant:g}？",
                metric=target.metric,
                rule=rule,
                bound=bound,
                meant=bound * 100,
            )
