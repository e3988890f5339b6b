"""A monitor: its windows, what it said, and the latest bad cases."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from textgauge.core.differences import Difference
from textgauge.monitor.records import Figures, History, News, Notice, Window, timestamp
from textgauge.report import numbers
from textgauge.report.terminal.layout import View, heading, notes, table, text

_MOST_WINDOWS = 24
_LONGEST_CELL = 40
_SIGNALS = {
    "label_coverage": "labelled",
    "disagreement": "disagree",
    "rank_overlap": "overlap",
    "missing_candidate": "missing",
    "empty_candidate": "empty",
}


def view(history: History) -> View:
    windows, pairs = history.windows, history.pairs
    events = history.counts.get("events", 0)
    title = (
        f"{history.task}: {events:,} events; {pairs:,} labelled pairs in {len(windows):,} windows"
    )
    pieces: list[Text | Table] = [heading(title)]
    shown = _around_the_last_alert(history)
    if len(shown) < len(windows):
        pieces.append(text(f"{len(shown)} windows are shown; --json and --html have all.", "dim"))
    pieces += (_windows(shown, metric) for metric in history.metrics or [""] if shown)
    pieces += _bad_cases(history)
    said = Text("\n").join(map(_notice, history.notices)) or text("No alerts.", "green")
    return [*pieces, said, *notes(history.notes)]


def log(news: News) -> View:
    """A line for each window and each notice, as they come."""
    lines = [*map(_line, news.windows), *map(_notice, news.notices), *notes(news.notes)]
    return [Text("\n").join(lines)] if lines else []


def _around_the_last_alert(history: History) -> Sequence[Window]:
    end = len(history.windows)
    if history.alerts:
        before = sum(window.start < history.alerts[-1].time for window in history.windows)
        end = min(max(before + _MOST_WINDOWS // 3, _MOST_WINDOWS), end)
    return history.windows[max(end - _MOST_WINDOWS, 0) : end]


def _windows(windows: Sequence[Window], metric: str) -> Table:
    signals = [name for name in _SIGNALS if any(w.overall.signals.get(name) for w in windows)]

    def row(window: Window) -> list[object]:
        figures = window.overall
        scores = _scores(figures.differences.get(metric)) if metric else ()
        shares = (_share(figures, name) for name in signals)
        return [_clock(window.start), f"{figures.n:,}", *scores, *shares]

    scored = [f"{metric}: baseline", "candidate", "change", "95% interval"] if metric else []
    return table(["UTC", "n", *scored, *map(_SIGNALS.get, signals)], map(row, windows), "<>")


def _scores(difference: Difference | None) -> Sequence[Text | str]:
    if difference is None:
        return [numbers.ABSENT] * 3 + [""]
    places = numbers.decimals(difference.baseline.scale, difference.baseline.value)
    style = {"better": "green", "worse": "red"}.get(difference.verdict, "")
    return (
        numbers.value_of(difference.baseline),
        numbers.value_of(difference.candidate),
        text(numbers.number(difference.value, places, signed=True), f"bold {style}"),
        text(numbers.interval(difference.low, difference.high, places, signed=True), "dim"),
    )


def _line(window: Window) -> Text:
    figures = window.overall
    parts = [text(timestamp(window.start), "dim"), text(f"n {figures.n:,}")]
    for metric, difference in figures.differences.items():
        before, after, change, interval = _scores(difference)
        parts.append(Text.assemble(text(f"{metric} {before} → {after} "), change, " ", interval))
    signals = (name for name in _SIGNALS if figures.signals.get(name))
    parts += (text(f"{_SIGNALS[name]} {_share(figures, name)}") for name in signals)
    return Text("  ").join(parts)


def _bad_cases(history: History) -> Iterator[Text | Table]:
    if (window := history.window_of_interest) is None:
        return
    cases = window.overall.cases
    columns = ["id", "input", "reference", "baseline", "candidate"]
    columns = [name for name in columns if any(getattr(case, name) for case in cases)]
    yield text(f"Worst cases of the window from {_clock(window.start)}", "bold")
    yield table(columns, ([_short(getattr(c, name)) for name in columns] for c in cases), "<")


def _notice(notice: Notice) -> Text:
    kind = ("ALERT ", "bold red") if notice.is_alert else ("notice ", "green")
    return Text.assemble((f"{timestamp(notice.time)}  ", "dim"), kind, text(notice.message))


def _share(figures: Figures, signal: str) -> str:
    return f"{figures.signals[signal]:.0%}" if signal in figures.signals else numbers.ABSENT


def _clock(time: int) -> str:
    return timestamp(time)[5:].replace("T", " ").removesuffix("Z").removesuffix(":00")


def _short(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[: _LONGEST_CELL - 1]}…"
