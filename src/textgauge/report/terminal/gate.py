"""A project's lights, and its first actions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from textgauge.project.gate import Judgement
from textgauge.report import sentences
from textgauge.report.terminal.layout import View, notes, printable, text

if TYPE_CHECKING:
    from textgauge.report.tasks import Task

_STYLES = {"red": "bold red", "amber": "bold yellow", "green": "bold green", None: "dim"}


def view(judgement: Judgement) -> View:
    remarks = (note.about(name) for name, found in judgement.notes.items() for note in found)
    return [*dashboard(judgement, sentences.rows(judgement, "en")), *notes(remarks)]


def dashboard(judgement: Judgement, rows: Sequence[sentences.Row]) -> View:
    verdict = text(sentences.headline(judgement), _STYLES[judgement.light])
    return [Text("\n").join(map(_lines, rows)), verdict]


def _lines(row: sentences.Row) -> Text:
    against = [
        row.interval,
        row.baseline and f"baseline {row.baseline}",
        f"target {' '.join(row.target)}" if row.target else "",
    ]
    return Text.assemble(
        (f"{sentences.LIGHT_SIGNS[row.light]} {row.light or '':<5}  ", _STYLES[row.light]),
        printable(f"{row.evaluation}  {row.metric}  "),
        (row.current, "bold"),
        (printable(f" {'  '.join(filter(None, against))}"), "dim"),
        f"\n{'':9}{printable(row.sentence)}",
    )


def next_steps(todo: Sequence["Task"]) -> View:
    def line(number: int, task: "Task") -> Text:
        goal = task.action.goal
        gain = f"  {task.gain} {goal.metric}" if goal and task.gain else ""
        where = f"[{goal.evaluation}] " if goal else ""
        return text(f"{number}. {where}{task.title}") + text(gain, "dim")

    lines = [line(number, task) for number, task in enumerate(todo, 1)]
    return [Text("\n").join([text("Next", "bold"), *lines])] if lines else []
