"""The stream's own time, which a few wild timestamps cannot move."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import inf
from statistics import median_low
from time import time as now
from typing import Any

from textgauge.monitor.events import Event
from textgauge.monitor.settings import Settings

WITNESSES = 16
"""The clock reaches a time once so many outputs in a row are at or past it."""
LEAP = 86_400
LEAP_WITNESSES = 100
"""So many outputs in a row must agree to a leap of more than a day."""
NO_TICK = -(2**62)

Ticked = tuple[int, Event]
"""An event, after the number of the oldest window that was still open when it came."""


class Clock:
    """Follows the models' outputs. Labels do not move it: they say nothing of the traffic."""

    def __init__(self, settings: Settings, saved: Any = None) -> None:
        reached, recent, held = saved or (-inf, [], [])
        self._settings = settings
        self._now: float = reached
        self._recent: deque[float] = deque(recent, WITNESSES)
        self._held = [Event.restore(event) for event in held]
        self.outputs_seen = 0
        self.tick = NO_TICK if reached == -inf else settings.tick_at(reached)

    def saved(self) -> Any:
        return self._now, list(self._recent), self._held

    def admit(self, events: Iterable[Event]) -> Iterator[Ticked]:
        """Outputs far ahead of the clock are held back until it is clear who is wrong."""
        lateness, recent = self._settings.lateness, self._recent
        for event in events:
            if event.role == "reference":
                yield self.tick, event
                continue
            self.outputs_seen += 1
            if event.time > self._now + LEAP:
                self._held.append(event)
                if len(self._held) >= (WITNESSES if self.tick == NO_TICK else LEAP_WITNESSES):
                    yield from self.release()
            else:
                yield self.tick, event
                if event.time >= self._now - lateness:
                    if self._held:
                        yield from self._disbelieve_held()
                    recent.append(event.time)
                    if event.time > self._now and len(recent) == WITNESSES:
                        self._reach(min(recent))

    def release(self) -> Iterator[Ticked]:
        """Leap to the first time on which three held outputs agree, and let them through."""
        while self._held:
            times = sorted(event.time for event in self._held)
            spans = zip(times, times[2:], strict=False)
            agreed = next((a for a, b in spans if b - a <= LEAP), None)
            if agreed is None and self.tick != NO_TICK:
                yield from self._disbelieve_held()
                return
            held, self._held = self._held, []
            likeliest = min(times, key=lambda time: abs(time - now()))
            self._reach(likeliest if agreed is None else agreed)
            yield from self.admit(held)

    def idle(self, seconds: float) -> Iterator[Ticked]:
        """Let time pass while nothing comes, but only as far as it takes to notice a silence."""
        settings = self._settings
        if seconds >= (settings.grace if self.tick == NO_TICK else settings.silence):
            yield from self.release()
        if self._recent:
            enough = 2 * (settings.silence + settings.window) + settings.grace
            self._reach(median_low(self._recent) + min(seconds, enough))

    def _reach(self, time: float) -> None:
        if time > self._now:
            self._now, self.tick = time, self._settings.tick_at(time)

    def _disbelieve_held(self) -> list[Ticked]:
        held, self._held = self._held, []
        return [(self.tick, event._replace(ahead_of=self._now)) for event in held]
