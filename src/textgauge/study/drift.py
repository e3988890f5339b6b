"""Has a rater of the main round left the standard that calibration set?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from textgauge.core.arrays import Floats
from textgauge.core.notes import Note
from textgauge.inference.settings import Inference
from textgauge.metrics.agree.correlation import Pearson
from textgauge.study import measures
from textgauge.study.folder import Folder

WIDEST_GAP = 1 / 6
"""Of the scale's length: how far from the known answers a rater may be on average."""
LEAST_TREND = 1 / 8
"""Of the scale's length: a change from the first item to the last that is worth a flag."""
FEWEST_KNOWN = 3

# Each rater is tested twice on each criterion, and a false flag costs their work.
_STRICT = Inference(confidence=0.999)


@dataclass(frozen=True)
class Watch:
    rater: str
    known: int
    """How many of the planted items' scores the rater has given."""
    gap: float | None
    """Their mean distance from the known answers, in points of the scale."""
    flags: tuple[Note, ...]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "flags": list(map(str, self.flags))}


def watch(folder: Folder) -> list[Watch]:
    round_, protocol = folder.round, folder.protocol
    grids = {rater: folder.grid(round_, rater) for rater in folder.raters(round_)}
    planted = (round_.answers.get(item, {}) for item in round_.items)
    answers = np.array([[one.get(name, np.nan) for name in protocol.names] for one in planted])
    watched = []
    for rater, grid in grids.items():
        gaps = np.abs(grid - answers)[~np.isnan(grid - answers)]
        gap, flags = float(gaps.mean()) if gaps.size else None, []
        enough = gaps.size >= min(FEWEST_KNOWN, np.isfinite(answers).sum())
        if gap and enough and gap > WIDEST_GAP * (protocol.high - protocol.low):
            flags.append(
                Note(
                    "is {gap:.1f} points from the known answers, on average",
                    "与已知答案平均相差 {gap:.1f} 分",
                    gap=gap,
                )
            )
        if others := [theirs for other, theirs in grids.items() if other != rater]:
            in_order = np.searchsorted(round_.items, list(round_.packets[rater].values()))
            flags += _trends((grid - measures.mean_of_rated(np.stack(others)))[in_order], folder)
        watched.append(Watch(rater, gaps.size, gap, tuple(flags)))
    return watched


def _trends(gaps: Floats, folder: Folder) -> Iterator[Note]:
    """Each packet has its own random order, so a trend along it is its own rater's doing."""
    least = LEAST_TREND * (folder.protocol.high - folder.protocol.low)
    for criterion, gap in zip(folder.protocol.names, gaps.T, strict=True):
        if change := _change(gap, least):
            yield Note(
                "drifts by {change:+.1f} points on {criterion} along the packet, unlike others",
                "{criterion} 的评分相对其他人从头到尾漂移了 {change:+.1f} 分",
                change=change,
                criterion=criterion,
            )
        elif (change := _change(np.abs(gap), least)) > 0:
            yield Note(
                "ends the packet {change:.1f} points farther from the others on {criterion}",
                "{criterion} 的评分与其他人的差距从头到尾扩大了 {change:.1f} 分",
                change=change,
                criterion=criterion,
            )


def _change(values: Floats, least: float) -> float:
    """How far a fitted line rises from first to last; 0 if under `least`, or due to chance."""
    values = values[~np.isnan(values)]
    position = np.linspace(0, 1, len(values))
    if len(values) < 2 or abs(rise := float(np.polyfit(position, values, 1)[0])) < least:
        return 0.0
    cases = list(map(str, range(len(values))))
    [trend] = measures.correlations(position, values, cases, _STRICT, [Pearson()]).values()
    return 0.0 if trend.low is None or trend.high is None or trend.low <= 0 <= trend.high else rise
