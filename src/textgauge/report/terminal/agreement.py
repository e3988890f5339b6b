"""Agreement between raters."""

from collections.abc import Callable, Sequence

from rich.table import Table
from rich.text import Text

from textgauge.analysis.agreement import Band, Bands, Pair
from textgauge.core.results import Result, Score
from textgauge.report import numbers
from textgauge.report.terminal import scores
from textgauge.report.terminal.layout import View, heading, notes, score_cell, table, text

BandOf = Callable[[str, Score], Band | None]

_COLOURS = {"good": "green", "needs review": "yellow", "unusable": "red"}
_MOST_PAIRS_SHOWN = 15


def view(result: Result, pairs: Sequence[Pair], bands: Bands, band_of: BandOf) -> View:
    size = scores.size_of(result.n, result.units, result.unit).replace("example", "item", 1)
    rows = [
        (
            name,
            text(numbers.value_of(score), "bold"),
            numbers.interval_of(score),
            _verdict(band_of(name, score), score, bands),
        )
        for name, score in result.scores.items()
    ]
    interval = f"{numbers.percent(result.confidence)} interval"
    pieces: list[Text | Table] = [
        heading(f"agree: {size}", result.inputs),
        table(["metric", "score", interval, "band"], rows, "<><"),
    ]
    if len(pairs) > 1:
        pieces += _pair_table(pairs, band_of)
    if result.labels:
        pieces += scores.label_table(result.labels)
    for field, slices in result.slices.items():
        pieces += scores.slice_tables(field, slices, list(result.scores))
    return [*pieces, *notes([*scores.reasons(result.scores), *result.notes])]


def _band(band: Band | None) -> Text:
    return text(band, _COLOURS[band]) if band else text("")


def _verdict(band: Band | None, score: Score, bands: Bands) -> Text:
    """The band, and any other that the interval reaches."""
    ends = [bands.at(end) for end in (score.low, score.high) if band and end is not None]
    others = " or ".join(end for end in ends if end != band)
    return Text.assemble(_band(band), (f" (could be: {others})" if others else "", "dim"))


def _pair_table(pairs: Sequence[Pair], band_of: BandOf) -> View:
    first, *rest = pairs[0].scores
    shown = [first, *rest[-1:]]
    worst = sorted(pairs, key=lambda pair: (pair[first].value is None, pair[first].value))
    rows = [
        (
            ", ".join(pair.raters),
            f"{pair.n:,}",
            *(score_cell(pair[name]) for name in shown),
            _band(band_of(first, pair[first])),
        )
        for pair in worst[:_MOST_PAIRS_SHOWN]
    ]
    grid = table(["pair", "items", *shown, "band"], rows, "<><")
    if (more := len(pairs) - len(rows)) > 0:
        return [grid, text(f"... and {more:,} pairs that agree better, which --json lists", "dim")]
    return [grid]
