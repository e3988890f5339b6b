"""The metrics' manual."""

from collections.abc import Mapping
from textwrap import fill

from rich.table import Table
from rich.text import Text

from textgauge.core.family import Definition
from textgauge.core.options import Option
from textgauge.core.spelling import spell_value
from textgauge.report.terminal.layout import View, table, text

_WIDTH = 88


def index(tasks: Mapping[str, Mapping[str, Definition]]) -> View:
    pieces: list[Text | Table] = [
        table(
            [task, ""],
            [(name, _wrap(_first_sentence(d.measures), 60)) for name, d in known.items()],
            "<",
        )
        for task, known in tasks.items()
    ]
    return [*pieces, text("textgauge metrics NAME says when one misleads, and lists its options.")]


def entry(task: str, definition: Definition) -> View:
    pieces: list[Text | Table] = [
        text(f"{definition.name} ({task})", "bold"),
        _wrap(f"Measures: {definition.measures}", _WIDTH),
        _wrap(f"Misleads: {definition.misleads}", _WIDTH),
    ]
    if definition.options:
        rows = [_option_row(option) for option in definition.options.values()]
        pieces.append(table(["option", "default", ""], rows, "<"))
    return pieces


def _option_row(option: Option) -> tuple[str, str, Text]:
    is_choice = len(option.choices) > 1
    choices = f" One of: {', '.join(option.choices)}." if is_choice else ""
    default = "" if option.default is None else spell_value(option.default)
    return "@k" if option.name == "k" else option.name, default, _wrap(option.help + choices, 56)


def _first_sentence(paragraph: str) -> str:
    return paragraph.split(". ")[0].removesuffix(".")


def _wrap(paragraph: str, width: int) -> Text:
    return Text(fill(paragraph, width))
