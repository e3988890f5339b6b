"""A file as rows that can be stored and read again alike, and the task that it looks like."""

import json
import re
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import count
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats import names
from textgauge.formats.cells import text_of
from textgauge.formats.frozen import Layout
from textgauge.formats.layouts import squad
from textgauge.formats.load import load_side
from textgauge.formats.ranking import columns as ranking
from textgauge.formats.request import Reading
from textgauge.formats.sequences import columns as sequences
from textgauge.formats.source import Source, is_path, open_source, split_lines
from textgauge.formats.table import VALUE, Table
from textgauge.formats.tables import detect_format, read_table
from textgauge.testset.store import Content

_JUDGMENT = re.compile(r"^\S+[ \t]+\S+[ \t]+\S+[ \t]+-?[\d.]+\s*$", re.MULTILINE)
_GRADES_BY_QUERY = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"[^"]*"\s*:\s*\d')
_SENTENCE_BREAK = re.compile(r"\S[ \t]+[!-~]+\r?\n\r?\n")
_LONGEST_LABELS = {False: 12, True: 120}
"""In bytes, by whether the values repeat. Longer ones are texts."""


def as_rows(file: Any, reading: Reading) -> tuple[Content, tuple[Note, ...]]:
    """A table's cells. A text file that tasks would read differently is kept line by line."""
    value = open_source(file, reading.encoding) if is_path(file) else file
    if not isinstance(value, Source):
        table = read_table(value, "reference", reading)
        if table.format != "mapping":
            return _stored(table)
        by_id = {text_of(key): entry for key, entry in value.items()}
        return Content(pl.DataFrame({VALUE: [_json(by_id)]}), Layout("text", ".json")), ()
    found = detect_format(value)
    if found in {"xlsx", "parquet", "npy", "jsonl"}:
        known = ranking.KNOWN | sequences.NAMES
        return _stored(read_table(value, "reference", reading, names=known))
    try:
        if found != "lines" and _is_plain(table := read_table(value, "reference", reading), value):
            return _stored(table)
    except InputError:
        if found == "json":
            raise
    data = value.read()
    lines = split_lines(data if b"\n" in data else data.replace(b"\r", b"\n"))
    return Content(lines.to_frame(VALUE), Layout("text", value.suffix)), value.notes


def read_as(task: ScoredTask, value: Any, reading: Reading) -> Examples:
    """The cases in `value`. Their ratings, too, stand under ``reference``."""
    if task != "ratings":
        return load_side(task, value, "reference", reading)
    reading = replace(reading, prediction_column=reading.reference_column)
    rated = load_side(task, value, "prediction", reading)
    return replace(rated, frame=rated.frame.rename({"prediction": "reference"}))


def guess_task(value: Table | Source, reading: Reading) -> ScoredTask:
    """The first likely task that can read `value`, and finds in it what such cases hold."""
    errors = {}
    for task in _likely_tasks(value):
        try:
            if _fits(read_as(task, value, reading)):
                return task
        except InputError as error:
            errors[task] = error
    raise errors.get("classification") or errors["generation"]


def has_sentence_breaks(source: Source) -> bool:
    """Whether an empty line follows a line of two or more columns, as in CoNLL."""
    return bool(_SENTENCE_BREAK.search(source.head))


def _is_plain(table: Table, source: Source) -> bool:
    if table.format == "json":
        return table.headed and (source.head.lstrip().startswith("[") or squad.claims(table))
    folded = set(map(names.fold, table.columns))
    return table.headed and bool(folded & names.USUAL) and not folded & sequences.TOKENS


def _stored(table: Table) -> tuple[Content, tuple[Note, ...]]:
    irregular = list(filter(table.is_irregular, table.columns))
    rows = table.frame.with_columns(
        pl.Series(column, list(map(_json, table.values(column)))) for column in irregular
    )
    layout = Layout(table.format, headed=table.headed, json_columns=irregular)
    if table.lines is not None and len(table):
        layout = replace(layout, first_line=table.lines[0])
        # An empty line may end a sentence.
        if table.lines[-1] - table.lines[0] >= len(table):
            name = next(n for k in count(1) if (n := "_" * k + "line") not in rows)
            rows = rows.with_columns(table.lines.alias(name))
            layout = replace(layout, line_column=name)
    return Content(rows, layout), table.notes


def _json(value: Any) -> str:
    def plain(other: Any) -> Any:
        if isinstance(other, Set):
            return sorted(other, key=str)
        return other.tolist() if hasattr(other, "tolist") else str(other)

    return json.dumps(value, ensure_ascii=False, default=plain)


def _likely_tasks(value: Table | Source) -> Iterator[ScoredTask]:
    if isinstance(value, Source):
        head = value.head
        columns = set(map(names.fold, re.split(r"[\t,;|]", head.partition("\n")[0])))
        is_qrels = len(_JUDGMENT.findall(head)) > 0.8 * head.count("\n")
        is_ranking = is_qrels or bool(_GRADES_BY_QUERY.match(head))
        is_tagged = has_sentence_breaks(value)
    else:
        columns = set(map(names.fold, value.columns))
        is_ranking, is_tagged = False, False

    def has(*usual: frozenset[str]) -> bool:
        return any(columns & group for group in usual)

    is_long = has(*ranking.QUERY[:2]) and has(*ranking.DOCUMENT)
    if is_ranking or is_long or has(*ranking.LISTS["reference"][:3]):
        yield "ranking"
    yield "ner"
    if is_tagged or has(sequences.TOKENS):
        yield "tagging"
    if has(names.names("answer answers paragraphs qas 答案")):
        yield "qa"
    yield from ("classification", "generation")
    if has(*names.RATING):
        yield "ratings"
    if isinstance(value, Source):
        # Blank lines: questions with no answer, or a second reference with gaps.
        yield "qa"


def _fits(cases: Examples) -> bool:
    if cases.task not in {"ner", "classification"}:
        return True
    values = cases.reference
    if values.dtype == pl.List:
        values = values.explode(empty_as_null=False)
    if cases.task == "ner":
        return len(values) > 0 and (
            values.dtype == pl.Struct or values.str.contains("^[BIS]-").any()
        )
    column = names.fold(cases.inputs[0].columns.get("reference", ""))
    is_named = any(column in group for group in names.EITHER_LABEL)
    repeats = 2 * values.n_unique() <= len(values)
    return is_named or not (values.str.len_bytes() > _LONGEST_LABELS[repeats]).any()
