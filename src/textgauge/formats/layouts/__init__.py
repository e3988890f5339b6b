"""The layouts of particular tools. Each turns a table of its records into a plain table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from textgauge.formats.layouts import calls, doccano, label_studio, squad, zero_shot
from textgauge.formats.request import Reading
from textgauge.formats.table import Table


class Layout(NamedTuple):
    claims: Callable[[Table], bool]
    flatten: Callable[[Table, str, Sequence[str], Reading], Table]
    """Given the task and the roles to fill. It may name a column for its role."""


LAYOUTS = {
    "label-studio": Layout(label_studio.claims, label_studio.flatten),
    "doccano": Layout(doccano.claims, doccano.flatten),
    "openai-batch": Layout(calls.claims, calls.flatten),
    "squad": Layout(squad.claims, squad.flatten),
    "zero-shot": Layout(zero_shot.claims, zero_shot.flatten),
}


def flatten(
    table: Table, task: str, roles: Sequence[str], reading: Reading
) -> tuple[Table, Reading]:
    """The plain table, and the options for it: a layout uses up those that choose a column."""
    given = reading.format_of(roles[-1])
    for name, layout in LAYOUTS.items():
        if given in (None, name) and layout.claims(table):
            plain = replace(layout.flatten(table, task, roles, reading), format=name)
            if "reference" in plain.columns and reading.reference_column not in plain.columns:
                reading = replace(reading, reference_column="reference")
            if "prediction" in plain.columns and reading.prediction_column not in plain.columns:
                reading = replace(reading, prediction_column="prediction")
            return plain, reading
    # Doccano's newer export is a plain table already.
    if given in LAYOUTS and given != "doccano":
        raise table.error(f"this is not in the layout of {given}", "Leave out --format.")
    return table, reading
