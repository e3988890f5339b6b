"""The forest plot of the strata."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from textgauge.core.differences import NOT_ENOUGH_DATA
from textgauge.core.notes import Language, Note
from textgauge.project.lights import Standing, Strata
from textgauge.report import numbers, plots, selection, sentences
from textgauge.report.plots import BLUE, GREEN, INK, MUTED, RED, RULE, WIDTH

_MOST_FIELDS = 6
_LINE, _COLUMN, _LABEL = 15, 37, 100
_MARKERS = {"better": ("^", GREEN), "worse": ("v", RED), "inconclusive": ("o", BLUE)}
_TITLES = Note("n", "样本数"), Note("score", "得分"), Note("change", "变化")
_KEY = Note("▲ better   ▼ worse   ○ no clear change", "▲ 更好   ▼ 更差   ○ 无明显差异")
_OF_SCORES = "Score, with its {level} interval", "得分及其 {level} 置信区间"
_OF_CHANGES = (
    "Candidate minus baseline, with its {level} interval",
    "新版减基线，及其 {level} 置信区间",
)
_CUT = "{field} (weakest {shown} of {all:,})", "{field}（{all:,} 层中最弱的 {shown} 层）"


@plots.styled()
def forest(whole: Standing, strata: Strata, level: str, language: Language) -> Figure:
    """Each stratum's difference from the baseline or, without one, its score."""
    rows = [(Note("All", "全部").text(language), whole), *_rows(strata, language)]
    titles = [title.text(language) for title in _TITLES[: 3 if whole.difference else 2]]
    left = 12 + max(plots.width_of(label) for label, standing in rows if standing)
    right = 6 + _COLUMN * len(titles)
    figure, axes = plots.frame(_LINE * len(rows) + 66, left=left, right=right, top=16, bottom=50)
    across = blended_transform_factory(figure.transFigure, axes.transData)
    write = partial(axes.text, transform=across, va="center")

    def columns(row: float, cells: Sequence[str], color: str) -> None:
        for place, cell in enumerate(reversed(cells)):
            write(1 - (1 + place * _COLUMN) / WIDTH, row, cell, ha="right", color=color, size=8.5)

    columns(-1.1, titles, MUTED)
    for row, (label, standing) in enumerate(rows):
        inset = 6 if standing and row else 0
        write((1 + inset) / WIDTH, row, label, weight="normal" if inset else "bold")
        if standing:
            color = _whisker(axes, row, standing)
            columns(row, _cells(standing, sentences.places(whole.score)), color)
    if (par := 0 if whole.difference else whole.score.value) is not None:
        axes.axvline(par, color=RULE, linewidth=1, zorder=0)
    axes.set(ylim=(len(rows) - 0.4, -0.6), yticks=[])
    axes.locator_params("x", nbins=3)
    axes.spines["left"].set_visible(False)

    key = [_KEY.text(language)] if whole.difference else []
    if not all(standing.enough_data for _, standing in rows if standing):
        key.append(f"··· {NOT_ENOUGH_DATA.text(language)}")
    drawn = Note(*(_OF_CHANGES if whole.difference else _OF_SCORES), level=level)
    plots.caption(figure, drawn.text(language), "   ".join(key))
    return figure


def _rows(strata: Strata, language: Language) -> Iterator[tuple[str, Standing | None]]:
    """Each field's heading, and then its strata."""
    for field, standings in list(strata.items())[:_MOST_FIELDS]:
        shown, heading = selection.weakest_strata(standings), plots.fitted(field, 2 * _LABEL)
        if len(shown) < len(standings):
            heading = Note(*_CUT, field=heading, shown=len(shown), all=len(standings)).text(
                language
            )
        yield heading, None
        yield from zip(plots.told_apart(list(shown), _LABEL), shown.values(), strict=True)


def _cells(standing: Standing, places: int) -> list[str]:
    size = f"{standing.n:,}" if standing.n < 100_000 else f"{standing.n / 1000:,.0f}k"
    cells = [size, numbers.number(standing.score.value, places)]
    if standing.difference:
        cells.append(numbers.number(standing.difference.value, places, signed=True))
    return cells


def _whisker(axes: Axes, row: int, standing: Standing) -> str:
    """Draw an estimate, and give the colour for its numbers."""
    drawn = standing.difference or standing.score
    verdict = standing.difference.verdict if standing.difference else None
    marker, color = _MARKERS[verdict or "inconclusive"]
    if drawn.low is not None and drawn.high is not None:
        dashes = "-" if standing.enough_data else ":"
        axes.plot([drawn.low, drawn.high], [row, row], dashes, color=color, linewidth=1.3)
    if drawn.value is not None:
        fill = "white" if verdict == "inconclusive" else color
        axes.plot(drawn.value, row, marker, color=color, markerfacecolor=fill, markersize=5)
    return RED if verdict == "worse" else INK
