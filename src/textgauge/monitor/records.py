"""The plain, frozen records of a monitor. Renderers and senders read these and compute nothing."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import polars as pl

from textgauge.core.differences import Difference
from textgauge.core.notes import Note

Slice = tuple[str, str]
"""A field and one of its values."""
EVERYTHING: Slice = ("", "")
Fault = Literal["malformed", "late", "ahead", "unmatched", "unreadable", "refused"]


def timestamp(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


class BadCase(NamedTuple):
    """A request that the candidate answered worse than the baseline did. The worst sort first."""

    change: float
    """In the example's score, with a loss below zero; -1 where an example has no score."""
    id: str
    input: str
    reference: str
    baseline: str
    candidate: str
    link: str


@dataclass(frozen=True, kw_only=True)
class Figures:
    """One window of all traffic, or of one slice."""

    n: int
    """Labelled pairs."""
    requests: int
    signals: Mapping[str, float]
    """Shares that need no label, where they are defined."""
    differences: Mapping[str, Difference]
    cases: tuple[BadCase, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "requests": self.requests,
            "differences": {name: d.to_dict() for name, d in self.differences.items()},
            "signals": dict(self.signals),
            "cases": [case._asdict() for case in self.cases],
        }


@dataclass(frozen=True)
class Window:
    start: int
    end: int
    parts: Mapping[Slice, Figures]

    @property
    def overall(self) -> Figures:
        return self.parts[EVERYTHING]

    def to_dict(self) -> dict[str, Any]:
        slices: dict[str, dict[str, Any]] = {}
        for (name, value), figures in self.parts.items():
            if name:
                slices.setdefault(name, {})[value] = figures.to_dict()
        times = {"start": timestamp(self.start), "end": timestamp(self.end)}
        return {**times, **self.overall.to_dict(), "slices": slices}


@dataclass(frozen=True)
class Notice:
    time: int
    rule: Literal["drop", "silence", "recovered", "resumed", "promote"]
    message: Note
    metric: str | None = None
    where: Slice = EVERYTHING

    @property
    def is_alert(self) -> bool:
        return self.rule in {"drop", "silence"}

    def to_dict(self) -> dict[str, Any]:
        return {
            "time": timestamp(self.time),
            "rule": self.rule,
            "metric": self.metric,
            "slice": dict([self.where]) if self.where != EVERYTHING else None,
            "message": str(self.message),
        }


@dataclass
class News:
    """Windows that have closed or been revised, and what there is to say."""

    windows: list[Window] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    """On kinds of event that have been set aside, now and then while they keep coming."""

    def json_lines(self) -> Iterator[str]:
        for window in self.windows:
            yield json.dumps({"window": window.to_dict()})
        for notice in self.notices:
            yield json.dumps({"alert" if notice.is_alert else "notice": notice.to_dict()})
        for note in self.notes:
            yield json.dumps({"note": str(note)})


class SetAside(NamedTuple):
    """An event that was not used as it came, or a message that its receiver refused."""

    kind: Fault
    reason: str
    content: str


@dataclass(frozen=True, kw_only=True)
class History:
    """What a monitor has seen: the windows in order, each in its latest revision."""

    task: str
    windows: tuple[Window, ...]
    notices: tuple[Notice, ...]
    counts: Mapping[str, int]
    """Of all ``events``, of ``duplicates``, and of each kind that was set aside."""
    set_aside: tuple[SetAside, ...]
    notes: tuple[Note, ...]

    @property
    def alerts(self) -> list[Notice]:
        return [notice for notice in self.notices if notice.is_alert]

    @property
    def standing(self) -> list[Notice]:
        """The alerts that have not cleared."""
        latest = {(n.metric, n.where): n for n in self.notices if n.rule != "promote"}
        return [notice for notice in latest.values() if notice.is_alert]

    @property
    def pairs(self) -> int:
        return sum(window.overall.n for window in self.windows)

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(m for window in self.windows for m in window.overall.differences))

    @property
    def window_of_interest(self) -> Window | None:
        """The last with bad cases: before the latest drop, if there was one."""
        drops = [notice.time for notice in self.notices if notice.rule == "drop"]
        with_cases = [window for window in self.windows if window.overall.cases]
        before = [window for window in with_cases if drops and window.start < drops[-1]]
        return next(reversed(before or with_cases), None)

    def set_aside_table(self) -> pl.DataFrame:
        return pl.DataFrame(
            self.set_aside, dict.fromkeys(SetAside._fields, pl.String), orient="row"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "windows": [window.to_dict() for window in self.windows],
            "alerts": [notice.to_dict() for notice in self.alerts],
            "notices": [notice.to_dict() for notice in self.notices if not notice.is_alert],
            "counts": dict(self.counts),
            "notes": [str(note) for note in self.notes],
        }
