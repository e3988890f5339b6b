"""An action in plain words."""

from dataclasses import dataclass

from textgauge.core.notes import Language, Note
from textgauge.project.actions import Action
from textgauge.project.review import Review
from textgauge.project.wording import verbatim
from textgauge.report import numbers, sentences

_GAUGES = {
    "errors": Note("such errors", "此类错误的数量"),
    "examples": Note("examples", "样本数"),
    "staleness": Note("signs of a stale test set", "测试集过时的迹象数"),
}


@dataclass(frozen=True, kw_only=True)
class Task:
    action: Action
    subject: str = ""
    """The evaluation's title."""
    title: str
    advice: str
    owner: str
    state: str
    gain: str = ""
    gauge: str = ""
    goal: str = ""
    """The number that will show it done, and where that stands."""


def describe(action: Action, review: Review, language: Language) -> Task:
    told = {
        "title": action.title,
        "advice": action.advice or verbatim(""),
        "owner": action.owner or Note("unassigned", "待指派"),
        "state": _state(action, review),
    }
    if goal := action.goal:
        standing = review.evaluations[goal.evaluation].measured.standings.get(goal.metric)
        places = sentences.places(standing.score) if standing else 0
        digits = places if goal.gauge == "score" else 0
        where = Note("{metric} in that stratum", "该分层的 {metric}", metric=goal.metric)
        told["gauge"] = _GAUGES.get(goal.gauge, where if goal.field else verbatim(goal.metric))
        told["subject"] = review.project.title_of(goal.evaluation)
        told["goal"] = Note(
            "{sign} {bound}, now {value}",
            "{sign} {bound}，当前 {value}",
            sign="≥" if goal.at_least else "≤",
            bound=numbers.number(action.bound, digits),
            value=numbers.number(action.value, digits),
        )
        if standing and action.gain and not action.closed:
            gain = action.gain if standing.score.higher_is_better else -action.gain
            told["gain"] = verbatim(numbers.number(gain, places, signed=True))
    return Task(action=action, **{name: note.text(language) for name, note in told.items()})


def _state(action: Action, review: Review) -> Note:
    if action.closed:
        return Note("done", "已完成")
    if action.overdue:
        return Note("overdue", "已逾期")
    if action.opened < review.time.date():
        return Note("open since {day}", "{day} 起未完成", day=action.opened)
    return Note("new", "新增")
