"""Precision-recall curves, and trends across runs."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from math import ceil

from matplotlib.figure import Figure

from textgauge.core.notes import Language, Note
from textgauge.metrics.classification.curves import Curve
from textgauge.project.history import Stretch
from textgauge.report import plots
from textgauge.report.plots import BLUE, GREEN, INK, MUTED, RED

_PENS = [(RED, ()), (BLUE, (4, 2)), (GREEN, (6, 2, 1, 2)), (INK, (1, 2)), (MUTED, (9, 3))]
_RECALL = Note(
    "Recall, as the threshold falls (no interval)", "召回率，随阈值降低而增大（无置信区间）"
)
_OF_TREND = (
    "Each run's score, within its {level} interval",
    "每次运行的得分，色带为 {level} 置信区间",
)
_CHANGES = {
    "test_set": ("T", Note("T: new test set", "T：测试集变更")),
    "signature": ("S", Note("S: new signature", "S：签名变更")),
}
_MOST_DATES = 5


@plots.styled()
def curves(by_label: Mapping[str, Curve], language: Language) -> Figure:
    figure, axes = plots.frame(220, left=40)
    names = []
    for (label, curve), (color, dashes) in zip(by_label.items(), cycle(_PENS)):
        names.append(f"{plots.fitted(label, 120)} (AP {curve.average_precision:.3f})")
        points = [0, *curve.recall], [*(curve.precision[:1] or [0]), *curve.precision]
        axes.step(*points, dashes=dashes, color=color, linewidth=1.2)
    # Left to find the names itself, a legend omits those that start with an underscore.
    axes.legend(axes.get_lines(), names, loc="lower left", handlelength=3)
    axes.set(xlim=(0, 1.01), xlabel=_RECALL.text(language))
    axes.set(ylim=(0, 1.02), ylabel=Note("Precision", "精确率").text(language))
    return figure


@plots.styled()
def trend(
    stretches: Sequence[Stretch], targets: Sequence[float], level: str, language: Language
) -> Figure:
    figure, axes = plots.frame(175, left=38, right=16, top=16, bottom=48)
    key = [Note("- - target", "- - 目标")] if targets else []
    start = 0
    for stretch in stretches:
        values, lows, highs = zip(*((p.value, p.low, p.high) for p in stretch.points), strict=True)
        plots.band(axes, range(start, start + len(values)), values, lows, highs)
        if stretch.change:
            letter, meaning = _CHANGES[stretch.change]
            axes.axvline(start - 0.5, color=INK, linewidth=0.8, linestyle=":")
            above = axes.get_xaxis_transform()
            axes.text(start - 0.5, 1.03, letter, transform=above, ha="center", weight="bold")
            key.append(meaning)
        start += len(values)
    for bound in targets:
        axes.axhline(bound, color=INK, linewidth=0.8, linestyle="--")

    times = [point.time for stretch in stretches for point in stretch.points]
    spelling = "%H:%M" if times[0].date() == times[-1].date() else "%m-%d"
    from_latest = range(len(times) - 1, -1, -ceil(len(times) / _MOST_DATES))
    ticks = {times[run].strftime(spelling): run for run in from_latest}
    axes.set_xticks([*ticks.values()], ticks)
    axes.set_xlim(-0.5, len(times) - 0.5)
    axes.margins(y=0.12)
    drawn = Note(*_OF_TREND, level=level).text(language)
    plots.caption(figure, drawn, "    ".join(note.text(language) for note in dict.fromkeys(key)))
    return figure
