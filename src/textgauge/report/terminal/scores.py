"""One system's scores."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

from rich.table import Table
from rich.text import Text

from textgauge.core.differences import Difference
from textgauge.core.results import Confusion, LabelScores, Result, Score, Slice
from textgauge.report import numbers
from textgauge.report.terminal.layout import View, heading, notes, score_cell, table, text

_MOST_LABELS = 40
_MOST_IN_MATRIX = 10
_MOST_CONFUSIONS = 10
_METRICS_PER_TABLE = 3
_NO_LABEL = "(none)"


def view(result: Result, further: View = ()) -> View:
    pieces: list[Text | Table] = [
        heading(f"{result.task}: {size_of(result.n, result.units, result.unit)}", result.inputs),
        score_table(result.scores, result.confidence),
    ]
    if result.labels:
        pieces += label_table(result.labels)
    if result.confusion:
        pieces.append(_confusion(result.confusion))
    for field, slices in result.slices.items():
        pieces += slice_tables(field, slices, list(result.scores))
    return [*pieces, *further, *notes([*reasons(result.scores), *result.notes])]


def size_of(n: int, units: int, unit: str | None) -> str:
    examples = f"{n:,} example{'s' * (n != 1)}"
    return f"{examples} in {units:,} units of {unit}" if unit else examples


def score_table(scores: Mapping[str, Score], confidence: float) -> Table:
    rows = [
        (name, text(numbers.value_of(score), "bold"), numbers.interval_of(score), _details(score))
        for name, score in scores.items()
    ]
    return table(["metric", "score", f"{numbers.percent(confidence)} interval", ""], rows, "<><")


def label_table(labels: Mapping[str, LabelScores]) -> View:
    commonest = sorted(labels, key=lambda label: -labels[label].support)[:_MOST_LABELS]
    rows = [
        (label, f"{labels[label].support:,}", *map(score_cell, labels[label].scores.values()))
        for label in commonest
    ]
    grid = table(["label", "n", *labels[commonest[0]].scores], rows, "<><")
    rest = len(labels) - len(commonest)
    return (
        [grid, text(f"... and {rest:,} rarer labels, which --json lists", "dim")]
        if rest
        else [grid]
    )


def _details(score: Score) -> Text:
    parts = [f"{name.replace('_', ' ')} {_brief(value)}" for name, value in score.details.items()]
    return text(
        ", ".join([*parts, *([] if score.higher_is_better else ["lower is better"])]), "dim"
    )


def _brief(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def reasons(scores: Mapping[str, Score | Difference]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for name, score in scores.items():
        if score.reason:
            names.setdefault(str(score.reason), []).append(name)
    return (f"{', '.join(metrics)}: {reason}" for reason, metrics in names.items())


def _confusion(cells: Sequence[Confusion]) -> Table:
    def name(label: str | None) -> str:
        return _NO_LABEL if label is None else label

    def in_order(labels: set[str | None]) -> list[str | None]:
        return sorted(labels, key=lambda label: (label is None, label))

    gold = in_order({cell.reference for cell in cells})
    predicted = in_order({cell.prediction for cell in cells} | set(gold) - {None})
    if len(predicted) > _MOST_IN_MATRIX:
        wrong = sorted((c for c in cells if c.reference != c.prediction), key=lambda c: -c.n)
        rows = [
            (name(c.reference), name(c.prediction), f"{c.n:,}") for c in wrong[:_MOST_CONFUSIONS]
        ]
        return table(["reference", "most often taken for", "times"], rows, "<<>")

    counts = {(cell.reference, cell.prediction): cell.n for cell in cells}

    def entry(row: str | None, column: str | None) -> Text:
        if (row, column) not in counts:
            return text(".", "dim")
        return text(f"{counts[row, column]:,}", "bold" if row == column else "")

    matrix = [(name(row), *(entry(row, column) for column in predicted)) for row in gold]
    return table(["reference \\ predicted", *map(name, predicted)], matrix, "<>")


def slice_tables(field: str, slices: Mapping[str, Slice], metrics: list[str]) -> Iterator[Table]:
    for shown in batched(metrics, _METRICS_PER_TABLE, strict=False):
        rows = [
            (value, f"{part.n:,}", *(score_cell(part[name]) for name in shown))
            for value, part in slices.items()
        ]
        yield table([field, "n", *shown], rows, "<><")
