"""Doccano's older export, which lists each user's marks under ``annotations``.

The newer one is a plain table, with a list under ``label``.
"""

from collections.abc import Sequence
from typing import Any

from textgauge.formats.layouts.annotations import (
    Annotation,
    Item,
    agreed,
    items_table,
    objects_in,
    with_answers,
)
from textgauge.formats.request import Reading
from textgauge.formats.table import Table


def claims(table: Table) -> bool:
    if not {"text", "annotations"} <= set(table.columns):
        return False
    cells = table.take(slice(100)).values("annotations")
    return any("user" in mark for cell in cells for mark in objects_in(cell))


def items_of(table: Table) -> list[Item]:
    """An item for each row, with an annotation for each user who marked it."""
    items = []
    for record in table.records():
        by_user: dict[str, list[dict[str, Any]]] = {}
        for mark in objects_in(record.pop("annotations", None)):
            by_user.setdefault(str(mark.get("user")), []).append(mark)
        items.append(Item(record, [Annotation(user, marks) for user, marks in by_user.items()]))
    return items


def flatten(table: Table, task: str, roles: Sequence[str], reading: Reading) -> Table:
    items = items_of(table)
    cells = [agreed(table, row, item.annotations, _values, task) for row, item in enumerate(items)]
    return with_answers(items_table(table, items), {roles[0]: cells}, task)


def _values(annotation: Annotation) -> list[Any]:
    return [mark.get("label", mark.get("text")) for mark in annotation.marks]
