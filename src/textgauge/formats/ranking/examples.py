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
from textgauge.formats.align import align, check_filled, read_meta
from textgauge.formats.cells import as_keys
from textgauge.formats.ranking.judgments import distinct_judgments, judgment_lists
from textgauge.formats.ranking.listing import Entries, Listing
from textgauge.formats.ranking.order import rank_run, renumbered
from textgauge.formats.ranking.read import FORMATS, read_listing
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Side
from textgauge.formats.source import is_path, open_source
from textgauge.formats.tables import check_formats


def load(request: Request) -> Examples:
    """The judged queries, each with the run's ranking."""
    check_formats(request.reading, FORMATS)
    run, judgments = _read_both(request)
    judged = distinct_judgments(judgments)
    reference = _with_column(judgments.queries, "reference", judgment_lists(judgments, judged))
    # The join needs only each query's number in the run.
    prediction = _with_column(run.queries, "number", pl.int_range(len(run.queries), eager=True))
    reference, prediction = _keyed_like(reference, prediction), _keyed_like(prediction, reference)
    check_filled(reference)
    check_filled(prediction)
    strays = _stray_queries(reference, prediction)
    if len(strays):
        prediction = prediction.take((~prediction["id"].is_in(strays.implode())).arg_true())
    examples = align("ranking", prediction, [reference], read_meta(request))
    numbers = examples["number"]
    rankings = rank_run(run, renumbered(judged, numbers.fill_null(-1).to_numpy()))
    frame = examples.frame.drop("number").with_columns(prediction=rankings.gather(numbers))
    examples = replace(examples, frame=frame)
    notes = examples.notes
    if examples.reference.null_count():
        unjudged = examples.reference.is_null()
        if unjudged.all():
            raise reference.error("no query has judgments", "Check the --reference-column.")
        strays = pl.concat([strays, _names(examples, unjudged)])
        examples = examples.take(np.flatnonzero(~unjudged.to_numpy()))
    notes += tuple(_notes(examples, strays, judged))
    return replace(examples, notes=tuple(dict.fromkeys(notes)))


def load_side(task: Task, source: Any, role: str, reading: Reading) -> Side:
    """A run, in full, or judgments, with nothing to join them to."""
    check_formats(reading, FORMATS)
    found = read_listing(source, role, reading)
    is_run = role == "prediction"
    lists = rank_run(found) if is_run else judgment_lists(found, distinct_judgments(found))
    return _with_column(found.queries, role, lists)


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


def _with_column(queries: Side, name: str, column: pl.Series) -> Side:
    frame = queries.frame.to_dict() | {name: column}
    frame.pop("place", None)
    return replace(queries, frame=pl.DataFrame(frame))


def _keyed_like(side: Side, other: Side) -> Side:
    """A column called ``query`` is the id, where it holds the other side's ids."""
    if "id" in side or "text" not in side or "id" not in other:
        return side
    ids = as_keys(side["text"])
    if ids.null_count() or not ids.is_in(other["id"].implode()).any():
        return side
    return replace(side, frame=side.frame.drop("text").with_columns(id=ids))


def _stray_queries(reference: Side, prediction: Side) -> pl.Series:
    """The run's queries that have no judgments."""
    if "id" not in reference or "id" not in prediction or reference["id"].equals(prediction["id"]):
        return pl.Series(dtype=pl.String)
    ours, theirs = prediction["id"], reference["id"]
    strays = ours.filter(~ours.is_in(theirs.implode()))
    if len(strays) == len(ours):
        raise prediction.error(
            f"it has no query in common with {reference.input.name}: its queries are "
            f"{_some(ours)}, against {_some(theirs)}",
            "Queries are compared as text. Check that the judgments are those of this run.",
        )
    return strays


def _notes(examples: Examples, strays: pl.Series, judged: Entries) -> Iterator[Note]:
    if count := examples.prediction.null_count():
        yield Note(
            "{count:judged query is missing from the run and scores|judged queries are missing "
            "from the run and score} 0: {names}",
            "{count:,} 个已标注的查询不在检索结果中，按 0 分计：{names}",
            count=count,
            names=_some(_names(examples, examples.prediction.is_null())),
        )
    if len(strays):
        yield Note(
            "{count:query of the run has no judgments and is|queries of the run have no judgments "
            "and are} ignored: {names}",
            "{count:,} 个查询没有相关性标注，已忽略：{names}",
            count=len(strays),
            names=_some(strays),
        )
    retrieved = examples.prediction.explode(empty_as_null=False, keep_nulls=False)
    documents = retrieved.struct.field("document")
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


def _names(examples: Examples, chosen: pl.Series) -> pl.Series:
    if "id" in examples:
        return examples["id"].filter(chosen)
    return pl.Series([examples.name_of(row) for row in chosen.arg_true()], dtype=pl.String)


def _some(names: pl.Series) -> str:
    return listing(repr(name[:60]) for name in names[:6])
