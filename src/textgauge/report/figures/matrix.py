"""The confusion matrix."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from textgauge.core.notes import Language, Note
from textgauge.core.results import Confusion
from textgauge.report import plots
from textgauge.report.plots import BLUE, INK, WIDTH

_MOST_LABELS = 10
_OTHER, _NONE = _MOST_LABELS, _MOST_LABELS + 1
"""Their places, after those of the labels."""
_NAMES = {_OTHER: Note("(other)", "（其他）"), _NONE: Note("(none)", "（无）")}
_CAPTION = Note(
    "Counts. Rows are the reference, columns the prediction", "计数。行为参考答案，列为预测"
)
_OF_SPANS = Note(
    "A wrong boundary counts under (none), on both sides", "边界错误在行和列中都计入（无）"
)
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f5f7fb", BLUE])


@plots.styled()
def confusion(cells: Sequence[Confusion], language: Language, *, of_spans: bool = False) -> Figure:
    """The labels with the most errors, shaded by the share of each row."""
    shown = _most_confused(cells)
    names = dict(enumerate(plots.told_apart(shown, 96)))
    names |= {place: name.text(language) for place, name in _NAMES.items()}
    places = {label: place for place, label in [*enumerate(shown), (_NONE, None)]}
    counts: Counter[tuple[int, int]] = Counter()
    for cell in cells:
        counts[places.get(cell.reference, _OTHER), places.get(cell.prediction, _OTHER)] += cell.n
    rows = sorted({row for row, _ in counts})
    columns = sorted({column for _, column in counts} | set(rows) - _NAMES.keys())
    totals = {row: sum(counts[row, column] for column in columns) for row in rows}
    # Spurious answers have no reference to be a share of, so they are set against the fullest row.
    totals[_NONE] = max(totals.values())
    # The root lets small confusions show beside a full diagonal.
    shades = [[(counts[row, column] / totals[row]) ** 0.6 for column in columns] for row in rows]

    left = 8 + max(plots.width_of(names[row]) for row in rows)
    step = min((WIDTH - left - 2) / len(columns), 64)
    widest = max(plots.width_of(names[column]) for column in columns)
    slanted = widest > step - 2
    top, right = 16 + widest * 0.7 * slanted, (WIDTH - left - step * len(columns)) / 2
    captions = [_CAPTION, _OF_SPANS] if of_spans else [_CAPTION]
    bottom = 9 + 13 * len(captions)
    height = top + min(step, 27) * len(rows) + bottom
    figure, axes = plots.frame(height, left=left + right, right=right, top=top, bottom=bottom)
    axes.pcolormesh(shades, cmap=_SHADES, vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
    label = partial(axes.annotate, textcoords="offset points", rotation_mode="anchor")
    write = partial(axes.text, ha="center", va="center", size=min(9, step / 3))
    for x, column in enumerate(columns):
        side = "right" if slanted else "center"
        label(names[column], (x + 0.5, 0), (0, 4), ha=side, rotation=-45 * slanted)
    for y, row in enumerate(rows):
        label(names[row], (0, y + 0.5), (-4, 0), ha="right", va="center")
        for x, column in enumerate(columns):
            if count := counts[row, column]:
                brief = str(count) if count < 10_000 else f"{count / 1000:.0f}k"
                written = f"{count:,}" if step > 40 else brief
                write(x + 0.5, y + 0.5, written, color="white" if shades[y][x] > 0.62 else INK)
    axes.set(ylim=(len(rows), 0))
    axes.set_axis_off()
    plots.caption(figure, *(caption.text(language) for caption in captions))
    return figure


def _most_confused(cells: Sequence[Confusion]) -> list[str]:
    errors: Counter[str] = Counter()
    for cell in cells:
        for label in filter(None, cell[:2]):
            errors[label] += cell.n * (cell.reference != cell.prediction)
    kept = dict(errors.most_common(_MOST_LABELS))
    return sorted(kept, key=lambda label: label.zfill(12) if label.isdecimal() else label)
