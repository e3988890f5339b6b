"""The intake, the board and the couriers, on Flink's timers and state. All that passes is text."""

import json
import random
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from math import inf
from typing import Any

from pydantic_core import to_json
from pyflink.common import Types
from pyflink.datastream import KeyedProcessFunction, TimeDomain
from pyflink.datastream.state import ListStateDescriptor, MapStateDescriptor

from textgauge.core.errors import InputError
from textgauge.monitor import pane as panes
from textgauge.monitor.board import Board
from textgauge.monitor.channels.base import LONGEST_WAIT, Channel, RefusedError, UnavailableError
from textgauge.monitor.clock import LEAP, NO_TICK
from textgauge.monitor.events import parse
from textgauge.monitor.intake import Intake
from textgauge.monitor.join import Request, Revision, restore_request
from textgauge.monitor.records import EVERYTHING, SetAside, timestamp
from textgauge.monitor.scoring import Scorer
from textgauge.monitor.settings import Settings

TEXT = Types.STRING()

_END = 2**63 - 2
"""A timer that fires only when a bounded source ends."""
_BATCH_SECONDS = 5

Channels = Callable[[], Sequence[Channel]]


class _Step(KeyedProcessFunction):  # type: ignore[misc]
    def open(self, runtime: Any) -> None:
        # Flink's stand-in for standard error is no file, and cannot be asked if it is a terminal.
        sys.stderr = sys.__stderr__
        self._state = _map(runtime, "state")


class IntakeStep(_Step):
    """Collects a shard's lines, and scores them as a batch before their window closes."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def open(self, runtime: Any) -> None:
        super().open(runtime)
        self._lines = runtime.get_list_state(ListStateDescriptor("lines", TEXT))
        self._requests = _map(runtime, "requests")
        self._intakes: dict[str, Intake] = {}

    def process_element(self, line: str, context: Any) -> None:
        timers, length = context.timer_service(), 1000 * self._settings.window
        self._lines.add(f"{_tick(timers, self._settings)} {line}")
        stamp = context.timestamp() or 0
        timers.register_event_time_timer(_after(stamp, length) - 1 if stamp > 0 else _END)
        timers.register_processing_time_timer(_after(1000 * time.time(), 1000 * _BATCH_SECONDS))

    def on_timer(self, stamp: int, context: Any) -> Iterator[str]:
        settings, timers, shard = self._settings, context.timer_service(), context.get_current_key()
        if shard not in self._intakes:
            self._intakes[shard] = Intake(
                settings, self, json.loads(self._state.get("scorer") or "null")
            )
        intake, set_aside, events = self._intakes[shard], list[SetAside](), []
        stored = (line.partition(" ") for line in self._lines.get() or ())
        for tick, lines in groupby(stored, key=lambda parts: int(parts[0])):
            for event in parse([line.encode() for *_, line in lines], settings, set_aside):
                is_ahead = event.time > time.time() + LEAP and event.role != "reference"
                events.append((tick, event._replace(ahead_of=time.time()) if is_ahead else event))
        self._lines.clear()
        revisions, _ = intake.take(events, set_aside)
        set_aside += intake.sweep(_tick(timers, settings), is_last=stamp == _END)
        if stamp != _END:
            timers.register_event_time_timer(_END)
        if revisions or set_aside:
            plan, saved = intake.scorer.plan, intake.scorer.saved()
            self._state.put("scorer", _json(saved))
            changes = [(revision, panes.save(pane)) for revision, pane in revisions.items()]
            yield _json([changes, set_aside, saved, plan and plan.signatures])

    def requests(self, ids: Iterable[str]) -> dict[str, Request]:
        found = ((name, self._requests.get(name)) for name in ids)
        return {name: restore_request(saved.partition(" ")[2]) for name, saved in found if saved}

    def save_requests(self, requests: Iterable[tuple[str, int, Request]]) -> None:
        for name, window, request in requests:
            self._requests.put(name, f"{window} {_json(request)}")

    def pop_requests_outside(self, first: int, last: int) -> Iterator[Request]:
        for name, saved in list(self._requests.items() or ()):
            window, _, request = saved.partition(" ")
            if not first <= int(window) <= last:
                self._requests.remove(name)
                yield restore_request(request)


class BoardStep(_Step):
    """Adds up the shards. What it emits starts with the name of its channel, or ``output``."""

    def __init__(self, settings: Settings, channels: Channels) -> None:
        self._settings, self._make_channels = settings, channels

    def open(self, runtime: Any) -> None:
        super().open(runtime)
        self._channels, self._scorer = self._make_channels(), Scorer(self._settings)
        self._board: Board | None = None
        self._last_heard = time.time()

    def process_element(self, message: str, context: Any) -> Iterator[str]:
        board, (changes, set_aside, scorer, signatures) = self._restored(), json.loads(message)
        if signatures and self._scorer.plan is None:
            self._scorer = Scorer(self._settings, scorer)
            self._state.put("scorer", _json(scorer))
        if signatures and self._scorer.plan and signatures != self._scorer.plan.signatures:
            problem = f"shards settled on {signatures} and on {self._scorer.plan.signatures}"
            raise InputError(problem, "Name the metrics, each with its tokenizer.")
        revisions = {Revision(*revision): panes.restore(pane) for revision, pane in changes}
        # An intake has no watermark just after a restart, and lets anything through.
        for late in [r for r in revisions if r.window < self._settings.oldest_kept(board.tick)]:
            start, lost = timestamp(late.window * self._settings.window), revisions.pop(late)
            reason = f"events of the window of {start}, which is no longer kept"
            set_aside.append(("late", reason, _json(lost[EVERYTHING].counts)))
        board.add(revisions)
        self._save()
        timers, length = context.timer_service(), 1000 * self._settings.window
        for due in {revision.due for revision in revisions}:
            timers.register_event_time_timer((due + 1) * length - 1)
        timers.register_event_time_timer(_END)
        timers.register_processing_time_timer(_after(1000 * time.time(), length))
        if any(revision.window >= board.tick for revision in revisions):
            self._last_heard = time.time()
        yield from (f"output {_set_aside(SetAside(*entry))}" for entry in set_aside)

    def on_timer(self, stamp: int, context: Any) -> Iterator[str]:
        board, settings, timers = self._restored(), self._settings, context.timer_service()
        tick, flush_before = min(_tick(timers, settings), board.newest + 1), -inf
        if stamp == _END:
            tick, flush_before = board.tick, inf
        elif context.time_domain() == TimeDomain.PROCESSING_TIME:
            flush_before = board.tick
            # When every partition is idle the watermark stops, and the wall clock stands in.
            if (quiet := time.time() - self._last_heard) > settings.window + settings.grace:
                silent = min(int(quiet) // settings.window, settings.windows_in(settings.silence))
                tick = flush_before = board.newest + 1 + silent
            timers.register_processing_time_timer(stamp + 1000 * settings.window)
        news = board.advance(tick, self._scorer.plan, flush_before)
        self._save()
        yield from (f"output {line}" for line in news.json_lines())
        for channel in self._channels:
            yield from (f"{channel.name} {body}" for body in channel.messages(news).values())

    def _restored(self) -> Board:
        if self._board is None:
            saved = {key: json.loads(value) for key, value in self._state.items() or ()}
            self._board = Board(self._settings, saved)
            self._scorer = Scorer(self._settings, saved.get("scorer"))
        return self._board

    def _save(self) -> None:
        for key, value in self._restored().changes():
            if value is None:
                self._state.remove(key)
            else:
                self._state.put(key, _json(value))


class CourierStep(_Step):
    """Keeps one channel's messages in checkpointed state until they are through."""

    def __init__(self, channels: Channels, name: str) -> None:
        self._make_channels, self._name = channels, name

    def open(self, runtime: Any) -> None:
        super().open(runtime)
        self._outbox = runtime.get_list_state(ListStateDescriptor("outbox", TEXT))
        [self._channel] = [c for c in self._make_channels() if c.name == self._name]
        self._next_try = 0

    def process_element(self, body: str, context: Any) -> None:
        self._outbox.add(body)
        timers = context.timer_service()
        timers.register_event_time_timer(_END)
        timers.register_processing_time_timer(max(self._next_try, _after(1000 * time.time(), 1000)))

    def on_timer(self, stamp: int, context: Any) -> Iterator[str]:
        waiting = list(self._outbox.get() or ())
        self._outbox.clear()
        for position, body in enumerate(waiting):
            try:
                if stamp == _END:
                    self._channel.deliver(body, threading.Event())
                else:
                    self._channel.send(body)
            except RefusedError as error:
                yield _set_aside(SetAside("refused", f"{self._name}: {error}", body))
            except UnavailableError as error:
                self._outbox.add_all(waiting[position:])
                wait = error.wait + random.uniform(1, LONGEST_WAIT)
                self._next_try = round(1000 * (time.time() + wait))
                context.timer_service().register_processing_time_timer(self._next_try)
                return


def _tick(timers: Any, settings: Settings) -> int:
    """By the watermark, but never past the wall clock, so that a wild timestamp closes nothing."""
    watermark = timers.current_watermark()
    if not 0 < watermark < _END:
        return NO_TICK
    return int(min((watermark + 1) / 1000, time.time() - settings.grace) // settings.window)


def _after(milliseconds: float, step: int) -> int:
    return (int(milliseconds) // step + 1) * step


def _map(runtime: Any, name: str) -> Any:
    return runtime.get_map_state(MapStateDescriptor(name, TEXT, TEXT))


def _json(value: Any) -> str:
    return to_json(value).decode()


def _set_aside(entry: SetAside) -> str:
    return json.dumps({"set_aside": entry._asdict()})
