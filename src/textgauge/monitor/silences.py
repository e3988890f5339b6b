"""When a model has said nothing for too long, and when it speaks again."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from textgauge.core.notes import Note
from textgauge.monitor.clock import NO_TICK
from textgauge.monitor.events import SYSTEMS
from textgauge.monitor.records import Notice, timestamp
from textgauge.monitor.settings import Settings
from textgauge.monitor.signals import has_outputs


class Silences:
    """Runs of windows in which a system said nothing, since the first output of either."""

    def __init__(self, settings: Settings, saved: Any = None) -> None:
        self._settings = settings
        last, silent, tick = saved or ({}, [], NO_TICK)
        self._tick: int = tick
        self._last: dict[str, int] = last
        self._silent = set[str](silent)

    def saved(self) -> Any:
        return self._last, sorted(self._silent), self._tick

    def update(self, tick: int, counts: Mapping[int, Mapping[str, float]]) -> Iterator[Notice]:
        """`counts` has those behind the signals, for each window."""
        for window in sorted(w for w in counts if w < tick):
            # A window that had closed may since have had late outputs.
            now = max(window, self._tick)
            yield from self._gaps_before(window)
            heard = (system for system in SYSTEMS if has_outputs(counts[window], system))
            systems = {system for system in heard if window > self._last.get(system, NO_TICK)}
            self._last |= dict.fromkeys(systems, window)
            self._last = dict.fromkeys(SYSTEMS, window) | self._last
            back = systems & self._silent
            self._silent -= back
            if back and not self._silent:
                message = Note(
                    "outputs of the {who} are coming again", "{who_zh}的输出已恢复", **_names(back)
                )
                yield Notice((now + 1) * self._settings.window, "resumed", message)
        yield from self._gaps_before(tick)
        self._tick = tick

    def _gaps_before(self, window: int) -> Iterator[Notice]:
        settings, gap = self._settings, self._settings.windows_in(self._settings.silence)
        lapsed = {s: w for s, w in self._last.items() if w + gap < window and s not in self._silent}
        if not lapsed:
            return
        self._silent |= lapsed.keys()
        since = (max(lapsed.values()) + 1) * settings.window
        message = Note(
            "the stream is silent: no output of the {who} since {since}",
            "数据流中断：自 {since} 起没有{who_zh}的输出",
            since=timestamp(since),
            **_names(lapsed),
        )
        yield Notice(since + gap * settings.window, "silence", message)


def _names(systems: Iterable[str]) -> dict[str, str]:
    chinese = {"baseline": "基线", "candidate": "候选"}
    systems = sorted(systems)
    return {"who": " and the ".join(systems), "who_zh": "和".join(chinese[s] for s in systems)}
