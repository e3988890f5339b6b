"""A system's answers with no reference beside them, and how sure it was of each."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from textgauge.annotation.classes import read_classes
from textgauge.core.examples import Examples
from textgauge.core.tasks import ScoredTask
from textgauge.formats.align import align, missing_note, read_meta
from textgauge.formats.cells import as_numbers
from textgauge.formats.folders import files_of
from textgauge.formats.inputs import name_of
from textgauge.formats.load import load_side, locate
from textgauge.formats.names import SCORES, fold
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Side, concatenate
from textgauge.formats.source import rereadable
from textgauge.formats.tables import read_table

_CONFIDENCE = frozenset().union(*SCORES)


def read_predictions(task: ScoredTask, source: Any, meta: Any, reading: Reading) -> Examples:
    """Examples with a ``prediction`` and its ``confidence``, either of which may be null."""
    files = [rereadable(file, reading.encoding) for file in files_of(source)]
    side = concatenate([_side(task, file, reading) for file in files], name_of(source))
    request = Request(task=task, prediction=source, meta=locate(meta), reading=reading)
    return align(task, side, meta=read_meta(request))


def _side(task: ScoredTask, file: Any, reading: Reading) -> Side:
    if task == "classification":
        examples = read_classes(read_table(file, "prediction", reading), reading)
    else:
        # What a person can judge of a language model is its text.
        kind = "generation" if task == "perplexity" else task
        examples = load_side(kind, file, "prediction", reading)
        examples = examples.with_columns(confidence=_confidence(examples, file, reading))
    unscored = missing_note(examples, examples.prediction.is_null())
    notes = tuple(note for note in examples.notes if note not in unscored)
    return Side(examples.frame, examples.fields, examples.inputs[0], notes)


def _confidence(examples: Examples, file: Any, reading: Reading) -> pl.Series:
    """A column of its own or, for entities, the score of the least likely one."""
    for field in examples.fields:
        if fold(field.name) in _CONFIDENCE and not field.dtype.is_nested():
            return as_numbers(field)[0]
    unknown = pl.Series(dtype=pl.Float64).clear(len(examples))
    if examples.task != "ner" or examples.inputs[0].format.startswith("conll"):
        return unknown
    table = read_table(file, "prediction", reading)
    columns = [table.values(name) for name in table.columns if table.is_nested(name)]
    if len(table) != len(examples) or not columns:
        return unknown
    lowest = (min(_scores_in(row), default=None) for row in zip(*columns, strict=True))
    return pl.Series(lowest, dtype=pl.Float64)


def _scores_in(value: Any) -> Iterator[float]:
    if isinstance(value, dict):
        for key, entry in value.items():
            if isinstance(entry, float | int) and fold(str(key)) in _CONFIDENCE:
                yield float(entry)
        value = list(value.values())
    if isinstance(value, list | tuple):
        for entry in value:
            yield from _scores_in(entry)
