"""Joins a run to its judgments."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import Task
from textgauge.formats.align import align, meta_side
from textgauge.formats.cells import as_keys
from textgauge.formats.ranking import columns
from textgauge.formats.ranking.judgments import distinct_judgments, judgment_lists
from textgauge.formats.ranking.listing import SWAPPED, Entries, Listing
from textgauge.formats.ranking.order import rank_run
from textgauge.formats.ranking.read import FORMATS, read_listing
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Side
from textgauge.formats.source import is_path, open_source
from textgauge.formats.tables import check_formats, read_table
from textgauge.text.lists import flatten

_SAMPLE = 2000


def load(request: Request) -> Examples:
    """The judged queries, each with the run's ranking."""
    check_formats(request.reading, FORMATS)
    run, judgments = _read_both(request)
    judged = distinct_judgments(judgments)
    _check_roles(run, judged)
    reference = _with_column(judgments.queries, "reference", judgment_lists(judgments, judged))
    # The join needs only each query's number in the run.
    prediction = _with_column(run.queries, "number", pl.int_range(run.size, eager=True))
    reference, prediction = _keyed_like(reference, prediction), _keyed_like(prediction, reference)
    meta = None if request.meta is None else _read_meta(request, reference)
    examples = align("ranking", prediction, [reference], meta, is_part=request.shard is not None)
    numbers = examples["number"]
    in_run = replace(judged, query=numbers.fill_null(-1).to_numpy()[judged.query])
    rankings = rank_run(run, in_run.in_query_order())
    frame = examples.frame.drop("number").with_columns(prediction=rankings.gather(numbers))
    examples = _without_unjudged(replace(examples, frame=frame))
    # A file that holds both sides gives its notes twice.
    return replace(
        examples, notes=tuple(dict.fromkeys((*examples.notes, *_notes(examples, judged))))
    )


def load_side(task: Task, source: Any, role: str, reading: Reading) -> Examples:
    """A run, in full, or judgments, with nothing to join them to."""
    check_formats(reading, FORMATS)
    found = read_listing(source, role, reading)
    is_run = role == "prediction"
    lists = rank_run(found) if is_run else judgment_lists(found, distinct_judgments(found))
    return align(task, _with_column(found.queries, role, lists))


def _read_both(request: Request) -> tuple[Listing, Listing]:
    reading, prediction, references = request.reading, request.prediction, request.references
    if len(references) > 1:
        problem = f"ranking takes one set of judgments, not {len(references)}"
        raise InputError(problem, "Give -r once.")
    if references:
        judgments = read_listing(references[0], "reference", reading)
        return read_listing(prediction, "prediction", reading), judgments
    if is_path(prediction):
        prediction = open_source(prediction, reading.encoding)
    run = read_listing(prediction, "prediction", reading, both=True)
    if not {"prediction", "document", "id"} & set(run.queries.input.columns):
        remedy = "Name them with -r (in Python, as reference)."
        raise run.queries.error("it holds a run but no judgments", remedy)
    reading = replace(reading, reference_format=reading.format)
    return run, read_listing(prediction, "reference", reading, both=True)


def _check_roles(run: Listing, judged: Entries) -> None:
    """In JSON, a run and judgments look alike but for their numbers."""
    grades, scores = judged.value[:_SAMPLE], run.batches[0].value[:_SAMPLE]
    are_scores = len(np.unique(grades[grades % 1 > 0])) > 20
    if are_scores and run.meaning == "score" and np.isin(scores, range(-2, 6)).all():
        raise run.queries.error("its scores look like grades, and the grades like scores", SWAPPED)


def _read_meta(request: Request, reference: Side) -> Side:
    """Its id is the column named for the query that holds the judged queries' ids."""
    reading = request.reading
    table = read_table(request.meta, "meta", reading, names=columns.KNOWN)
    if "id" in reference and table.named(reading.id_column or "id") is None:
        named = (c for c in table.columns if columns.is_among(c, columns.QUERY))
        holding = (c for c in named if as_keys(table[c]).is_in(reference["id"].implode()).any())
        key = next(holding, None) or table.find(columns.QUERY_ID, option="--id-column")
        reading = replace(reading, id_column=key)
    return meta_side(table, reading)


def _with_column(queries: Side, name: str, column: pl.Series) -> Side:
    if not len(column):
        raise queries.error("it holds no queries", "Check that it was written in full.")
    return replace(queries, frame=pl.DataFrame(queries.frame.to_dict() | {name: column}))


def _keyed_like(side: Side, other: Side) -> Side:
    """A column called ``query`` is the id, where it holds the other side's ids."""
    if "id" in side or "text" not in side or "id" not in other:
        return side
    ids = as_keys(side["text"])
    if ids.null_count() or not ids.is_in(other["id"].implode()).any():
        return side
    return replace(side, frame=side.frame.drop("text").with_columns(id=ids))


def _without_unjudged(examples: Examples) -> Examples:
    """A query of a log whose judgments are null is one that the reference lacks."""
    if not examples.reference.null_count():
        return examples
    unjudged = examples.reference.is_null()
    if unjudged.all():
        raise examples.error_at(0, "no query has judgments", "Check the --reference-column.")
    note = Note(
        "{count:query has no judgments and is|queries have no judgments and are} ignored: {names}",
        "{count:,} 个查询没有相关性标注，已忽略：{names}",
        count=examples.reference.null_count(),
        names=_names(examples, unjudged),
    )
    judged = examples.take(np.flatnonzero(~unjudged.to_numpy()))
    return replace(judged, notes=(*examples.notes, note))


def _notes(examples: Examples, judged: Entries) -> Iterator[Note]:
    if count := examples.prediction.null_count():
        yield Note(
            "{count:judged query is missing from the run and scores|judged queries are missing "
            "from the run and score} 0: {names}",
            "{count:,} 个已标注的查询不在检索结果中，按 0 分计：{names}",
            count=count,
            names=_names(examples, examples.prediction.is_null()),
        )
    documents = flatten(examples.prediction)[0].struct.field("document")
    if len(documents) and len(judged) and not _share_any(documents, judged.document):
        yield Note(
            "no retrieved document is in the judgments; check that both use the same ids "
            "(retrieved: {retrieved}; judged: {judged})",
            "检索到的文档都不在标注中；请检查两边的编号是否一致（检索到：{retrieved}；已标注：{judged}）",
            retrieved=_some(documents),
            judged=_some(judged.document),
        )


def _share_any(ours: pl.Series, theirs: pl.Series) -> bool:
    # The first queries nearly always settle it.
    return any(ours[:most].is_in(theirs[:most].implode()).any() for most in (5000, None))


def _names(examples: Examples, chosen: pl.Series) -> str:
    return listing(map(examples.name_of, chosen.arg_true()[:6]))


def _some(names: pl.Series) -> str:
    return listing(repr(name[:60]) for name in names[:6])
