"""NER and tagging: a list of tags, or of entities, for each example."""

from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats.align import align, missing_note, read_meta
from textgauge.formats.inputs import _settings
from textgauge.formats.request import Reading, Request
from textgauge.formats.sequences import tokens
from textgauge.formats.sequences.labels import reconcile
from textgauge.formats.sequences.marks import Marks
from textgauge.formats.sequences.sides import FORMATS, read_side
from textgauge.formats.sequences.spans import as_spans
from textgauge.formats.side import Side
from textgauge.formats.tables import check_formats
from textgauge.text.lists import lengths_of


def load(request: Request) -> Examples:
    task, reading = request.task, request.reading
    check_formats(reading, FORMATS)
    references: list[Side] = []
    sides: dict[str, Marks] = {}
    for value in request.references:
        side, sides = read_side(task, value, ["reference"], reading)
        references.append(side)
    roles = ["prediction"] if references else ["reference", "prediction"]
    prediction, own = read_side(task, request.prediction, roles, reading)
    sides |= own
    is_by_row = references and not ("id" in references[0] and "id" in prediction)
    if is_by_row and len(prediction) != len(references[0]) and _are_tagged(sides):
        # A lost or added sentence break shows first in a length, which names its place.
        tokens.check_lengths(**sides)
    return _finish(align(task, prediction, references, read_meta(request)), sides, reading)


def load_side(
    task: ScoredTask, source: Any, role: str, reading: Reading, meta: Side | None = None
) -> Examples:
    """A reference or a prediction by itself. `meta` may have the texts that it points into."""
    check_formats(reading, FORMATS)
    side, sides = read_side(task, source, [role], reading)
    return _finish(align(task, side, meta=meta), sides, reading)


def _are_tagged(sides: dict[str, Marks]) -> bool:
    return all(marks.entities is None for marks in sides.values())


def _finish(examples: Examples, sides: dict[str, Marks], reading: Reading) -> Examples:
    """The aligned examples, with each role's marks in place of their row numbers."""
    sides = {role: marks.take(examples[role]) for role, marks in sides.items()}
    if examples.task == "ner":
        sides = _with_empty_sides_as_spans(sides)
    sides = reconcile(examples.task, sides, reading)
    columns, notes = _tag_columns(sides, examples)
    if not _are_tagged(sides):
        texts = examples["text"].to_list() if "text" in examples else [None] * len(examples)
        spans, span_notes = as_spans(sides, texts)
        columns, notes = columns | spans, notes + span_notes
    if "reference" in columns and columns["reference"].null_count():
        columns["reference"] = columns["reference"].fill_null([])
    if "prediction" in columns:
        notes += missing_note(examples, columns["prediction"].is_null())
    return replace(
        examples.with_columns(**columns),
        notes=(*examples.notes, *notes),
        settings=_settings(reading),
    )


def _with_empty_sides_as_spans(sides: dict[str, Marks]) -> dict[str, Marks]:
    """Lists that are all empty are lists of spans, unless the other side has tags."""
    tagged = {role: marks for role, marks in sides.items() if marks.entities is None}
    if any(lengths_of(marks.tags).any() for marks in tagged.values()):
        return sides
    return sides | {role: replace(m, entities=m.tags.to_list()) for role, m in tagged.items()}


def _tag_columns(
    sides: dict[str, Marks], examples: Examples
) -> tuple[dict[str, pl.Series], list[Note]]:
    tagged = {role: marks for role, marks in sides.items() if marks.entities is None}
    for marks in tagged.values():
        tokens.check_tokens(marks)
    notes = []
    if len(tagged) == 2:
        tokens.check_lengths(**tagged)
        notes = tokens.spelling_note(examples, **tagged)
        tagged = tokens.scored_tokens(**tagged)
    columns = {role: marks.tags for role, marks in tagged.items()}
    for marks in tagged.values():
        if "tokens" in marks.frame:
            columns.setdefault("tokens", marks.frame["tokens"])
    return columns, notes
