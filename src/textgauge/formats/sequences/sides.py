"""One input, in whichever layout, as a side to align and the marks of each of its roles."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.notes import Note
from textgauge.formats.cells import as_text
from textgauge.formats.layouts import calls
from textgauge.formats.reasoning import without_reasoning
from textgauge.formats.request import Reading
from textgauge.formats.sequences import answers, conll, pipelines, rows, tags
from textgauge.formats.sequences.columns import NAMES, count_names, marks_columns, tokens_column
from textgauge.formats.sequences.entities import Entity, LayoutError, entities_in
from textgauge.formats.sequences.exports import read_export
from textgauge.formats.sequences.marks import Marks
from textgauge.formats.side import Side, side_of, text_column
from textgauge.formats.source import Source, is_path, open_source
from textgauge.formats.table import Table
from textgauge.formats.tables import detect_format, read_table
from textgauge.formats.tables.memory import column_of

FORMATS = ("conll", "conllu", "label-studio", "doccano", "openai-batch")

_LAYOUT = 'Write each entity as [start, end, label], or as {"text": ..., "type": ...}.'


def read_side(
    task: str, value: Any, roles: Sequence[str], reading: Reading
) -> tuple[Side, dict[str, Marks]]:
    """In the side, each role's column numbers the rows of its marks, to follow them in a join."""
    table = _table(value, roles, reading)
    if not len(table):
        raise table.error("it holds no examples", "Check that it was written in full.")
    table, reading = _plain(table, task, roles, reading)
    columns = marks_columns(table, task, roles, reading)
    words = tokens_column(table, columns)
    by_token = reading.format_of(roles[-1]) != "lines" and rows.has_token_rows(
        table, task, columns, reading
    )
    if by_token:
        words = words or text_column(table, reading)
        table = rows.gather_tokens(table, {*columns.values(), *filter(None, [words])}, reading)
    numbers = dict.fromkeys(roles, pl.int_range(len(table), eager=True))
    origins = {"tokens": words, **{role: columns[role] for role in roles}}
    side = side_of(table, roles[-1], reading, numbers, origins)
    own = {name: side[name] for name in ("text", "line") if name in side}
    if words and (tokens := tags.lists_of(table, words)) is not None:
        own["tokens"] = tokens
    marks = {}
    for role in roles:
        blank = Marks(role, table.name, pl.DataFrame(own), line_per_token=by_token)
        marks[role], notes = _filled(blank, table, columns[role], task, reading)
        side = replace(side, notes=(*side.notes, *notes))
    return side, marks


def _table(value: Any, roles: Sequence[str], reading: Reading) -> Table:
    if not is_path(value):
        return read_table(tags.quick_column(value), roles[-1], reading)
    source, given = open_source(value, reading.encoding), reading.format_of(roles[-1])
    if given in ("conll", "conllu") or (given is None and _is_conll(source, roles)):
        return conll.read_conll(source)
    return read_table(source, roles[-1], reading, names=NAMES)


def _is_conll(source: Source, roles: Sequence[str]) -> bool:
    if source.suffix == ".csv" or detect_format(source) not in {"lines", "tsv", "csv"}:
        return False
    if "\r" in source.head.strip() and "\n" not in source.head.strip():
        raise source.error("its lines end in CR alone", "Save it with LF or CRLF line ends.")
    if (verdict := conll.claims(source, both_sides=len(roles) > 1)) is None:
        option = "--format" if roles[-1] == "prediction" else "--reference-format"
        raise source.error(
            "a line could hold a word and its tag, or the tags of a whole sentence",
            f"Say which, with {option} conll or {option} lines.",
        )
    return verdict


def _plain(
    table: Table, task: str, roles: Sequence[str], reading: Reading
) -> tuple[Table, Reading]:
    """A tool's layout as a table with a row per example, and the options that are left for it."""
    if task == "ner" and not table.headed:
        table = rows.as_records(table)
    if task != "ner" or not table.headed:
        return table, reading
    if calls.claims(table):
        return calls.answers_table(table), reading
    if (export := read_export(table, roles, reading)) is not None:
        chosen = {f"{role}_column": role for role in roles if role in export.columns}
        return export, replace(reading, **chosen)  # type: ignore[arg-type]
    if len(roles) > 1 or reading.column_of(roles[0]) is not None:
        return table, reading
    if rows.has_entity_rows(table):
        return rows.gather_entities(table, reading), reading
    return _in_one_column(table), reading


def _in_one_column(table: Table) -> Table:
    """Records that keep their entities under several keys.

    PaddleNLP's UIE has a key for each label, and Doccano's name for them depends on the project.
    """
    nested = [column for column in table.columns if table.is_nested(column)]
    usual = [column for column in nested if count_names([column])]
    if nested and not usual:
        cells: list[Any] = replace(table, frame=table.frame.select(nested)).records()
    elif len(usual) > 1 and np.sum([table[c].is_not_null() for c in usual], axis=0).max() == 1:
        rows = zip(*map(table.values, usual), strict=True)
        cells = [next((cell for cell in row if cell is not None), None) for row in rows]
    else:
        return table
    frame = table.frame.drop(usual or nested).to_dict() | {"entities": column_of(cells)}
    return replace(table, frame=pl.DataFrame(frame), encoded=table.encoded - {"entities"})


def _filled(
    marks: Marks, table: Table, column: str, task: str, reading: Reading
) -> tuple[Marks, Sequence[Note]]:
    lists = tags.lists_of(table, column)
    is_text = not table.is_nested(column)
    parts = tags.split_pairs(table, column, task) if lists is None else None
    if lists is not None and (task == "tagging" or not is_text or tags.look_like_tags(lists)):
        parts = (is_text and tags.split_words(lists)) or {"tags": lists}
    if parts:
        return replace(marks, frame=pl.DataFrame(marks.frame.to_dict() | parts)), ()
    if task == "tagging":
        problem = f"the {marks.role} is not a list of tags for each sentence"
        raise table.error(problem, "To score spans, use the task ner.")
    notes: tuple[Note, ...] = ()
    cells = table.values(column)
    if is_text and not reading.keep_reasoning:
        bare, notes = without_reasoning(as_text(table[column]))
        cells = bare.to_list()
    generated = marks.role == "prediction" and any(isinstance(cell, str) for cell in cells)
    by_pipeline = any(map(pipelines.claims, cells[:1000]))
    marks = replace(marks, generated=generated, by_pipeline=by_pipeline)
    entities, unreadable = _entities(marks, cells, reading.labels)
    return replace(marks, entities=entities), (*notes, *unreadable)


def _entities(
    marks: Marks, cells: Sequence[Any], labels: Sequence[str] | None
) -> tuple[list[list[Entity] | None], list[Note]]:
    entities: list[list[Entity] | None] = []
    faults = []
    for row, cell in enumerate(cells):
        try:
            entities.append(_read_cell(cell, labels))
        except LayoutError as error:
            if not (marks.generated and isinstance(cell, str)):
                raise marks.error(str(error), _LAYOUT, row) from None
            entities.append([])
            faults.append(marks.error(str(error), "", row))
    if not faults:
        return entities, []
    note = Note(
        "{count:answer cannot be read and counts|answers cannot be read and count} as wrong "
        "(first: {first})",
        "{count:,} 条回答无法解析，按错误计（首条：{first}）",
        count=len(faults),
        first=str(faults[0]),
    )
    return entities, [note]


def _read_cell(cell: Any, labels: Sequence[str] | None) -> list[Entity] | None:
    if isinstance(cell, str):
        cell = answers.value_in(cell) if cell.strip() else None
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    return pipelines.entities_of(cell, labels) if pipelines.claims(cell) else entities_in(cell)
