"""A request's inputs, each as a run of sides: one for each shard, or for each part of a file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.spelling import spell_value
from textgauge.formats.align import align, check_filled, meta_side
from textgauge.formats.cells import as_numbers, as_text
from textgauge.formats.folders import files_of
from textgauge.formats.labels import LabelReader
from textgauge.formats.layouts import LAYOUTS, flatten
from textgauge.formats.names import EITHER_LABEL, EITHER_TEXT, USUAL, fold
from textgauge.formats.ratings import RatingReader
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Reader, Side, concatenate
from textgauge.formats.tables import check_formats, read_tables
from textgauge.formats.texts import TextReader

_SETTINGS = (
    "ignore_case",
    "keep_reasoning",
    "threshold",
    "positive_label",
    "labels",
    "label_separator",
)


class Inputs:
    """Reads for the tasks whose files are plain tables, whole or in parts of `size` bytes."""

    def __init__(self, request: Request, size: int | None = None) -> None:
        check_formats(request.reading, LAYOUTS)
        self.request, self.size = request, size
        self.reader = _reader_for(request)
        is_alone = request.references or request.task == "ratings"
        self.values: list[tuple[Any, Sequence[str]]] = [
            *((reference, ["reference"]) for reference in request.references),
            (request.prediction, ["prediction"] if is_alone else ["reference", "prediction"]),
            *([] if request.meta is None else [(request.meta, ["meta"])]),
        ]
        """Each input with its roles, in the order in which they are to be read."""

    def sides(self, value: Any, roles: Sequence[str]) -> Iterator[Side]:
        """At least one side, and none that is empty."""
        task, reading, role = self.request.task, self.request.reading, roles[-1]
        is_empty = True
        for file in files_of(value):
            for table in read_tables(
                file, role, reading, fields=self.request.fields, size=self.size
            ):
                if len(table) and role != "meta":
                    table, options = flatten(table, task, roles, reading)
                if len(table):
                    is_empty = False
                    yield (
                        meta_side(table, reading)
                        if role == "meta"
                        else self.reader.read_side(table, roles, options)
                    )
        if is_empty:
            check_filled(table)

    def whole(self, value: Any, roles: Sequence[str]) -> Side:
        sides = list(self.sides(value, roles))
        if len(sides) > 1 and "reference" in roles and self.reader.needs_whole_reference:
            sides = list(self.sides(value, roles))
        return concatenate(sides, name_of(value))

    def examples(self, sides: Sequence[Side], *, is_part: bool = False) -> Examples:
        """A side of each input, in the order of `values`, joined and checked."""
        count = len(self.request.references)
        references, (prediction, *meta) = sides[:count], sides[count:]
        aligned = align(self.request.task, prediction, references, *meta, is_part=is_part)
        examples = self.reader.finish(aligned)
        if references and self.request.reading.prediction_column is None:
            _check_not_a_copy(examples, prediction, references[0])
        return replace(examples, settings=_settings(self.request.reading))


def name_of(value: Any) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else ""


def _reader_for(request: Request) -> Reader:
    if request.task == "classification":
        return LabelReader(request)
    if request.task == "ratings" and request.references:
        remedy = "Leave out -r. To set two files of ratings side by side, use compare or agree."
        raise InputError("ratings are scored without a reference", remedy)
    return RatingReader() if request.task == "ratings" else TextReader()


def _check_not_a_copy(examples: Examples, prediction: Side, reference: Side) -> None:
    """A script that adds its answers to the test set leaves the reference there, as ``label``."""
    column = prediction.input.columns.get("prediction", "")
    if not any(fold(column) in group for group in (*EITHER_LABEL, *EITHER_TEXT)):
        return
    answers, truth = examples.prediction, examples.reference
    rivals = [
        field.name
        for field in prediction.fields
        if field.name not in reference.fields and fold(field.name) not in USUAL
        if _could_answer(field.head(100), examples)
    ]
    if rivals and answers.equals(truth if truth.dtype == answers.dtype else truth.list.first()):
        raise prediction.error(
            f"{column} only repeats the reference, so more than one column could be meant: "
            f"{listing([column, *rivals])}",
            "Choose one with --prediction-column.",
        )


def _could_answer(cells: pl.Series, examples: Examples) -> bool:
    if examples.task != "classification":
        return as_numbers(cells)[1].any()
    return as_text(cells).is_in(as_text(examples.reference.head(1000)).implode()).any()


def _settings(reading: Reading) -> Mapping[str, str]:
    """The options that were given and can change a score."""
    values = {name: getattr(reading, name) for name in _SETTINGS}
    return {
        name: spell_value(tuple(value) if name == "labels" else value)
        for name, value in values.items()
        if value is not None and value is not False
    }
