"""The spans in Label Studio's export, and in Doccano's older one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from textgauge.core.notes import Note
from textgauge.formats.layouts import doccano, label_studio
from textgauge.formats.layouts.annotations import Annotation, annotated, items_table
from textgauge.formats.request import Reading
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import column_of


def read_export(table: Table, roles: Sequence[str], reading: Reading) -> Table | None:
    """The items' data with a column for each role, or None if the table is no such export.

    The reference is what people marked. The prediction is what a model did, if one did.
    """
    if label_studio.claims(table):
        name, items = "label-studio", label_studio.items_of(table)
    elif doccano.claims(table):
        name, items = "doccano", doccano.items_of(table)
    else:
        return None
    plain = replace(items_table(table, items), format=name)
    has_model = any(item.predictions for item in items)
    for role in roles:
        if role == "prediction" and not has_model and len(roles) > 1:
            continue
        by_model = role == "prediction" and has_model
        work = [item.predictions[-1:] if by_model else item.annotations for item in items]
        # Doccano exports a text without entities just as it does one that nobody has opened.
        unmarked: list[Any] | None = [] if name == "doccano" else None
        control = reading.column_of(role) if name == "label-studio" else None
        cells = [spans_of(_chosen(one), control) if one else unmarked for one in work]
        if control is not None and not any(cells):
            raise table.error(f"no span belongs to {control!r}", f"Leave out --{role}-column.")
        frame = plain.frame.with_columns(**{role: column_of(cells)})
        plain = replace(plain, frame=frame, notes=(*plain.notes, *_several_note(work)))
    return annotated(plain) if "reference" in roles else plain


def spans_of(annotation: Annotation, control: object = None) -> list[Any]:
    """An annotation's spans, as `entities_in` reads them. Relations and choices are left out."""
    marks = (m for m in annotation.marks if control in (None, label_studio.control_of(m)))
    values = (mark.get("value", mark) for mark in marks)
    return [v for v in values if isinstance(v, dict) and v.keys() & {"start", "start_offset"}]


def _chosen(annotations: Sequence[Annotation]) -> Annotation:
    return next((one for one in annotations if one.is_final), annotations[0])


def _several_note(work: Sequence[Sequence[Annotation]]) -> list[Note]:
    count = sum(len(one) > 1 and not _chosen(one).is_final for one in work)
    note = Note(
        "{count:item has|items have} several annotators, of whom the first was taken",
        "{count:,} 条数据有多位标注者，已采用第一位的标注",
        count=count,
    )
    return [note] if count else []
