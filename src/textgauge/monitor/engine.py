"""The embedded engine: each batch of lines moves the state and the offsets in one transaction."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Any

from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.monitor.board import Board
from textgauge.monitor.channels import Channel
from textgauge.monitor.clock import NO_TICK, Clock, Ticked
from textgauge.monitor.events import parse
from textgauge.monitor.intake import Intake
from textgauge.monitor.records import History, News, SetAside, Window
from textgauge.monitor.settings import Settings
from textgauge.monitor.store import Store

_NOTES = {
    "duplicates": (
        "{count:event repeats|events repeat} an id and role, and the first was kept",
        "{count:,} 条事件的 id 与角色重复，只计第一条",
    ),
    "malformed": (
        "{count:event is malformed and was|events are malformed and were} set aside "
        "(first: {first})",
        "{count:,} 条事件格式有误，已搁置（首条：{first}）",
    ),
    "late": (
        "{count:event came too late and was|events came too late and were} set aside "
        "(first: {first})",
        "{count:,} 条事件到达过晚，已搁置（首条：{first}）",
    ),
    "ahead": (
        "{count:event is far ahead of the stream and was|events are far ahead of the stream and "
        "were} set aside (first: {first})",
        "{count:,} 条事件的时间远超数据流，已搁置（首条：{first}）",
    ),
    "unmatched": (
        "{count:label|labels} came too late or found no pair of outputs, and went unused "
        "(first: {first})",
        "{count:,} 条标注到达过晚或没有对应的成对输出，未使用（首条：{first}）",
    ),
    "unreadable": (
        "{count:value|values} could not be read: such an answer counts as missing, and such a "
        "label is left out (first: {first})",
        "{count:,} 个值无法解析：此类回答按缺失计，此类标注不计入（首条：{first}）",
    ),
}


class Monitor:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        channels: Sequence[Channel] = (),
        wall_clock: Callable[[], float] = time.monotonic,
    ) -> None:
        saved = store.state()
        self._settings, self._store, self._channels = settings, store, channels
        self._set_aside: list[SetAside] = []
        self._clock = Clock(settings, saved.get("clock"))
        self._intake = Intake(settings, store, saved.get("scorer"))
        self._scorer = self._intake.scorer
        self._board = Board(settings, saved)
        self._counts = Counter[str](saved.get("counts", {}))
        self._firsts: dict[str, str] = saved.get("firsts", {})
        self._told = Counter[str]()
        self._wall_clock = wall_clock
        self._last_output = self._last_flush = wall_clock()
        self.positions: dict[str, Any] = saved.get("positions", {})
        """Where each source is to go on from."""

    def feed(self, lines: Iterable[bytes], positions: Mapping[str, Any] | None = None) -> News:
        events, seen = parse(lines, self._settings, self._set_aside), self._clock.outputs_seen
        self._counts["events"] += len(events) + len(self._set_aside)
        self.positions |= positions or {}
        admitted = list(self._clock.admit(events))
        if self._clock.outputs_seen > seen:
            self._last_output = self._wall_clock()
        return self._step(admitted, self._flush_before())

    def idle(self) -> News:
        """Nothing is waiting to be read, so the wall clock stands in for the stream's."""
        tick = self._clock.tick
        released = list(self._clock.idle(self._wall_clock() - self._last_output))
        flush_before = self._flush_before()
        if self._clock.tick > tick or released or flush_before > -inf:
            return self._step(released, flush_before)
        return News()

    def pause(self) -> News:
        """All there is has been read, and more may come: bring the closed windows up to date."""
        released = list(self._clock.release()) if self._clock.tick == NO_TICK else []
        return self._step(released, self._clock.tick)

    def finish(self) -> News:
        """The stream has ended: close every window."""
        return self._step([*self._clock.release(), *self._clock.idle(0)], inf)

    def history(self, windows: Iterable[Window] | None = None) -> History:
        """With no `windows`, those that can still change."""
        return History(
            task=self._settings.task,
            windows=tuple(self._board.windows(self._scorer.plan) if windows is None else windows),
            notices=tuple(self._store.notices()),
            counts=dict(+self._counts),
            set_aside=tuple(self._store.set_aside()),
            notes=tuple(self.notes()),
        )

    @property
    def objections(self) -> Mapping[str, InputError]:
        return self._scorer.objections()

    def notes(self) -> Iterator[Note]:
        yield from (self._note(kind) for kind in _NOTES if self._counts[kind])
        for channel, count in self._store.unsent().items():
            yield Note(
                "{count:message is|messages are} waiting to be sent to {channel}",
                "{count:,} 条消息等待发往 {channel}",
                count=count,
                channel=channel,
            )

    def _note(self, kind: str) -> Note:
        return Note(*_NOTES[kind], count=self._counts[kind], first=self._firsts.get(kind))

    def _fresh_notes(self) -> Iterator[Note]:
        """Each count when it has doubled, so that a flood of bad events does not flood the log."""
        for kind in _NOTES:
            if self._counts[kind] > 2 * self._told[kind]:
                self._told[kind] = self._counts[kind]
                yield self._note(kind)
        for name, objection in self.objections.items():
            if not self._told[f"objection {name}"]:
                self._told[f"objection {name}"] = 1
                yield Note("{name}, so far: {why}", "{name}：{why}", name=name, why=str(objection))

    def _flush_before(self) -> float:
        """Whatever the stream's clock does, no revision waits for longer than a window lasts."""
        now = self._wall_clock()
        if now - self._last_flush <= self._settings.window or not self._board.has_revisions():
            return -inf
        self._last_flush = now
        return self._clock.tick

    def _step(self, events: Sequence[Ticked], flush_before: float = -inf) -> News:
        store, tick = self._store, self._clock.tick
        with store.transaction():
            revisions, duplicates = self._intake.take(events, self._set_aside)
            self._counts["duplicates"] += duplicates
            self._set_aside += self._intake.sweep(tick, is_last=flush_before == inf)
            self._board.add(revisions)
            news = self._board.advance(tick, self._scorer.plan, flush_before)
            self._file_set_aside()
            news.notes += self._fresh_notes()
            store.add_notices(news.notices)
            for channel in self._channels:
                store.post(channel.name, channel.messages(news))
            if store.path:
                store.save([*self._board.changes(), *self._saved().items()])
        return news

    def _file_set_aside(self) -> None:
        for kind, reason, _ in self._set_aside:
            self._counts[kind] += 1
            self._firsts.setdefault(kind, reason[:300])
        self._store.add_set_aside(self._set_aside)
        self._set_aside.clear()

    def _saved(self) -> dict[str, Any]:
        return {
            "clock": self._clock.saved(),
            "scorer": self._scorer.saved(),
            "counts": self._counts,
            "firsts": self._firsts,
            "positions": self.positions,
        }
