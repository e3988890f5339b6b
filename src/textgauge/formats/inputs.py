"""A request's inputs, each as a run of sides: one for each shard, or for each part of a file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.spelling import spell_value
from textgauge.formats.align import align, check_filled, meta_side
from textgauge.formats.cells import filled_length
from textgauge.formats.folders import files_of
from textgauge.formats.labels import LabelReader
from textgauge.formats.layouts import LAYOUTS, flatten
from textgauge.formats.mismatch import check_copy, check_lines, check_totals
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

    def __init__(
        self, request: Request, size: int | None = None, reader: Reader | None = None
    ) -> None:
        check_formats(request.reading, LAYOUTS)
        if request.task == "ratings" and request.references:
            remedy = "Leave out -r. To set two files of ratings side by side, use compare or agree."
            raise InputError("ratings are scored without a reference", remedy)
        self.request, self.size = request, size
        self.reader = reader or reader_for(request)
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
                    check_totals(table)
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
        count, reading = len(self.request.references), self.request.reading
        sides = sides if is_part else self._without_blank_ends(sides)
        references, (prediction, *meta) = sides[:count], sides[count:]
        if references and reading.format is None:
            check_lines(prediction, references[0])
        aligned = align(self.request.task, prediction, references, *meta, is_part=is_part)
        examples = self.reader.finish(aligned)
        if references and reading.prediction_column is None:
            check_copy(examples, prediction, references[0])
        return replace(examples, settings=_settings(reading))

    def _without_blank_ends(self, sides: Sequence[Side]) -> Sequence[Side]:
        """Blank lines at the end of a file are examples only as far as another input has some."""
        if all(side.input.format != "lines" for side in sides):
            return sides
        needed = max(map(_filled_rows, sides))
        if not needed or self.request.task == "qa" or self.request.reading.label_separator:
            # Here a blank on every side is an example too: no answer, or no label.
            needed = max(needed, min(map(len, sides)))
        return [side.take(slice(needed)) for side in sides]


def _filled_rows(side: Side) -> int:
    column = side.frame.get_column(side.input.role, default=None)
    return len(side) if side.input.format != "lines" or column is None else filled_length(column)


def name_of(value: Any) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else ""


def reader_for(request: Request) -> Reader:
    if request.task == "classification":
        return LabelReader(request)
    return RatingReader(request.fields or ()) if request.task == "ratings" else TextReader()


def _settings(reading: Reading) -> Mapping[str, str]:
    """The options that were given and can change a score."""
    values = {name: getattr(reading, name) for name in _SETTINGS}
    return {
        name: spell_value(tuple(value) if name == "labels" else value)
        for name, value in values.items()
        if value is not None and value is not False
    }
