"""The report's plots. Shapes and dashes carry their meaning, so they read in black and white."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from textgauge.core.differences import NOT_ENOUGH_DATA
from textgauge.core.notes import Language, Note
from textgauge.core.results import Confusion
from textgauge.metrics.classification.curves import Curve
from textgauge.project.history import Stretch
from textgauge.project.lights import Standing, Strata
from textgauge.project.review import Review
from textgauge.report import numbers, plots, selection, sentences
from textgauge.report.plots import BLUE, GREEN, INK, MUTED, RED, RULE, WIDTH

_MOST_LABELS = 10
_MOST_FORESTS = 3
_MOST_FIELDS = 6
_LINE = 15
_COLUMN = 37
_MARKERS = {"better": ("^", GREEN), "worse": ("v", RED), "inconclusive": ("o", BLUE)}
_CHANGES = {
    "test_set": Note("new test set", "测试集变更"),
    "signature": Note("new signature", "签名变更"),
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    figure: Figure


def plots_of(review: Review, evaluation: str) -> Iterator[Plot]:
    examined, language = review.evaluations[evaluation], review.project.language
    measured = examined.measured
    level = numbers.percent(measured.result.confidence)

    def plot(name: str, en: str, zh: str, figure: Figure, metric: str = "") -> Plot:
        title = Note(en, zh, metric=metric).text(language)
        return Plot("/".join(filter(None, [evaluation, name, metric])), title, figure)

    for metric, strata in list(measured.strata.items())[:_MOST_FORESTS]:
        if strata:
            figure = forest(measured.standings[metric], strata, level, language)
            yield plot("strata", "{metric} by stratum", "各分层的 {metric}", figure, metric)
    if measured.result.confusion:
        figure = confusion(measured.result.confusion, language)
        yield plot("confusion", "Confusion matrix", "混淆矩阵", figure)
    if examined.curves:
        figure = curves(examined.curves, language)
        yield plot(
            "curves",
            "Precision and recall of the weakest labels",
            "最弱标签的精确率-召回率曲线",
            figure,
        )
    for metric, stretches in review.trends[evaluation].items():
        targets = [t for t in review.project.targets_of(evaluation) if t.metric == metric]
        bounds = [b for t in targets for b in (t.at_least, t.at_most) if b is not None]
        figure = trend(stretches, bounds, level, language)
        yield plot("trend", "{metric} across runs", "{metric} 的历次趋势", figure, metric)


@plots.styled()
def forest(whole: Standing, strata: Strata, level: str, language: Language) -> Figure:
    """Each stratum's difference from the baseline or, without one, its score."""
    rows: list[tuple[str, Standing | None]] = [(Note("All", "全部").text(language), whole)]
    for field, standings in list(strata.items())[:_MOST_FIELDS]:
        shown = selection.weakest_strata(standings)
        cut = Note(
            "{field} (weakest {shown} of {all:,})",
            "{field}（{all:,} 层中最弱的 {shown} 层）",
            field=field,
            shown=len(shown),
            all=len(standings),
        )
        rows += [
            (field if len(shown) == len(standings) else cut.text(language), None),
            *shown.items(),
        ]
    labels = [plots.fitted(label, 100 if standing else WIDTH - 20) for label, standing in rows]
    left = 12 + max(plots.width_of(label) for label, (_, s) in zip(labels, rows, strict=True) if s)
    titles = [
        Note("n", "样本数"),
        Note("score", "得分"),
        *([Note("change", "变化")] if whole.difference else []),
    ]
    figure, axes = plots.frame(
        _LINE * len(rows) + 66, left=left, right=_COLUMN * len(titles) + 6, top=16, bottom=50
    )
    beside = blended_transform_factory(figure.transFigure, axes.transData)

    def columns(row: float, cells: Sequence[str], color: str) -> None:
        for place, cell in enumerate(reversed(cells)):
            axes.text(
                1 - (1 + place * _COLUMN) / WIDTH,
                row,
                cell,
                transform=beside,
                ha="right",
                va="center",
                color=color,
                size=8.5,
            )

    columns(-1.1, [title.text(language) for title in titles], MUTED)
    places = sentences.places(whole.score)
    for row, (label, (_, standing)) in enumerate(zip(labels, rows, strict=True)):
        inset = 6 if standing and row else 0
        axes.text(
            (1 + inset) / WIDTH,
            row,
            label,
            transform=beside,
            va="center",
            weight="normal" if inset else "bold",
        )
        if standing:
            change = (
                [numbers.number(standing.difference.value, places, signed=True)]
                if standing.difference
                else []
            )
            columns(
                row,
                [f"{standing.n:,}", numbers.number(standing.score.value, places), *change],
                _whisker(axes, row, standing),
            )
    if (par := 0 if whole.difference else whole.score.value) is not None:
        axes.axvline(par, color=RULE, linewidth=1, zorder=0)
    axes.set(ylim=(len(rows) - 0.4, -0.6), yticks=[])
    axes.locator_params("x", nbins=3)
    axes.spines["left"].set_visible(False)
    caption = (
        Note(
            "Candidate minus baseline, with its {level} interval",
            "新版减基线，及其 {level} 置信区间",
            level=level,
        )
        if whole.difference
        else Note("Score, with its {level} interval", "得分及其 {level} 置信区间", level=level)
    )
    key = (
        [
            Note("▲ better   ▼ worse   ○ no clear change", "▲ 更好   ▼ 更差   ○ 无明显差异").text(
                language
            )
        ]
        if whole.difference
        else []
    )
    if not all(standing.enough_data for _, standing in rows if standing):
        key.append(f"··· {NOT_ENOUGH_DATA.text(language)}")
    _caption(figure, caption.text(language), "   ".join(key))
    return figure


def _whisker(axes: Axes, row: int, standing: Standing) -> str:
    """Draw an estimate, and give the colour for its numbers."""
    drawn = standing.difference or standing.score
    verdict = standing.difference and standing.difference.verdict
    marker, color = _MARKERS[verdict or "inconclusive"]
    if drawn.low is not None and drawn.high is not None:
        axes.plot(
            [drawn.low, drawn.high],
            [row, row],
            "-" if standing.enough_data else ":",
            color=color,
            linewidth=1.3,
        )
    if drawn.value is not None:
        hollow = verdict == "inconclusive"
        axes.plot(
            drawn.value,
            row,
            marker,
            color=color,
            markerfacecolor="white" if hollow else color,
            markersize=4.5 if marker == "o" else 5.5,
        )
    return RED if verdict == "worse" else INK


@plots.styled()
def confusion(cells: Sequence[Confusion], language: Language) -> Figure:
    """The labels with the most errors, shaded by the share of each row."""
    errors: Counter[str] = Counter()
    for cell in cells:
        for label in filter(None, cell[:2]):
            errors[label] += cell.n * (cell.reference != cell.prediction)
    shown = sorted(
        dict(errors.most_common(_MOST_LABELS)),
        key=lambda label: label.zfill(12) if label.isdecimal() else label,
    )
    names = [
        *shown,
        Note("(other)", "（其他）").text(language),
        Note("(none)", "（无）").text(language),
    ]

    def place(label: str | None) -> int:
        return (
            len(names) - 1
            if label is None
            else shown.index(label)
            if label in shown
            else len(shown)
        )

    counts: Counter[tuple[int, int]] = Counter()
    for cell in cells:
        counts[place(cell.reference), place(cell.prediction)] += cell.n
    rows = sorted({row for row, _ in counts})
    columns = sorted({column for _, column in counts} | {row for row in rows if row < len(shown)})
    grid = [[counts[row, column] for column in columns] for row in rows]
    labels = [plots.fitted(name, 84) for name in names]
    left = 8 + max(plots.width_of(labels[row]) for row in rows)
    step = min((WIDTH - left - 2) / len(columns), 64)
    widest = max(plots.width_of(labels[column]) for column in columns)
    slanted = widest > step - 2
    top = 16 + widest * 0.7 * slanted
    height = top + min(step, 27) * len(rows) + 22
    figure, axes = plots.frame(
        height, left=left, right=WIDTH - left - step * len(columns), top=top, bottom=22
    )
    # Spurious answers have no reference to be a share of, so they are set against the fullest row.
    totals = [
        max(map(sum, grid)) if row == place(None) else sum(line)
        for row, line in zip(rows, grid, strict=True)
    ]
    shares = [[count / total for count in line] for line, total in zip(grid, totals, strict=True)]
    # The root lets small confusions show beside a full diagonal.
    shades = LinearSegmentedColormap.from_list("shades", ["#f5f7fb", BLUE])
    axes.pcolormesh(
        [[share**0.6 for share in line] for line in shares],
        cmap=shades,
        vmin=0,
        vmax=1,
        edgecolors="white",
        linewidth=1.5,
    )
    for y, row in enumerate(rows):
        axes.annotate(
            labels[row], (0, y + 0.5), (-4, 0), textcoords="offset points", ha="right", va="center"
        )
        for x, count in enumerate(grid[y]):
            if count:
                written = f"{count:,}" if count < 10_000 or step > 40 else f"{count / 1000:.0f}k"
                axes.text(
                    x + 0.5,
                    y + 0.5,
                    written,
                    ha="center",
                    va="center",
                    size=min(9, step / 3),
                    color="white" if shares[y][x] > 0.45 else INK,
                )
    for x, column in enumerate(columns):
        axes.annotate(
            labels[column],
            (x + 0.5, 0),
            (0, 4),
            textcoords="offset points",
            ha="right" if slanted else "center",
            rotation=-45 * slanted,
            rotation_mode="anchor",
        )
    axes.set(ylim=(len(rows), 0))
    axes.set_axis_off()
    _caption(
        figure,
        Note(
            "Counts. Rows are the reference, columns the prediction", "计数。行为参考答案，列为预测"
        ).text(language),
    )
    return figure


@plots.styled()
def curves(by_label: Mapping[str, Curve], language: Language) -> Figure:
    figure, axes = plots.frame(220, left=40)
    dashes = cycle(["-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5))])
    colors = cycle([RED, BLUE, GREEN, INK, MUTED])
    for (label, curve), dash, color in zip(by_label.items(), dashes, colors, strict=False):
        name = f"AP {curve.average_precision:.3f}  {plots.fitted(label, 120)}"
        axes.plot(
            [0, *curve.recall],
            [*(curve.precision[:1] or [0]), *curve.precision],
            drawstyle="steps-pre",
            linestyle=dash,
            color=color,
            linewidth=1.2,
            label=name,
        )
    axes.legend(loc="lower left", handlelength=3)
    axes.set(
        xlim=(0, 1.01),
        ylim=(0, 1.02),
        xlabel=Note(
            "Recall, as the threshold falls (no interval)", "召回率，随阈值降低而增大（无置信区间）"
        ).text(language),
        ylabel=Note("Precision", "精确率").text(language),
    )
    return figure


@plots.styled()
def trend(
    stretches: Sequence[Stretch], targets: Sequence[float], level: str, language: Language
) -> Figure:
    figure, axes = plots.frame(175, left=38, right=16, top=16, bottom=48)
    times = [point.time for stretch in stretches for point in stretch.points]
    start = 0
    for stretch in stretches:
        points = stretch.points
        plots.band(
            axes,
            range(start, start + len(points)),
            [p.value for p in points],
            [p.low for p in points],
            [p.high for p in points],
        )
        if stretch.change:
            axes.axvline(start - 0.5, color=INK, linewidth=0.8, linestyle=":")
            axes.text(
                start - 0.5,
                1.03,
                stretch.change[0].upper(),
                transform=axes.get_xaxis_transform(),
                ha="center",
                weight="bold",
            )
        start += len(points)
    for bound in targets:
        axes.axhline(bound, color=INK, linewidth=0.8, linestyle="--")
    ticks = range(len(times) - 1, -1, -ceil(len(times) / 5))
    spelling = "%H:%M" if times[0].date() == times[-1].date() else "%m-%d"
    named = {times[tick].strftime(spelling): tick for tick in ticks}
    axes.set_xticks([*named.values()], named)
    axes.set_xlim(-0.5, len(times) - 0.5)
    axes.margins(y=0.12)
    changes = {stretch.change for stretch in stretches}
    key = [
        *([Note("- - target", "- - 目标").text(language)] if targets else []),
        *(
            f"{change[0].upper()}: {note.text(language)}"
            for change, note in _CHANGES.items()
            if change in changes
        ),
    ]
    caption = Note(
        "Each run's score, within its {level} interval",
        "每次运行的得分，色带为 {level} 置信区间",
        level=level,
    )
    _caption(figure, caption.text(language), "    ".join(key))
    return figure


def _caption(figure: Figure, *lines: str) -> None:
    height = figure.get_figheight() * 72
    for place, line in enumerate(reversed(lines)):
        figure.text(0.5, (5 + 13 * place) / height, line, ha="center", color=MUTED, size=8.5)
