"""The look of every plot, and the way into a page.

Lengths are in points. Margins are given rather than measured, which is faster, and needs no font:
in a page the text stays text, and the reader's browser draws it.
"""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

INK, MUTED, RULE = "#1c2433", "#5d6778", "#d5dae2"
BLUE, PALE, RED, GREEN = "#27509b", "#dbe4f4", "#b92d2b", "#1d7548"
WIDTH = 330
"""Narrow enough to read on a phone."""
FONT_SIZE = 9

_CHINESE_FONTS = (
    "Noto Sans CJK",
    "Source Han Sans",
    "PingFang",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi",
)
_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "none",
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "legend.frameon": False,
    "savefig.bbox": "standard",
    "svg.fonttype": "none",
    "svg.hashsalt": "textgauge",
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the report's style, and leave the user's settings as they were. Also a decorator."""
    with mpl.rc_context({**_STYLE, "font.family": _fonts()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def frame(
    height: float,
    *,
    left: float = 36,
    right: float = 8,
    top: float = 8,
    bottom: float = 34,
    width: float = WIDTH,
) -> tuple[Figure, Axes]:
    """A figure with one plot inside these margins."""
    figure = Figure((width / 72, height / 72), facecolor="white")
    inside = (width - left - right) / width, (height - top - bottom) / height
    axes = figure.add_axes((left / width, bottom / height, *inside))
    axes.locator_params(nbins=4)
    return figure, axes


def band(
    axes: Axes,
    places: Sequence[float],
    values: Sequence[float | None],
    lows: Sequence[float | None],
    highs: Sequence[float | None],
) -> None:
    """A line within its interval. None leaves a gap."""
    value, low, high = np.array([values, lows, highs], dtype=float)
    axes.fill_between(places, low, high, color=PALE, linewidth=0)
    # A point with no neighbour has no band, but it has an interval.
    known = np.pad(np.isfinite(low), 1)
    alone = ~(known[:-2] | known[2:])
    axes.vlines(np.asarray(places)[alone], low[alone], high[alone], color=PALE, linewidth=7)
    axes.plot(places, value, color=BLUE, linewidth=1.3, marker="o", markersize=3)


def caption(figure: Figure, *lines: str) -> None:
    """Lines at the foot, which say what is drawn and name its interval."""
    height = figure.get_figheight() * 72
    for place, line in enumerate(reversed(lines)):
        figure.text(0.5, (5 + 13 * place) / height, line, ha="center", color=MUTED, size=8.5)


def width_of(text: str) -> float:
    """About how wide a label will be, in whatever font the reader has."""
    return FONT_SIZE * sum(1.0 if unicodedata.east_asian_width(c) in "WF" else 0.56 for c in text)


def fitted(text: str, width: float) -> str:
    """A label on one line, with its middle cut out if it is too wide."""
    text = " ".join(text.split())
    shown, kept = text, min(len(text), int(width) // 4)
    while width_of(shown) > width:
        kept -= 1
        shown = f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
    return shown


def told_apart(labels: Sequence[str], width: float) -> list[str]:
    """Each label fitted. If that makes some alike, the start that all share goes first."""
    shown = [fitted(label, width) for label in labels]
    if len(set(shown)) < len(shown) and (shared := _length_of_shared_start(labels)):
        return [fitted(f"…{label[shared:]}", width) for label in labels]
    return shown


def _length_of_shared_start(texts: Sequence[str]) -> int:
    columns = map(set, zip(*texts, strict=False))
    return len(list(takewhile(lambda column: len(column) == 1, columns)))


def svg(figure: Figure, description: str) -> Markup:
    """The figure as an element of a page. `description` is for those who cannot see it."""
    document = io.StringIO()
    with styled():
        figure.savefig(
            document, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    # Matplotlib has escaped all text. Its ids would repeat in a page, and its fonts are the page's.
    inside = document.getvalue().partition("<svg")[2].partition(">")[2]
    inside = re.sub(r"<[^>]*>", _trimmed, inside)
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg class="plot" role="img" aria-label="{}" viewBox="0 0 {:g} {:g}">')
    return opening.format(description, width, height) + Markup(re.sub(r"\s*\n\s*", " ", inside))


def _trimmed(tag: re.Match[str]) -> str:
    return re.sub(
        r'(?<=<g) id="[^"]*"|font-family:[^;"]*;? ?|(?<=\.\d\d)\d{3,}(?=[ "\n)])', "", tag[0]
    )


@cache
def _fonts() -> list[str]:
    """For a figure saved as a picture, which does need a font with the characters."""
    installed = sorted(font.name for font in fontManager.ttflist)
    chinese = [name for wanted in _CHINESE_FONTS for name in installed if name.startswith(wanted)]
    return ["DejaVu Sans", *chinese[:1]]
