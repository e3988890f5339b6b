"""When to speak: a drop, a silence, the end of either, and the case for promotion."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from typing import Any

from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.inference.sequential import Detector, Evidence, unit_gain
from textgauge.monitor.clock import NO_TICK
from textgauge.monitor.events import ROLES
from textgauge.monitor.join import Revision
from textgauge.monitor.records import EVERYTHING, Notice, Slice, timestamp
from textgauge.monitor.settings import Settings

USUAL_DROP = 0.03
PROMOTION_ALPHA = 0.05
# An all-clear that comes too early costs less than a false alarm: one in a day of trouble.
_FALSE_CLEAR_EVERY = 86_400


@dataclass
class _Watch:
    """One metric on one slice."""

    windows: dict[int, Evidence] = field(default_factory=dict)
    total: Evidence = field(default_factory=Evidence)
    detector: Detector = field(default_factory=Detector)
    """Of a drop or, while `firing`, of its end."""
    firing: bool = False
    newest: int = NO_TICK
    cleared: int = NO_TICK

    def ending_at(self, window: int, count: int) -> list[Evidence]:
        """Up to `count` labelled windows, from this one back."""
        earlier = (w for w in sorted(self.windows, reverse=True) if self.cleared < w <= window)
        return [self.windows[w] for w in islice(earlier, count)]


class Drops:
    """The team's rule on each metric and slice, backed by a detector unless they want it bare."""

    def __init__(self, settings: Settings, saved: Any = None) -> None:
        self._settings = settings
        self._promoted: bool = bool(saved and saved[0])
        self._watches: dict[tuple[str, Slice], _Watch] = {
            (name, tuple(where)): _Watch(
                {int(w): Evidence(*sums) for w, sums in watch.pop("windows").items()},
                Evidence(*watch.pop("total")),
                Detector(**watch.pop("detector")),
                **watch,
            )
            for (name, where), watch in (saved[1] if saved else ())
        }

    def saved(self) -> Any:
        return self._promoted, list(self._watches.items())

    def update(
        self,
        revision: Revision,
        metrics: Mapping[str, Metric],
        evidence: Mapping[tuple[str, Slice], Evidence],
    ) -> Iterator[Notice]:
        """`evidence` is all that the revised window holds by now, the overall figures first."""
        time = (revision.due + 1) * self._settings.window
        for key in evidence:
            self._watches.setdefault(key, _Watch())
        for (name, where), sums in evidence.items():
            watch = self._watches[name, where]
            if self._flips(watch, revision.window, sums, metrics, name, where):
                yield self._notice(time, watch, revision.window, metrics[name], name, where)
        if not self._promoted and (notice := self._promotion(time, metrics)):
            self._promoted = True
            yield notice

    def forget_before(self, window: int) -> None:
        lasting = self._settings.windows_in(self._settings.lasting)
        for watch in self._watches.values():
            for old in sorted(w for w in watch.windows if w < window)[:-lasting]:
                del watch.windows[old]

    def _flips(
        self,
        watch: _Watch,
        window: int,
        sums: Evidence,
        metrics: Mapping[str, Metric],
        name: str,
        where: Slice,
    ) -> bool:
        settings, drop = self._settings, self._drop(metrics[name])
        fresh, is_new = sums.since(watch.windows.get(window, Evidence())), window > watch.newest
        watch.windows[window], watch.newest = sums, max(window, watch.newest)
        watch.total = watch.total.plus(fresh)
        lasting = settings.windows_in(settings.lasting)
        down = [e.mean <= -drop + 1e-9 and e.mean < 0 for e in watch.ending_at(window, lasting)]
        if watch.firing:
            watch.detector.update(fresh, -drop, new_step=is_new)
            holds, patience = window == watch.newest and not any(down), _FALSE_CLEAR_EVERY
        elif where != EVERYTHING and self._watches.get((name, EVERYTHING), watch).firing:
            # The overall alert has said it already.
            watch.detector = Detector()
            return False
        else:
            watch.detector.update(fresh.mirrored(), new_step=is_new)
            holds = sum(down) == lasting
            patience = settings.false_alarm_every * len(metrics) * self._sharers(name, where)
        is_sure = settings.rule == "threshold" or watch.detector.reaches(patience / settings.window)
        if not (holds and is_sure):
            return False
        watch.firing, watch.detector = not watch.firing, Detector()
        return True

    def _sharers(self, name: str, where: Slice) -> int:
        """Half of a metric's false alarms go to the whole, and its slices share the other half."""
        if where == EVERYTHING:
            return 2 if self._settings.by else 1
        return 2 * sum(key[0] == name and key[1] != EVERYTHING for key in self._watches)

    def _drop(self, metric: Metric) -> float:
        given = self._settings.drop
        return USUAL_DROP if given is None else given / abs(unit_gain(metric))

    def _notice(
        self, time: int, watch: _Watch, window: int, metric: Metric, name: str, where: Slice
    ) -> Notice:
        settings = self._settings
        recent = watch.ending_at(window, settings.windows_in(settings.lasting))
        sums = reduce(Evidence.plus, recent)
        values = {
            "subject": name if where == EVERYTHING else f"{name} ({where[0]} = {where[1]})",
            "difference": sums.mean * unit_gain(metric),
            "pairs": int(sums.n),
            "end": timestamp((window + 1) * settings.window),
        }
        if watch.firing:
            message = Note(
                "{subject} has dropped: the candidate is at {difference:+.3f} against the "
                "baseline, over {pairs:pair|pairs} up to {end}",
                "{subject} 下降：截至 {end} 的 {pairs:,} 对样本中，候选比基线 {difference:+.3f}",
                **values,
            )
            return Notice(time, "drop", message, name, where)
        watch.cleared = window
        message = Note(
            "{subject} has recovered: the candidate is at {difference:+.3f} against the "
            "baseline, over {pairs:pair|pairs} up to {end}",
            "{subject} 已恢复：截至 {end} 的 {pairs:,} 对样本中，候选比基线 {difference:+.3f}",
            **values,
        )
        return Notice(time, "recovered", message, name, where)

    def _promotion(self, time: int, metrics: Mapping[str, Metric]) -> Notice | None:
        """Every metric must clear the margin, so none needs a correction for the others."""
        bounds = {}
        for name, metric in metrics.items():
            total = self._watches.get((name, EVERYTHING), _Watch()).total
            bounds[name] = total.lower_bound(PROMOTION_ALPHA) * abs(unit_gain(metric))
        is_firing = any(watch.firing for watch in self._watches.values())
        if is_firing or min(bounds.values()) <= -self._settings.margin:
            return None
        message = Note(
            "the candidate can be promoted: over {pairs:pair|pairs}, its gain is at least "
            "{bounds} with {confidence:.0%} confidence",
            "候选模型可以上线：在 {pairs:,} 对样本上，"
            "其提升至少为 {bounds}（置信度 {confidence:.0%}）",
            pairs=int(total.n),
            bounds=", ".join(f"{bound:+.4f} {name}" for name, bound in bounds.items()),
            confidence=1 - PROMOTION_ALPHA,
        )
        return Notice(time, "promote", message, ", ".join(metrics))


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

    def update(self, tick: int, heard: Mapping[int, Iterable[str]]) -> Iterator[Notice]:
        """`heard` has the systems that each window holds outputs of."""
        for window in sorted(w for w in heard if w < tick):
            # A window that had closed may since have had late outputs.
            now = max(window, self._tick)
            yield from self._gaps_before(window)
            systems = {s for s in heard[window] if window > self._last.get(s, NO_TICK)}
            self._last |= dict.fromkeys(systems, window)
            self._last = dict.fromkeys(ROLES[:2], window) | self._last
            if back := systems & self._silent:
                self._silent -= back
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
