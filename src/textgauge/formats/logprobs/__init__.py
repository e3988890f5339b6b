"""Input for perplexity: saved log-probabilities, logits with their targets, or text to score."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats.align import align, read_meta
from textgauge.formats.logprobs import arrays, logits, responses
from textgauge.formats.logprobs.columns import LOGPROBS, prediction_side, reference_side
from textgauge.formats.logprobs.numbers import Stray, parse_numbers
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Side
from textgauge.formats.source import Source, is_path, open_source
from textgauge.formats.table import Table, first_true
from textgauge.formats.tables import check_formats, detect_format, read_table
from textgauge.formats.tables.json import document_table, read_document


def load(request: Request) -> Examples:
    reading = request.reading
    check_formats(reading, logits.FORMATS)
    given = [request.prediction, *request.references]
    prediction, *references = (_opened(value, reading) for value in given)
    name = prediction.name if isinstance(prediction, Source) else "prediction"
    values, targets = _loaded(prediction), _targets(references[0]) if references else None
    is_archive = isinstance(prediction, Source) and isinstance(values, Mapping)
    if is_archive or _are_logits(values, targets, reading):
        if any(isinstance(part, Source | Table) for part in (values, targets)) or references[1:]:
            remedy = "Give each as an .npy file or an array, or both in an .npz file."
            raise InputError("logits and their targets are two arrays", remedy, file=name)
        side, texts = logits.read_logits(name, values, targets, reading.format), []
    else:
        side = prediction_side(_prediction_table(values, reading), reading)
        texts = [_texts(one, reading) for one in references]
    return _without_blanks(align("perplexity", side, texts, read_meta(request)))


def load_side(task: ScoredTask, source: Any, role: str, reading: Reading) -> Examples:
    """A reference or a prediction by itself."""
    if role == "reference":
        return align(task, _texts(_opened(source, reading), reading))
    return load(Request(task=task, prediction=source, reading=reading))


def _texts(source: Any, reading: Reading) -> Side:
    return reference_side(read_table(source, "reference", reading), reading)


def _opened(value: Any, reading: Reading) -> Any:
    return open_source(value, reading.encoding) if is_path(value) else value


def _loaded(value: Any) -> Any:
    return arrays.read_arrays(value) if arrays.is_array_file(value) else value


def _targets(value: Any) -> Any:
    """They are taken by position, which a pandas Series would look up in its index."""
    return value.to_list() if hasattr(value, "to_list") else _loaded(value)


def _are_logits(values: Any, targets: Any, reading: Reading) -> bool:
    if isinstance(values, Mapping):
        return "logits" in values or any(arrays.depth_of(part) > 2 for part in values.values())
    is_said = reading.format in logits.FORMATS
    return is_said or arrays.depth_of(values) > 2 or arrays.holds_integers(targets)


def _prediction_table(value: Any, reading: Reading) -> Table:
    if isinstance(value, Source) and reading.format is None:
        found = detect_format(value)
        if found == "json":
            return document_table(_listed(read_document(value)), value)
        if found in {"csv", "tsv"} and reading.prediction_column is None:
            first_line = pl.Series([value.head.lstrip().partition("\n")[0]])
            if not isinstance(parse_numbers(first_line), Stray):
                reading = replace(reading, format="lines")
    return read_table(_listed(value), "prediction", reading, names=LOGPROBS)


def _listed(value: Any) -> Any:
    """A server's one response is an example, not a mapping by id."""
    return [value] if isinstance(value, dict) and value.keys() & set(responses.KEYS) else value


def _without_blanks(examples: Examples) -> Examples:
    """An example cannot count as wrong here, so one that lacks its numbers is refused."""
    prediction = examples.prediction
    if prediction.dtype == pl.String:
        blank = _are_blank(prediction)
        missing = prediction.is_null() & any(one.role == "reference" for one in examples.inputs)
    else:
        blank = prediction.list.len().fill_null(0) == 0
        is_expected = ~_are_blank(examples["text"]) if "text" in examples else "id" in examples
        missing = blank & is_expected
    if (row := first_true(missing)) is not None:
        remedy = "Score it too, or remove the example from the files."
        raise examples.error_at(row, "there are no log-probabilities", remedy, role="prediction")
    if not blank.any():
        return examples
    if blank.all():
        name = examples.inputs[0].name
        raise InputError("it holds no examples", "Check that it was written in full.", file=name)
    note = Note(
        "{count:blank row has|blank rows have} nothing to score",
        "{count:,} 个空行没有可评分的内容",
        count=int(blank.sum()),
    )
    return replace(examples.take((~blank).arg_true().to_numpy()), notes=(*examples.notes, note))


def _are_blank(texts: pl.Series) -> pl.Series:
    return texts.fill_null("").str.strip_chars_start() == ""
