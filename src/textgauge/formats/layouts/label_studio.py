"""Label Studio's JSON export."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from textgauge.core.errors import listing, suggest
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

_KINDS = {
    "classification": ("choices", "taxonomy"),
    "ratings": ("rating", "number", "choices"),
    "generation": ("textarea",),
    "qa": ("textarea", "labels"),
}


def claims(table: Table) -> bool:
    columns = set(table.columns)
    return "data" in columns and bool(columns & {"annotations", "completions", "predictions"})


def items_of(table: Table) -> list[Item]:
    """An item for each row. Skipped annotations are left out.

    The id is the one imported with the data, or else Label Studio's own.
    """
    return [
        Item(
            {"id": task.get("id"), **(data if isinstance(data := task.get("data"), dict) else {})},
            _annotations(task.get("annotations") or task.get("completions")),
            _annotations(task.get("predictions")),
        )
        for task in table.records()
    ]


def control_of(mark: Mapping[str, Any]) -> str:
    """The name of the question that a mark answers."""
    return str(mark.get("from_name") or mark.get("type"))


def values_of(mark: Mapping[str, Any]) -> list[Any]:
    """A mark's choices, its rating or number, its typed texts, or the text under its span."""
    value, kind = mark.get("value"), str(mark.get("type"))
    if not isinstance(value, dict):
        return []
    found = value.get("text" if kind in {"textarea", "labels"} else kind)
    values = found if isinstance(found, list) else [] if found is None else [found]
    return ["/".join(map(str, one)) if isinstance(one, list) else one for one in values]


def flatten(table: Table, task: str, roles: Sequence[str], reading: Reading) -> Table:
    """The reference is what people marked. The prediction is what a model did, if one did."""
    items = items_of(table)
    plain = items_table(table, items)
    has_model = any(item.predictions for item in items)
    answers = {}
    for role in roles:
        chosen = reading.column_of(role)
        by_model = role == "prediction" and has_model and task != "ratings"
        if chosen in plain.columns or (role == "prediction" and len(roles) > 1 and not by_model):
            continue
        work = [item.predictions[-1:] if by_model else item.annotations for item in items]
        control = _control(table, work, task, role, chosen)
        values_in = partial(_answers, control=control)
        answers[role] = [agreed(table, row, one, values_in, task) for row, one in enumerate(work)]
    return with_answers(plain, answers, task)


def _annotations(entries: Any) -> list[Annotation]:
    return [
        Annotation(_author(entry), objects_in(entry.get("result")), bool(entry.get("ground_truth")))
        for entry in objects_in(entries)
        if not (entry.get("was_cancelled") or entry.get("skipped"))
    ]


def _author(entry: Mapping[str, Any]) -> str:
    author = entry.get("completed_by", entry.get("model_version", ""))
    return str((author.get("email") or author.get("id")) if isinstance(author, dict) else author)


def _answers(annotation: Annotation, control: str) -> list[Any]:
    marks = (mark for mark in annotation.marks if control_of(mark) == control)
    return [value for mark in marks for value in values_of(mark)]


def _control(
    table: Table, work: Sequence[Sequence[Annotation]], task: str, role: str, chosen: object
) -> str:
    marks = (mark for annotations in work for one in annotations for mark in one.marks)
    kinds = {control_of(mark): mark.get("type") for mark in marks}
    if chosen is not None:
        if str(chosen) not in kinds:
            raise table.error(f"there is no question {chosen!r}", suggest(str(chosen), kinds))
        return str(chosen)
    fitting = [control for control, kind in kinds.items() if kind in _KINDS[task]]
    if not fitting:
        problem = f"the export has no {' or '.join(_KINDS[task])} results"
        raise table.error(problem, "Check the task, and that the items were annotated.")
    if len(fitting) > 1:
        problem = f"more than one question could be meant: {listing(fitting, 20)}"
        raise table.error(problem, f"Choose one with --{role}-column.")
    return fitting[0]
