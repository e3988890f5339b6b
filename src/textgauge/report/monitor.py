"""A monitor's history as one self-contained page."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from textgauge.core.differences import Difference
from textgauge.core.notes import Language, Note
from textgauge.formats.atomic import replacing
from textgauge.monitor.records import EVERYTHING, Figures, History, Slice, timestamp
from textgauge.report import plots
from textgauge.report.pages import render

_COLORS = (plots.BLUE, "#c77700", plots.GREEN, "#8a4fb0", "#2a9bb5", plots.MUTED)
_MOST_MARKED = 48
_SIGNALS = {
    "label_coverage": Note("labelled", "已标注"),
    "disagreement": Note("disagreement", "不一致"),
    "rank_overlap": Note("rank overlap", "排序重合"),
    "missing_candidate": Note("missing", "候选缺失"),
    "empty_candidate": Note("empty", "候选为空"),
}
_SYSTEMS = {"baseline": Note("baseline", "基线"), "candidate": Note("candidate", "候选")}


def write_page(history: History, path: Path, language: Language) -> None:
    page = render(
        "monitor.html",
        language,
        title=Note("Shadow monitor: {task}", "影子监控：{task}", task=history.task),
        history=history,
        charts=list(_charts(history, language)) if history.windows else [],
        when=lambda time: timestamp(time).replace("T", " ").removesuffix("Z").removesuffix(":00"),
    )
    with replacing(path) as file:
        file.write(page.encode())


def _charts(history: History, language: Language) -> Iterator[tuple[Note, Markup]]:
    def chart(title: Note, draw: Callable[..., None], *arguments: Any) -> tuple[Note, Markup]:
        with plots.styled():
            figure, axes = plots.frame(180, left=42, top=24, bottom=30, right=14)
            draw(_Timeline(history, axes, language), *arguments)
            _finish(history, axes)
        return title, plots.svg(figure, title.text(language))

    for metric in history.metrics:
        scores = Note("{m}, with 95% bands", "{m}（95% 区间）", m=metric)
        change = Note("{m}: candidate minus baseline", "{m}：候选减基线", m=metric)
        yield chart(scores, _Timeline.scores, metric)
        yield chart(change, _Timeline.difference, metric)
        for field, largest in _largest_slices(history).items():
            title = Note("{m}: difference by {f}", "{m}：按 {f} 的差值", m=metric, f=field)
            yield chart(title, _Timeline.slices, metric, largest)
    yield chart(Note("Signals that need no label", "无需标注的信号"), _Timeline.signals)


class _Timeline:
    """Draws a value for each window. Where windows are missing, the line breaks."""

    def __init__(self, history: History, axes: Axes, language: Language) -> None:
        self._axes, self._language = axes, language
        self._points: list[tuple[int, dict[Slice, Figures]]] = []
        end = history.windows[0].start
        for window in history.windows:
            self._points += [(end, {})] * (window.start > end)
            self._points.append((window.start, dict(window.parts)))
            end = window.end

    def scores(self, metric: str) -> None:
        for (system, name), color in zip(_SYSTEMS.items(), (plots.MUTED, plots.BLUE), strict=True):
            found = [d and getattr(d, system) for d in self._differences(metric)]
            self._band(found, name.text(self._language), color)

    def difference(self, metric: str) -> None:
        self._band(self._differences(metric), "", plots.BLUE)
        self._axes.axhline(0, color=plots.INK, linewidth=0.6)

    def slices(self, metric: str, largest: Sequence[Slice]) -> None:
        for where, color in zip(largest, _COLORS, strict=False):
            values = [d.value if d else None for d in self._differences(metric, where)]
            self._line(values, plots.fitted(where[1], 240 / len(largest) - 12), color)
        self._axes.axhline(0, color=plots.INK, linewidth=0.6)

    def signals(self) -> None:
        for (signal, name), color in zip(_SIGNALS.items(), _COLORS, strict=False):
            values = [p[EVERYTHING].signals.get(signal) if p else None for _, p in self._points]
            if any(values):
                self._line(values, name.text(self._language), color)
        self._axes.set_ylim(0, 1.02)
        self._axes.yaxis.set_major_formatter(PercentFormatter(1))

    def _differences(self, metric: str, where: Slice = EVERYTHING) -> list[Difference | None]:
        return [p[where].differences.get(metric) if where in p else None for _, p in self._points]

    def _band(self, found: Sequence[Any], label: str, color: str) -> None:
        values, lows, highs = (
            [f and getattr(f, k) for f in found] for k in ("value", "low", "high")
        )
        ends = np.array([lows, highs], dtype=float)
        self._axes.fill_between(self._times, *ends, color=color, alpha=0.16, linewidth=0)
        self._line(values, label, color)

    def _line(self, values: Sequence[float | None], label: str, color: str) -> None:
        marker = "." if len(values) <= _MOST_MARKED else ""
        heights = np.array(values, dtype=float)
        self._axes.plot(self._times, heights, marker=marker, color=color, lw=1, label=label)

    @property
    def _times(self) -> Any:
        return np.array([time for time, _ in self._points], dtype="datetime64[s]")


def _finish(history: History, axes: Axes) -> None:
    """The time axis, the legend, and a line at each notice."""
    if named := [line for line in axes.lines if not str(line.get_label()).startswith("_child")]:
        labels = [str(line.get_label()) for line in named]
        axes.legend(
            named, labels, loc=(0, 1.02), ncols=6, handlelength=0.9, columnspacing=0.8,
            handletextpad=0.4, borderpad=0,
        )  # fmt: skip
    ends = [history.windows[0].start, history.windows[-1].end]
    for notice in history.notices:
        if notice.time >= ends[0]:
            color = plots.RED if notice.is_alert else plots.GREEN
            axes.axvline(np.datetime64(notice.time, "s"), color=color, lw=0.9, linestyle="--")  # type: ignore[arg-type]
    spelling = "%H:%M" if ends[1] - ends[0] <= 86_400 else "%m-%d\n%H:%M"
    axes.xaxis.set_major_locator(dates.AutoDateLocator(minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(dates.DateFormatter(spelling))  # type: ignore[no-untyped-call]


def _largest_slices(history: History) -> dict[str, list[Slice]]:
    sizes = Counter[Slice]()
    for window in history.windows:
        sizes.update({where: part.n for where, part in window.parts.items() if where[0]})
    found: dict[str, list[Slice]] = {}
    for where, _ in sizes.most_common():
        found.setdefault(where[0], []).append(where)
    return {field: slices[: len(_COLORS)] for field, slices in found.items()}
