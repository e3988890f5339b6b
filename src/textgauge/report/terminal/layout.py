"""The pieces that every terminal view is made of, and the three places where a view is shown.

Cells are always `Text`, never strings that Rich would read as markup, and control characters are
spelled out: users' text cannot restyle or drive the terminal.
"""

import io
import re
from collections.abc import Iterable, Sequence
from html import escape

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from textgauge.core.notes import Note
from textgauge.core.results import Input, Score
from textgauge.report import numbers

View = Sequence[Text | Table]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_UNLIMITED_WIDTH = 1000
_WIDEST_NUMBER = 30
_GAP = 2


def printable(content: object) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(content))


def text(content: object, style: str = "") -> Text:
    return content if isinstance(content, Text) else Text(printable(content), style)


def table(header: Sequence[object], rows: Iterable[Sequence[object]], align: str) -> Table:
    """`align` has ``<`` or ``>`` for each column; its last stands for the remaining ones too."""
    grid = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        border_style="dim",
    )
    for title, side in zip(header, align.ljust(len(header), align[-1]), strict=False):
        grid.add_column(text(title), justify="left" if side == "<" else "right", overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    return grid


def score_cell(score: Score) -> Text:
    """A value with its interval beside it."""
    bounds = numbers.interval_of(score)
    return Text.assemble(numbers.value_of(score), (f" {bounds}" if bounds else "", "dim"))


def heading(title: str, inputs: Iterable[Input] = ()) -> Text:
    """A title, and a line on how each input was understood."""
    return Text("\n").join([text(title, "bold"), *(text(_understood(i), "dim") for i in inputs)])


def notes(sentences: Iterable[Note | str]) -> list[Text]:
    lines = [Text.assemble(("note: ", "yellow"), text(sentence)) for sentence in sentences]
    return [Text("\n").join(lines)] if lines else []


def _understood(source: Input) -> str:
    columns = ", ".join(f"{role}={column}" for role, column in source.columns.items())
    parts = [source.format, columns, source.join and f"joined by {source.join}"]
    return f"{source.role}: {source.name} ({'; '.join(filter(None, parts))})"


def show(view: View) -> None:
    _print(view, Console(highlight=False))


def as_text(view: View) -> str:
    page = io.StringIO()
    _print(view, Console(file=page, force_jupyter=False, force_terminal=False))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def as_html(view: View) -> str:
    return "".join(
        _html_table(piece) if isinstance(piece, Table) else f"<p>{_html(piece)}</p>"
        for piece in view
    )


def _print(view: View, console: Console) -> None:
    for position, piece in enumerate(part for whole in view for part in _fitted(whole, console)):
        if position:
            console.line()
        console.print(piece, soft_wrap=isinstance(piece, Text))


def _fitted(piece: Text | Table, console: Console) -> View:
    """Words may fold, but a table of numbers that is too wide goes on below, in another."""
    if isinstance(piece, Text):
        return [piece]
    widths = [max(cell_len(str(cell)) for cell in (c.header, *c.cells)) for c in piece.columns]
    needed = sum(widths) + _GAP * (len(widths) - 1)
    if not console.is_terminal:
        # A file or a log has no right margin.
        console.width = max(console.width, min(needed, _UNLIMITED_WIDTH))
    if needed <= console.width:
        return [piece]
    (first, *others), room = piece.columns, console.width - min(widths[0], _WIDEST_NUMBER)
    if max(widths[1:], default=room) + _GAP > min(room, _WIDEST_NUMBER + _GAP):
        return [piece]
    runs: list[list[Column]] = []
    left = 0
    for column, width in zip(others, widths[1:], strict=True):
        if width + _GAP > left:
            runs.append([first])
            left = room
        runs[-1].append(column)
        left -= width + _GAP
    return list(map(_table_of, runs))


def _table_of(columns: Sequence[Column]) -> Table:
    """Only its first column may fold."""
    align = "".join("<" if column.justify == "left" else ">" for column in columns)
    rows = zip(*(column.cells for column in columns), strict=True)
    grid = table([column.header for column in columns], rows, align)
    for column in grid.columns[1:]:
        column.no_wrap = True
    return grid


def _html(cell: object) -> str:
    return escape(str(cell)).replace("\n", "<br>")


def _html_table(grid: Table) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        sides = (column.justify for column in grid.columns)
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align: {side}">{_html(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
        )

    header = row("th", (column.header for column in grid.columns))
    body = (row("td", cells) for cells in zip(*(c.cells for c in grid.columns), strict=True))
    return f"<table><thead>{header}</thead><tbody>{''.join(body)}</tbody></table>"
