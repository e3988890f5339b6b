"""The windows that can still change. As time passes it reports them, and raises the alarms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from math import inf
from operator import itemgetter
from typing import Any

from textgauge.analysis.plan import Plan
from textgauge.analysis.summary import Part
from textgauge.analysis.verdicts import Design, Matchup, judge
from textgauge.inference.sequential import Evidence, evidence_in
from textgauge.inference.settings import Inference
from textgauge.monitor import pane as panes
from textgauge.monitor.alarms import Drops
from textgauge.monitor.clock import NO_TICK
from textgauge.monitor.join import Revision
from textgauge.monitor.pane import Pane, Sums
from textgauge.monitor.records import EVERYTHING, Figures, News, Notice, Slice, Window
from textgauge.monitor.settings import Settings
from textgauge.monitor.signals import requests_in, shares
from textgauge.monitor.silences import Silences

# A permutation test of every slice of every window would cost more than all the rest.
_INFERENCE = Inference(test="t")

_Counts = Mapping[int, Mapping[str, float]]


class Board:
    """Its state is values under keys, so that SQLite and Flink can store just what changed."""

    def __init__(self, settings: Settings, saved: Mapping[str, Any]) -> None:
        self._settings = settings
        self.tick: int = saved.get("tick", NO_TICK)
        self._latest: int = saved.get("latest", NO_TICK)
        """The window that was last to be first reported."""
        self._drops = Drops(settings, saved.get("drops"))
        self._silences = Silences(settings, saved.get("silences"))
        self._reported: dict[int, Pane] = {}
        self._pending: dict[Revision, Pane] = {}
        self._changed: set[int | Revision] = set()
        self._has_ticked = False
        for key, value in saved.items():
            match key.split():
                case ["window", window]:
                    self._reported[int(window)] = panes.restore(value)
                case ["pending", due, window]:
                    self._pending[Revision(int(due), int(window))] = panes.restore(value)

    def changes(self) -> Iterator[tuple[str, Any]]:
        """What to store since the last call. None is a key to delete."""
        for key in self._changed:
            if isinstance(key, Revision):
                name, pane = f"pending {key.due} {key.window}", self._pending.get(key)
            else:
                name, pane = f"window {key}", self._reported.get(key)
            yield name, pane and panes.save(pane)
        if self._has_ticked:
            yield "tick", self.tick
            yield "latest", self._latest
            yield "drops", self._drops.saved()
            yield "silences", self._silences.saved()
        self._changed, self._has_ticked = set(), False

    def add(self, revisions: Mapping[Revision, Pane]) -> None:
        for revision, pane in revisions.items():
            self._pending[revision] = panes.merge(self._pending.get(revision, {}), pane)
            self._changed.add(revision)

    @property
    def newest(self) -> int:
        """The latest window that holds anything."""
        return max((window for window, _ in self._panes()), default=NO_TICK)

    def has_revisions(self) -> bool:
        """Whether a window that has closed has changed since."""
        return any(revision.window < self.tick for revision in self._pending)

    def advance(self, tick: int, plan: Plan | None, flush_before: float = -inf) -> News:
        """Report what is due before `tick`, and all there is of windows before `flush_before`."""
        due = sorted(r for r in self._pending if r.due < tick or r.window < flush_before)
        if tick <= self.tick and not due and flush_before < inf:
            return News()
        counts, is_catching_up = self._counts(), tick > self.tick + 1
        if flush_before == inf:
            # The clock lags, and the last request alone may have a wild time.
            tick = max([tick, *(w + 1 for w in counts if requests_in(counts[w]) > 1)])
        self.tick, self._has_ticked = max(tick, self.tick), True
        notices = list(self._silences.update(self.tick, counts))
        for revision in due:
            notices += self._apply(revision, plan, counts)
        if flush_before == inf and self._latest in counts:
            notices += self._check_answers(self._latest, counts)
        revised = {window for _, window in due}
        if is_catching_up:
            # Figures are costly, and these are about to change again.
            revised -= {window for _, window in self._pending}
        news = News(
            self._windows({window: self._reported[window] for window in revised}, plan),
            sorted(notices, key=lambda notice: notice.time),
        )
        oldest = self._settings.oldest_kept(self.tick)
        self._drops.forget_before(oldest)
        for window in [window for window in self._reported if window < oldest]:
            del self._reported[window]
            self._changed.add(window)
        return news

    def windows(self, plan: Plan | None) -> list[Window]:
        """All that are kept, the open ones too, with all that has come so far."""
        current: dict[int, Pane] = {}
        for window, pane in self._panes():
            current[window] = panes.merge(current.get(window, {}), pane)
        return self._windows(current, plan)

    def _panes(self) -> Iterator[tuple[int, Pane]]:
        yield from self._reported.items()
        yield from ((window, pane) for (_, window), pane in self._pending.items())

    def _apply(self, revision: Revision, plan: Plan | None, counts: _Counts) -> Iterator[Notice]:
        window, added = revision.window, self._pending.pop(revision)
        closing = max(min(revision.due, self.tick), window)
        if window not in self._reported:
            # A window's stragglers have until the next one closes.
            if self._latest in counts:
                yield from self._check_answers(closing, counts)
            self._latest = window
        pane = self._reported[window] = panes.merge(self._reported.get(window, {}), added)
        self._changed |= {revision, window}
        self._drops.traffic.update(added[EVERYTHING].counts)
        if plan and added[EVERYTHING].n:
            evidence = _evidence(plan, pane, [where for where in added if added[where].n])
            yield from self._drops.update(self._end(closing), window, plan.metrics, evidence)

    def _check_answers(self, closing: int, counts: _Counts) -> Iterator[Notice]:
        return self._drops.update_answered(self._end(closing), self._latest, counts[self._latest])

    def _end(self, window: int) -> int:
        return (window + 1) * self._settings.window

    def _counts(self) -> _Counts:
        """Those behind the signals, with all that has come so far."""
        counts = defaultdict[int, Counter[str]](Counter)
        for window, pane in self._panes():
            counts[window].update(pane[EVERYTHING].counts)
        return dict(counts)

    def _windows(self, numbered: Mapping[int, Pane], plan: Plan | None) -> list[Window]:
        return [
            Window(number * self._settings.window, self._end(number), parts)
            for number in sorted(numbered)
            if (parts := self._figures(numbered[number], plan))
        ]

    def _figures(self, pane: Pane, plan: Plan | None) -> dict[Slice, Figures]:
        matchups = {w: _matchup(plan, pane, w) for w, sums in pane.items() if plan and sums.n}
        whole = [matchups[EVERYTHING]] if matchups else []
        sliced = [matchup for where, matchup in matchups.items() if where != EVERYTHING]
        judged = judge(whole, _INFERENCE, Design()) | judge(sliced, _INFERENCE, Design())
        return {
            where: Figures(
                n=sums.n,
                requests=requests_in(sums.counts),
                signals=shares(self._settings.task, sums.counts, sums.n),
                differences=judged[matchups[where]].differences if where in matchups else {},
                cases=tuple(sums.cases),
            )
            for where, sums in sorted(pane.items(), key=itemgetter(0))
            if sums.n or requests_in(sums.counts)
        }


def _matchup(plan: Plan, pane: Pane, where: Slice) -> Matchup:
    def part(sums: Sums, system: int) -> Part:
        statistics = dict.fromkeys(plan.passes.values())
        return Part(plan, {s: b[system] for s, b in zip(statistics, sums.blocks, strict=True)})

    def within_whole(system: int) -> Part:
        whole = part(pane[EVERYTHING], system)
        if where == EVERYTHING:
            return whole
        blocks = part(pane[where], system).blocks.items()
        return Part(
            plan, {s: replace(b, tally=b.tally.within(whole.blocks[s].tally)) for s, b in blocks}
        )

    return Matchup(within_whole(0), within_whole(1))


def _evidence(plan: Plan, pane: Pane, slices: Iterable[Slice]) -> dict[tuple[str, Slice], Evidence]:
    found = {}
    for where in sorted(slices):
        matchup, direct = _matchup(plan, pane, where), pane[where].direct
        for name, metric in plan.metrics.items():
            sums = evidence_in(metric, *matchup.blocks(name), direct.get(name, Evidence()))
            if sums.n:
                found[name, where] = sums
    return found
