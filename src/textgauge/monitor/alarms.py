"""When to speak: a drop, its end, and the case for promotion."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.inference.sequential import Detector, Evidence, unit_gain
from textgauge.monitor.clock import NO_TICK
from textgauge.monitor.records import EVERYTHING, Notice, Slice, timestamp
from textgauge.monitor.settings import Settings
from textgauge.monitor.signals import answering, has_outputs

USUAL_DROP = 0.03
PROMOTION_ALPHA = 0.05
ANSWERED = "answered"
"""The share of requests answered, which is watched as a metric is."""
# An all-clear that comes too early costs less than a false alarm: one in a day of trouble.
_FALSE_CLEAR_EVERY = 86_400


@dataclass
class _Watch:
    """One metric on one slice."""

    windows: dict[int, Evidence] = field(default_factory=dict)
    total: Evidence = field(default_factory=Evidence)
    detector: Detector = field(default_factory=Detector)
    """Of a drop or, while `firing`, of its end, over the windows that are forgotten."""
    drop: float = USUAL_DROP
    firing: bool = False
    turned: int = NO_TICK
    """The window at which it last fired or cleared. Earlier ones say nothing of what came next."""

    def weighing(self, windows: Iterable[int]) -> Detector:
        """In the order of the requests, so that late labels of good hours do not hide a drop."""
        steps = [self.windows[w] for w in sorted(windows) if w > self.turned]
        if self.firing:
            return self.detector.after(steps, -self.drop)
        return self.detector.after([step.mirrored() for step in steps])

    def would_turn(self, run: list[int], length: int) -> bool:
        down = sum(_is_down(self.windows[w], self.drop) for w in run)
        return down == (0 if self.firing else length)

    def runs_with(self, window: int, length: int) -> Iterator[list[int]]:
        """The runs of up to `length` labelled windows that hold this one, earliest first."""
        labelled = sorted(w for w in self.windows if self.firing or w > self.turned)
        place = bisect_left(labelled, window)
        for last in range(place, min(place + length, len(labelled))):
            yield labelled[max(last + 1 - length, 0) : last + 1]


class Drops:
    """The team's rule on each metric and slice, backed by a detector unless they want it bare."""

    def __init__(self, settings: Settings, saved: Any = None) -> None:
        promoted, is_answering, traffic, watches = saved or (False, True, {}, ())
        self._settings, self._lasting = settings, settings.windows_in(settings.lasting)
        self._promoted: bool = promoted
        self._is_answering: bool = is_answering
        self.traffic = Counter[str](traffic)
        """The counts behind the signals, over all windows."""
        self._watches: dict[tuple[str, Slice], _Watch] = {
            (name, tuple(where)): _Watch(
                {int(w): Evidence(*sums) for w, sums in watch.pop("windows").items()},
                Evidence(*watch.pop("total")),
                Detector(*map(tuple, watch.pop("detector"))),
                **watch,
            )
            for (name, where), watch in watches
        }

    def saved(self) -> Any:
        return self._promoted, self._is_answering, self.traffic, list(self._watches.items())

    def update(
        self,
        time: int,
        window: int,
        metrics: Mapping[str, Metric],
        evidence: Mapping[tuple[str, Slice], Evidence],
    ) -> Iterator[Notice]:
        """`evidence` is all that the window holds by now, the overall figures first."""
        for key in evidence:
            self._watches.setdefault(key, _Watch())
        for (name, where), sums in evidence.items():
            unit, given = unit_gain(metrics[name]), self._settings.drop
            watch = self._watches[name, where]
            watch.drop = USUAL_DROP if given is None else given / abs(unit)
            is_said = self._watches.get((name, EVERYTHING), watch).firing
            sharers = len(metrics) * self._sharers(name, where)
            if run := self._turns(watch, window, sums, sharers, is_said):
                yield self._notice(time, name, where, run, unit)
        if not self._promoted and (notice := self._promotion(time, metrics)):
            self._promoted = True
            yield notice

    def update_answered(
        self, time: int, window: int, counts: Mapping[str, float]
    ) -> Iterator[Notice]:
        """Only pairs are scored, so a candidate that skips hard requests would look the better."""
        if not (sums := answering(counts)).n:
            return
        self._is_answering = not _is_down(sums, USUAL_DROP)
        if not has_outputs(counts, "candidate"):
            return  # That is a silence.
        watch = self._watches.setdefault((ANSWERED, EVERYTHING), _Watch())
        is_said = any(w.firing for (_, where), w in self._watches.items() if where == EVERYTHING)
        if run := self._turns(watch, window, sums, 1, is_said):
            yield self._notice(time, ANSWERED, EVERYTHING, run, 1)

    def forget_before(self, window: int) -> None:
        for watch in self._watches.values():
            old = sorted(w for w in watch.windows if w < window)[: -self._lasting]
            watch.detector = watch.weighing(old)
            for number in old:
                del watch.windows[number]

    def _turns(
        self, watch: _Watch, window: int, sums: Evidence, sharers: int, is_said: bool
    ) -> list[int] | None:
        """If the watch now fires or clears, the windows that show it."""
        settings = self._settings
        watch.total = watch.total.plus(sums.since(watch.windows.get(window, Evidence())))
        watch.windows[window] = sums
        if is_said and not watch.firing:
            watch.turned, watch.detector = max(window, watch.turned), Detector()
        if window <= watch.turned:
            return None
        runs = watch.runs_with(max(watch.windows) if watch.firing else window, self._lasting)
        if (run := next((r for r in runs if watch.would_turn(r, self._lasting)), None)) is None:
            return None
        patience = _FALSE_CLEAR_EVERY if watch.firing else settings.false_alarm_every * sharers
        steps = patience / settings.window
        if settings.rule == "evidence" and not watch.weighing(watch.windows).reaches(steps):
            return None
        watch.firing, watch.turned, watch.detector = not watch.firing, run[-1], Detector()
        return run

    def _sharers(self, name: str, where: Slice) -> int:
        """Half of a metric's false alarms go to the whole, and its slices share the other half."""
        if where == EVERYTHING:
            return 2 if self._settings.by else 1
        return 2 * sum(key[0] == name and key[1] != EVERYTHING for key in self._watches)

    def _notice(self, time: int, name: str, where: Slice, run: list[int], unit: float) -> Notice:
        watch = self._watches[name, where]
        sums = reduce(Evidence.plus, (watch.windows[w] for w in run))
        subject = name if where == EVERYTHING else f"{name} ({where[0]} = {where[1]})"
        subjects, cases = (subject, subject), ("pair|pairs", "对样本")
        if name == ANSWERED:
            subjects = "the share of requests answered", "请求应答率"
            cases = "request|requests", "条请求"
        turn = ("dropped", "下降") if watch.firing else ("recovered", "已恢复")
        message = Note(
            f"{{subject}} has {turn[0]}: the candidate is at {{difference:+.3f}} against the "
            f"baseline, over {{n:{cases[0]}}} up to {{end}}",
            f"{{subject_zh}} {turn[1]}：截至 {{end}} 的 {{n:,}} {cases[1]}中，"
            "候选比基线 {difference:+.3f}",
            subject=subjects[0],
            subject_zh=subjects[1],
            difference=sums.mean * unit,
            n=int(sums.n),
            end=timestamp((run[-1] + 1) * self._settings.window),
        )
        return Notice(time, "drop" if watch.firing else "recovered", message, name, where)

    def _promotion(self, time: int, metrics: Mapping[str, Metric]) -> Notice | None:
        """Every metric must clear the margin, so none needs a correction for the others."""
        bounds, unscored = {}, self._share_unscored()
        is_firing = any(watch.firing for watch in self._watches.values())
        if is_firing or not self._is_answering or unscored >= USUAL_DROP:
            return None
        for name, metric in metrics.items():
            total = self._watches.get((name, EVERYTHING), _Watch()).total
            at_worst = (1 - unscored) * total.lower_bound(PROMOTION_ALPHA) - unscored
            bounds[name] = at_worst * abs(unit_gain(metric))
        if not all(bound > -self._settings.margin for bound in bounds.values()):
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

    def _share_unscored(self) -> float:
        """Of the baseline's requests. With no reference, a failed answer has no score either."""
        traffic, lone = self.traffic, self.traffic["lone_baseline"]
        failed = 0 if self._settings.needs_labels else traffic["failed_candidate"]
        return (lone + failed) / max(traffic["pairs"] + lone, 1)


def _is_down(sums: Evidence, drop: float) -> bool:
    return sums.mean < 0 and sums.mean <= -drop + 1e-9
