"""Ratings in the exports of Label Studio, and of Doccano where it names each mark's user."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from textgauge.core.arrays import factorize
from textgauge.core.errors import MOST_CHOICES_SHOWN, listing, suggest
from textgauge.formats.layouts import doccano, label_studio
from textgauge.formats.layouts.annotations import Annotation, Item, items_table
from textgauge.formats.raters import columns
from textgauge.formats.raters.labels import as_set
from textgauge.formats.raters.marks import Marks, RaterReading
from textgauge.formats.raters.spans import spans_in
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import column_of

_RATED = ("choices", "rating", "number", "taxonomy", "labels")


def read(table: Table, reading: RaterReading) -> Marks | None:
    """The export's ratings, or None if the table is no such export."""
    if label_studio.claims(table):
        table, items = replace(table, format="label-studio"), label_studio.items_of(table)
        question = _question(table, items, reading.label_column)
    elif doccano.claims(table):
        table, items, question = replace(table, format="doccano"), doccano.items_of(table), ""
    else:
        return None
    from textgauge.formats.sequences.exports import spans_of

    row = [row for row, item in enumerate(items) for _ in item.annotations]
    work = [_answering(one, question) for item in items for one in item.annotations]
    plain = items_table(table, items)
    origins = {"rater": "completed_by" if question else "user", "label": question}
    rows = columns.rows_of(plain, columns.item_columns(plain, reading), origins)
    if any(spans := list(map(spans_of, work))):
        marked = plain.take(row)
        frame = marked.frame.with_columns(entities=column_of(spans))
        label = spans_in(replace(marked, frame=frame), "entities")
    else:
        label = pl.Series([_label(one, question) for one in work], dtype=pl.String)
    raters, (rater,) = factorize(pl.Series([one.author for one in work], dtype=pl.String))
    return Marks(rows, raters.to_list(), np.array(row, np.int64), rater, label)


def _question(table: Table, items: Sequence[Item], chosen: str | None) -> str:
    marks = (mark for item in items for one in item.annotations for mark in one.marks)
    questions = list({label_studio.control_of(m): None for m in marks if m.get("type") in _RATED})
    if chosen is not None and chosen not in questions:
        raise table.error(f"there is no question {chosen!r}", suggest(chosen, questions))
    if not questions:
        remedy = "Check that the items were annotated."
        raise table.error("the export holds no choices, ratings or spans", remedy)
    if chosen is None and len(questions) > 1:
        problem = f"more than one question could be meant: {listing(questions, MOST_CHOICES_SHOWN)}"
        raise table.error(problem, "Choose one with --label-column.")
    return chosen or questions[0]


def _answering(annotation: Annotation, question: str) -> Annotation:
    marks = [m for m in annotation.marks if not question or label_studio.control_of(m) == question]
    return replace(annotation, marks=marks)


def _label(annotation: Annotation, question: str) -> str | None:
    if question:
        return as_set([value for m in annotation.marks for value in label_studio.values_of(m)])
    return as_set([mark.get("label") for mark in annotation.marks])
