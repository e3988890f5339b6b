"""All that a report says. Its forms read this, and compute nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from textgauge.core.notes import Note
from textgauge.project.actions import Action, Agenda
from textgauge.project.cases import BadCase, bad_cases
from textgauge.project.examination import Examination
from textgauge.project.file import Project
from textgauge.project.gate import Judgement, judge
from textgauge.project.history import Stretch, history_path, open_history
from textgauge.project.measurement import measure

_MOST_TRENDS = 4


@dataclass(frozen=True, eq=False)
class Review:
    time: datetime
    judgement: Judgement
    evaluations: Mapping[str, Examination]
    trends: Mapping[str, Mapping[str, Sequence[Stretch]]]
    """By evaluation and metric, for those that earlier reports measured too."""
    cases: Mapping[str, Sequence[BadCase]]
    actions: Sequence[Action]
    notes: Sequence[Note]

    @property
    def project(self) -> Project:
        return self.judgement.project

    def to_dict(self) -> dict[str, Any]:
        gate = self.judgement.to_dict()
        return {
            "time": self.time.isoformat(),
            **gate,
            "notes": [*gate["notes"], *map(str, self.notes)],
            "actions": [action.to_dict() for action in self.actions],
            "evaluations": {name: self._evaluation(name) for name in self.evaluations},
        }

    def _evaluation(self, name: str) -> dict[str, Any]:
        examined = self.evaluations[name]
        return {
            **examined.measured.to_dict(),
            "errors": examined.errors and examined.errors.to_dict(),
            "curves": {label: asdict(curve) for label, curve in examined.curves.items()},
            "trends": {m: [s.to_dict() for s in trend] for m, trend in self.trends[name].items()},
            "cases": [asdict(case) for case in self.cases[name]],
            "test_set": examined.test_set,
            "files": [asdict(file) for file in examined.files],
        }


def review(project: Project, *, history: bool = True, time: datetime | None = None) -> Review:
    """Measure and diagnose every evaluation, and add the results to the project's history."""
    time = time or datetime.now().astimezone().replace(microsecond=0)
    examined = {
        name: Examination(project, name, measure(project, name), time.date())
        for name in project.evaluations
    }
    judgement = judge(project, {name: e.measured for name, e in examined.items()})
    agenda = Agenda(judgement, examined, time.date())
    # The slow work comes first, so that the history is locked only for a moment.
    proposals = agenda.proposals()
    test_sets = {name: examination.test_set for name, examination in examined.items()}
    trends = {}
    with open_history(history_path(project.path) if history else None) as past:
        run = past.add_run(time, judgement.to_dict())
        for name, examination in examined.items():
            measured = examination.measured
            scores = {metric: standing.score for metric, standing in measured.standings.items()}
            past.add_scores(run, name, scores, test_sets[name])
            followed = dict.fromkeys(
                [measured.headline, *(t.metric for t in project.targets_of(name))]
            )
            found = {metric: past.trend(name, metric) for metric in [*followed][:_MOST_TRENDS]}
            trends[name] = {m: t for m, t in found.items() if sum(len(s.points) for s in t) > 1}
        commitments = agenda.renew(past.commitments(), proposals)
        past.replace_commitments(commitments)
    actions = agenda.actions(commitments)
    goals = [action.goal for action in actions if action.goal and not action.closed]
    cases = {
        name: bad_cases(e, [g for g in goals if g.evaluation == name])
        for name, e in examined.items()
    }
    return Review(
        time, judgement, examined, trends, cases, actions, list(agenda.notes(commitments))
    )
