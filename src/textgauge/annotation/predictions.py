"""A system's answers with no reference beside them, and how sure it was of each."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from textgauge.annotation.classes import read_classes
from textgauge.annotation.items import text_side
from textgauge.core.examples import Examples
from textgauge.core.tasks import ScoredTask
from textgauge.formats import sequences
from textgauge.formats.align import align, missing_note
from textgauge.formats.cells import as_numbers
from textgauge.formats.folders import files_of
from textgauge.formats.inputs import name_of
from textgauge.formats.load import load_side, locate
from textgauge.formats.names import SCORES, fold
from textgauge.formats.request import Reading
from textgauge.formats.side import Side, concatenate
from textgauge.formats.source import rereadable
from textgauge.formats.tables import read_table

_CONFIDENCE = frozenset().union(*SCORES)


def read_predictions(task: ScoredTask, source: Any, meta: Any, reading: Reading) -> Examples:
    """Examples with a ``prediction`` and its ``confidence``, either of which may be null."""
    texts = None if meta is None else text_side(read_table(locate(meta), "meta", reading), reading)
    files = [rereadable(file, reading.encoding) for file in files_of(source)]
    side = concatenate([_side(task, file, texts, reading) for file in files], name_of(source))
    return align(task, side, meta=None if task == "ner" else texts)


def _side(task: ScoredTask, file: Any, texts: Side | None, reading: Reading) -> Side:
    if task == "classification":
        examples = read_classes(read_table(file, "prediction", reading), reading)
    elif task == "ner":
        # Entities are checked against their texts, or found in them, as they are read.
        examples = sequences.load_side(task, file, "prediction", reading, texts)
    else:
        # What a person can judge of a language model is its text.
        kind = "generation" if task == "perplexity" else task
        examples = load_side(kind, file, "prediction", reading)
    confidence = _confidence(examples, file, reading)
    frame = examples.frame.with_columns(confidence=pl.when(confidence.is_finite()).then(confidence))
    unscored = missing_note(examples, examples.prediction.is_null())
    notes = tuple(note for note in examples.notes if note not in unscored)
    return Side(frame, examples.fields, examples.inputs[0], notes)


def _confidence(examples: Examples, file: Any, reading: Reading) -> pl.Series:
    """A column of that name, or what the scores say. A text is as sure as its weakest entity."""
    fields = {fold(c.name): c for c in examples.fields if not c.dtype.is_nested()}
    for spellings in SCORES[1:] if "confidence" in examples else reversed(SCORES):
        for name in filter(spellings.__contains__, fields):
            return as_numbers(fields[name])[0]
    if "confidence" in examples:
        return examples["confidence"]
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
