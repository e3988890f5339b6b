"""What the exports of annotation tools have in common: items, each marked by several people."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from textgauge.core.notes import Note
from textgauge.formats.cells import as_numbers, text_of
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import column_of, frame_of


@dataclass(frozen=True)
class Annotation:
    """One person's, or one model's, work on one item."""

    author: str
    marks: Sequence[Mapping[str, Any]]
    """As the tool wrote them: Label Studio's ``result``, or Doccano's entries by this user."""
    is_final: bool = False
    """Chosen as the ground truth in the tool."""


@dataclass(frozen=True)
class Item:
    data: Mapping[str, Any]
    """The id, the text and the other fields."""
    annotations: Sequence[Annotation]
    predictions: Sequence[Annotation] = ()


def items_table(table: Table, items: Sequence[Item]) -> Table:
    """The export as a plain table of its items' data, row for row."""
    frame = frame_of([item.data for item in items], table.name)
    return replace(table, frame=frame, headed=True, encoded=frozenset())


def agreed(
    table: Table,
    row: int,
    annotations: Sequence[Annotation],
    values_in: Callable[[Annotation], list[Any]],
    task: str,
) -> Any:
    """The values that stand for an item. Several people's texts add up, and their ratings
    average; their labels must agree."""
    finals = [annotation for annotation in annotations if annotation.is_final]
    given = [(one.author, values_in(one)) for one in finals or annotations]
    pooled = [value for _, values in given for value in values]
    if not given:
        return None
    if task == "ratings":
        return _mean(pooled) if len(pooled) > 1 else next(iter(pooled), None)
    if task != "classification":
        return pooled or None
    if len({frozenset(map(text_of, values)) for _, values in given}) > 1:
        said = "; ".join(f"{author} chose {values}" for author, values in given)
        remedy = "Settle it in the tool, or measure the annotators with: textgauge agree."
        raise table.error(f"the annotators disagree: {said}", remedy, row=row)
    return given[0][1]


def _mean(ratings: list[Any]) -> Any:
    """The mean, or else the first that is no number, for the reader to refuse."""
    if all(isinstance(rating, int | float) for rating in ratings):
        return fmean(ratings)
    numbers, bad = as_numbers(column_of(ratings))
    return ratings[bad.arg_true()[0]] if bad.any() else numbers.mean()


def with_answers(table: Table, answers: Mapping[str, list[Any]], task: str) -> Table:
    """The table with a column for each role."""
    columns = {}
    for role, cells in answers.items():
        if task != "ratings" and all(cell is None or len(cell) == 1 for cell in cells):
            cells = [cell and cell[0] for cell in cells]
        columns[role] = column_of(cells)
    table = replace(table, frame=table.frame.with_columns(**columns))
    return annotated(table) if "reference" in answers else table


def annotated(table: Table) -> Table:
    """An item that nobody has annotated is no example."""
    done = table["reference"].is_not_null()
    if done.all():
        return table
    note = Note(
        "{count:item of the export has|items of the export have} no annotation, so no reference",
        "导出文件中 {count:,} 条数据尚未标注，没有参考答案",
        count=len(done) - int(done.sum()),
    )
    return replace(table.take(done.arg_true()), notes=(*table.notes, note))


def objects_in(cell: Any) -> list[dict[str, Any]]:
    """The objects of a JSON list, or none if the cell is anything else."""
    return [entry for entry in cell if isinstance(entry, dict)] if isinstance(cell, list) else []
