"""What to do next: goals from the diagnosis and the team's own, carried from report to report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from typing import Any

from textgauge.core.notes import Note
from textgauge.project import goals
from textgauge.project.examination import Examination
from textgauge.project.file import OwnAction
from textgauge.project.gate import Judgement
from textgauge.project.goals import Goal, Progress
from textgauge.project.lights import LIGHTS, Check, Light, worst
from textgauge.project.wording import verbatim

_DONE_SHOWN_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Commitment:
    """What the history keeps of an action. The rest is found afresh for each report."""

    id: str
    opened: date
    due: date
    closed: date | None = None
    goal: Goal | None = None
    """None for the team's own action, whose goal stands in the project file."""


@dataclass(frozen=True, kw_only=True)
class Action:
    id: str
    title: Note
    advice: Note | None
    owner: Note | None
    opened: date
    due: date
    closed: date | None
    overdue: bool
    goal: Goal | None
    value: float | None
    bound: float | None
    """Where the goal's number stands, and where it must get to."""
    gain: float | None
    light: Light
    """Of the worst target that it serves; green if none."""

    def to_dict(self) -> dict[str, Any]:
        told = {k: str(v) for k, v in vars(self).items() if isinstance(v, Note | date)}
        return {**vars(self), **told, "goal": self.goal and asdict(self.goal)}


@dataclass(frozen=True)
class Agenda:
    judgement: Judgement
    examined: Mapping[str, Examination]
    today: date

    def proposals(self) -> list[Goal]:
        return [g for name, e in self.examined.items() for g in goals.propose(e, self._unmet(name))]

    def renew(self, earlier: Sequence[Commitment], proposals: Sequence[Goal]) -> list[Commitment]:
        """Close what is done, and fill the free places with proposals. What this report does not
        measure lies dormant, so that its dates outlast a week without its evaluation or metric."""
        project = self.judgement.project
        due = self.today + timedelta(days=project.due_days)
        known = {
            c.id: c for c in earlier if not c.goal or self._is_recent(c) or self._own(c.id).done
        }

        def carried(key: str, goal: Goal | None) -> Commitment:
            before = known.get(key, Commitment(key, self.today, due))
            return self._settled(replace(before, goal=goal))

        kept = {key: self._settled(c) for key, c in known.items() if self._progress(c.goal)}
        taken = Counter(
            (c.goal.evaluation, c.goal.gauge) for c in kept.values() if c.goal and not c.closed
        )
        for goal in proposals:
            places = 2 if goal.gauge == "errors" and self._unmet(goal.evaluation) else 1
            if goal.id not in kept and taken[goal.evaluation, goal.gauge] < places:
                kept[goal.id] = carried(goal.id, goal)
                taken[goal.evaluation, goal.gauge] += not kept[goal.id].closed
        for key in (_id_of(own) for own in project.actions if own.title):
            kept.setdefault(key, carried(key, None))
        # A call for more examples is over once its target is settled.
        dormant = {key: c for key, c in known.items() if c.goal and c.goal.gauge != "examples"}
        return list((dormant | kept).values())

    def actions(self, commitments: Sequence[Commitment]) -> list[Action]:
        """Open before done, by the light of their target, and then by the score to be won back."""
        awake = (c for c in commitments if not c.goal or self._progress(c.goal))
        shown = [self._action(c) for c in awake if self._is_recent(c)]
        return sorted(shown, key=lambda a: (bool(a.closed), LIGHTS.index(a.light), -self._worth(a)))

    def notes(self, commitments: Sequence[Commitment]) -> Iterator[Note]:
        known = {commitment.id for commitment in commitments}
        for own in self.judgement.project.actions:
            if _id_of(own) not in known:
                yield Note(
                    "the project file names the action {id}, but there is none such, or no longer",
                    "项目文件提到了行动项 {id}，但它不存在或已不再适用",
                    id=own.id,
                )

    def _unmet(self, evaluation: str) -> list[Check]:
        checks = self.judgement.checks
        return [c for c in checks if c.target.evaluation == evaluation and c.light != "green"]

    def _progress(self, goal: Goal | None) -> Progress | None:
        if goal is None or goal.evaluation not in self.examined:
            return None
        return goals.progress(goal, self.examined[goal.evaluation], self._unmet(goal.evaluation))

    def _own(self, key: str) -> OwnAction:
        entries = self.judgement.project.actions
        return next((own for own in entries if _id_of(own) == key), OwnAction(id=key))

    def _goal_of(self, commitment: Commitment) -> Goal | None:
        own = self._own(commitment.id)
        bound = own.at_most if own.at_least is None else own.at_least
        if own.evaluation is None or own.metric is None or bound is None:
            return commitment.goal
        return Goal(
            evaluation=own.evaluation,
            gauge="score",
            metric=own.metric,
            bound=bound,
            at_least=own.at_least is not None,
        )

    def _settled(self, commitment: Commitment) -> Commitment:
        goal = self._goal_of(commitment)
        progress = self._progress(goal)
        is_done = self._own(commitment.id).done
        if goal and progress:
            is_done |= (
                progress.value == progress.bound
                or (progress.value > progress.bound) == goal.at_least
            )
        return replace(commitment, closed=(commitment.closed or self.today) if is_done else None)

    def _is_recent(self, commitment: Commitment) -> bool:
        return not commitment.closed or self.today - commitment.closed < _DONE_SHOWN_FOR

    def _action(self, commitment: Commitment) -> Action:
        own, goal = self._own(commitment.id), self._goal_of(commitment)
        progress, due = self._progress(goal), own.due or commitment.due
        subject = (goal.evaluation, goal.metric) if goal else None
        served = [
            c for c in self.judgement.checks if (c.target.evaluation, c.target.metric) == subject
        ]
        project = self.judgement.project
        owners = [own.owner, *(check.target.owner for check in served)]
        owners += [project.evaluations[goal.evaluation].owner if goal else None, project.owner]
        owners += [target.owner for target in project.targets_of(goal.evaluation)] if goal else []
        return Action(
            id=commitment.id,
            title=own.title or (progress.title if progress else verbatim(commitment.id)),
            advice=progress.advice if progress and commitment.goal else None,
            owner=next(filter(None, owners), None),
            opened=commitment.opened,
            due=due,
            closed=commitment.closed,
            overdue=not commitment.closed and due < self.today,
            goal=goal,
            value=progress.value if progress else None,
            bound=progress.bound if progress else None,
            gain=progress.gain if progress else None,
            light=worst(["green", *(check.light for check in served)]),
        )

    def _worth(self, action: Action) -> float:
        if not (action.goal and action.gain):
            return 0.0
        standings = self.examined[action.goal.evaluation].measured.standings
        return goals.share_of_scale(action.gain, standings[action.goal.metric].score)


def _id_of(own: OwnAction) -> str:
    return own.id or goals.short_id(str(own.title))
