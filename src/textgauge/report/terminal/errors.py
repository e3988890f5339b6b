"""Kinds of error, and what each costs."""

from rich.table import Table
from rich.text import Text

from textgauge.core.faults import Cost, Errors
from textgauge.report import numbers
from textgauge.report.terminal.layout import View, table, text


def view(errors: Errors) -> View:
    if not errors.kinds:
        return [text("No error of a known kind was found.")]
    columns = ["errors", "share", f"{errors.metric} won back"]
    kinds = [(kind, *_cells(cost, errors)) for kind, cost in errors.kinds.items()]
    advice = (text(f"{kind}: {errors.meanings[kind].advice}", "dim") for kind in errors.kinds)
    pieces: list[Text | Table] = [
        table(["kind of error", *columns], kinds, "<>"),
        Text("\n").join(advice),
    ]
    if errors.labels and len(errors.kinds) > 1:
        rows = [
            (label, *(_share(costs.get(kind)) for kind in errors.kinds))
            for label, costs in errors.labels.items()
        ]
        pieces.append(table(["label", *errors.kinds], rows, "<>"))
    if errors.confusions:
        confusions = [(*pair, *_cells(cost, errors)) for pair, cost in errors.confusions.items()]
        pieces.append(table(["reference", "taken for", *columns], confusions, "<<>"))
    return pieces


def side_by_side(before: str, after: str, old: Errors, new: Errors) -> View:
    def count(errors: Errors, kind: str) -> str:
        return f"{errors.kinds[kind].count:,}" if kind in errors.kinds else "0"

    rows = [
        (kind, count(old, kind), count(new, kind), _gain(new.kinds.get(kind), new))
        for kind in {**new.kinds, **old.kinds}
    ]
    header = ["kind of error", before, after, f"{new.metric} that {after} would win back"]
    return [table(header, rows, "<>")] if rows else []


def _cells(cost: Cost, errors: Errors) -> tuple[str, ...]:
    return f"{cost.count:,}", f"{cost.share:.0%}", _gain(cost, errors)


def _share(cost: Cost | None) -> str:
    return f"{cost.count:,} ({cost.share:.0%})" if cost else ""


def _gain(cost: Cost | None, errors: Errors) -> str:
    gain = cost.gain if cost else None
    return numbers.number(gain, numbers.decimals(errors.scale), signed=True)
