"""From events to changes in windows. Each share of the ids can have an intake of its own."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from textgauge.monitor.clock import NO_TICK, Ticked
from textgauge.monitor.join import Request, Revision, join, unused, window_of
from textgauge.monitor.pane import Pane
from textgauge.monitor.records import SetAside
from textgauge.monitor.scoring import Scorer
from textgauge.monitor.settings import Settings

# Finding the requests to forget means reading them all, so it is done a few times a lateness.
_SWEEPS = 8
_FURTHEST_LABEL = 366 * 86_400


class Requests(Protocol):
    """Where requests wait for their other events."""

    def requests(self, ids: Iterable[str]) -> dict[str, Request]: ...

    def save_requests(self, requests: Iterable[tuple[str, int, Request]]) -> None:
        """Each with its id and its window."""

    def pop_requests_outside(self, first: int, last: int) -> Iterator[Request]:
        """Forget the requests of all other windows, and give at least the unfinished ones."""


class Intake:
    def __init__(self, settings: Settings, store: Requests, saved_scorer: Any = None) -> None:
        self._settings, self._store, self._swept = settings, store, NO_TICK
        self.scorer = Scorer(settings, saved_scorer)

    def take(
        self, events: Sequence[Ticked], set_aside: list[SetAside]
    ) -> tuple[dict[Revision, Pane], int]:
        """What the events add to their windows, and how many were duplicates."""
        requests = self._store.requests({event.id for _, event in events})
        joined = join(self._settings, events, requests, set_aside)
        self._store.save_requests(
            (name, window_of(requests[name], self._settings), requests[name])
            for name in sorted(requests)
        )
        return self.scorer.score(joined, set_aside), joined.duplicates

    def sweep(self, tick: int, *, is_last: bool) -> list[SetAside]:
        """Give up the requests that can no longer be completed."""
        settings = self._settings
        if is_last:
            first, last = 0, -1
        elif tick > self._swept + settings.windows_in(settings.lateness) // _SWEEPS:
            first, last = settings.oldest_kept(tick), tick + settings.windows_in(_FURTHEST_LABEL)
        else:
            return []
        self._swept = tick
        return [e for lost in self._store.pop_requests_outside(first, last) for e in unused(lost)]
