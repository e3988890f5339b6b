"""What people judged, as standings that a target can hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from textgauge.core.differences import Difference, Verdict
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.core.scale import Scale
from textgauge.core.spelling import Spelling
from textgauge.project.file import Project
from textgauge.project.lights import Standing

SOURCES = ("study", "spot_check")
"""Each is a key of an evaluation, and the name of its metrics."""

_OTHER_OUTPUTS = Note(
    "the study rated other outputs than the candidate's", "人工评测的对象不是当前新版的输出"
)
_OPPOSITE: Mapping[Verdict, Verdict] = {
    "better": "worse",
    "worse": "better",
    "inconclusive": "inconclusive",
}


@dataclass(frozen=True, kw_only=True)
class Judged:
    standings: Mapping[str, Standing] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    lacking: Note | None = None
    """Why the candidate has no finished study, if it should."""


def is_judged(metric: str) -> bool:
    return Spelling.parse(metric).name.lower() in SOURCES


def judged(
    project: Project, name: str, metrics: Sequence[str], systems: Sequence[Examples]
) -> Judged:
    """These metrics under their own spellings, and whatever else the people measured."""
    evaluation = project.evaluations[name]
    study = _study(project.locate(evaluation.study), systems) if evaluation.study else Judged()
    sheet, confidence = evaluation.spot_check, evaluation.inference.confidence
    checked = _spot_check(project.locate(sheet), confidence) if sheet else Judged()
    known = {**study.standings, **checked.standings}
    spelt = {metric: _canonical(metric) for metric in metrics}
    for metric, canonical in spelt.items():
        if not getattr(evaluation, source := Spelling.parse(canonical).name):
            raise InputError(f"{metric} needs the key {source}", f'Add {source} = "PATH".')
        if canonical not in known:
            raise InputError(f"there is no metric {metric!r}", suggest(canonical, known))
    rest = [key for key in known if key not in spelt.values() and not key.startswith("spot_check(")]
    standings = {
        metric: known[key] for metric, key in (*spelt.items(), *zip(rest, rest, strict=True))
    }
    return replace(study, standings=standings, notes=[*study.notes, *checked.notes])


def _canonical(metric: str) -> str:
    spelling = Spelling.parse(metric)
    return str(Spelling(spelling.name.lower(), spelling.options))


def _study(folder: str, systems: Sequence[Examples]) -> Judged:
    """The rated systems are told by their texts, so a study of an older model passes no newer."""
    from textgauge.study import outcome

    study = outcome(folder)
    *old, new = map(study.system_of, systems)
    lacking = _OTHER_OUTPUTS if new is None else None if study.finished else study.notes[0]

    def standing(criterion: str) -> Standing:
        if new is None or lacking:
            return Standing(study.cases, Score(None, reason=lacking, scale=Scale(*study.scale)))
        score = study.scores[new][criterion]
        score = replace(score, signature=f"{score.signature}|study:{Path(folder).name}")
        for pair, differences in study.differences.items():
            if {*pair} == {*old, new}:
                found = differences[criterion]
                return Standing(study.cases, score, found if pair[1] == new else _reversed(found))
        return Standing(study.cases, score)

    standings = {str(Spelling("study", {"criterion": c})): standing(c) for c in study.criteria}
    return Judged(standings=standings, notes=study.notes, lacking=lacking)


def _reversed(found: Difference) -> Difference:
    value, high, low = (
        None if end is None else -end for end in (found.value, found.low, found.high)
    )
    return replace(
        found,
        baseline=found.candidate,
        candidate=found.baseline,
        value=value,
        low=low,
        high=high,
        verdict=_OPPOSITE[found.verdict],
    )


def _spot_check(sheet: str, confidence: float) -> Judged:
    from textgauge.annotation.estimate import estimate

    found = estimate(sheet, confidence)
    standings = {
        str(Spelling("spot_check", {"label": label})): Standing(share.n, share.score)
        for label, share in found.labels.items()
    }
    return Judged(
        standings={"spot_check": Standing(found.n, found.score), **standings}, notes=found.notes
    )
