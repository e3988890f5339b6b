"""Classification: one label or several for each example, given outright or as scores."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.align import missing_note
from textgauge.formats.cells import filled_length, listed, text_of
from textgauge.formats.labels.mistakes import mistakes
from textgauge.formats.labels.prediction import Predictions
from textgauge.formats.labels.reference import Vocabulary, read_reference
from textgauge.formats.labels.scores import missing_rows
from textgauge.formats.labels.spelling import is_listed
from textgauge.formats.request import Reading, Request, Shard
from textgauge.formats.side import Reader, Side, side_of
from textgauge.formats.table import VALUE, Table, first_true


class LabelReader(Reader):
    """Reads the reference before the predictions, and remembers the labels of both."""

    def __init__(self, request: Request) -> None:
        whole = request.shard or Shard()
        self._reference = Vocabulary(dict.fromkeys(whole.labels), None, False, whole.is_multi_label)
        self._predictions = Predictions(
            request.reading, self._reference, request.labels_needed, whole.is_open
        )
        self._predicts_several = False
        self._fields = request.fields or ()

    @property
    def needs_whole_reference(self) -> bool:
        reading = self._predictions.reading
        return self._reference.is_listed or reading.ignore_case or self._predictions.were_converted

    @property
    def seen(self) -> Shard:
        return Shard(tuple(self._reference.labels), self._reference.is_multi_label)

    def read_side(self, table: Table, roles: Sequence[str], reading: Reading) -> Side:
        reading = _with_text_labels(reading)
        parts: dict[str, pl.Series] = {}
        origins: dict[str, tuple[str, ...]] = {}
        notes: Sequence[Note] = ()
        alone = len(roles) == 1
        # A field of 0s and 1s that the user slices by is no label's column.
        skip = [f for f in self._fields if names.fold(f) not in names.USUAL]
        if "reference" in roles:
            if table.format == "lines" and not reading.label_separator:
                table = table.take(slice(filled_length(table[VALUE]) or 1))
            parts["reference"], origins["reference"] = read_reference(
                table, reading, self._reference, alone=alone, skip=skip
            )
            skip += origins["reference"]
        if "prediction" in roles:
            self._predictions.reading = reading
            own, columns = self._predictions.read(table, alone=alone, skip=skip)
            parts, origins, notes = parts | own, origins | columns, self._predictions.notes
        shown = {part: listing(columns, 8) for part, columns in origins.items()}
        used = [column for columns in origins.values() for column in columns]
        return side_of(table, roles[-1], reading, parts, shown, used=used, notes=notes)

    def finish(self, examples: Examples) -> Examples:
        if "prediction" in examples:
            missing = examples.prediction.is_null()
            if "reference" in examples:
                examples = self._evened(examples)
        elif "scores" in examples:
            missing = missing_rows(examples["scores"].struct.unnest())
        else:
            return examples
        return replace(examples, notes=(*examples.notes, *missing_note(examples, missing)))

    def close(self, examples: Examples) -> None:
        predictions = self._predictions
        for mistake in mistakes(
            predictions.labels, set(self._reference.labels), predictions.reading
        ):
            raise InputError(*mistake, file=examples.inputs[0].name)

    def _evened(self, examples: Examples) -> Examples:
        """Both sides as lists, or neither: Doccano puts even a single label in a list."""
        reference, prediction = examples.reference, examples.prediction
        if is_listed(reference) == is_listed(prediction):
            return examples
        if is_listed(reference) and not self._reference.is_multi_label:
            return examples.with_columns(reference=reference.list.first())
        if is_listed(prediction):
            self._predicts_several |= bool((prediction.list.len() > 1).any())
            if self._predicts_several:
                return examples.with_columns(reference=listed(reference))
            return examples.with_columns(prediction=prediction.list.first())
        counts = reference.list.len()
        if (row := first_true(counts == 0)) is not None and not (counts > 1).any():
            remedy = "Label it or remove it. If no label is a right answer, predict lists."
            raise examples.error_at(row, "the reference has no label", remedy)
        return examples.with_columns(
            prediction=pl.when(prediction.is_not_null()).then(listed(prediction))
        )


def _with_text_labels(reading: Reading) -> Reading:
    """In Python the options may name a label by the number or the truth value that it is."""
    if reading.labels is None and reading.positive_label is None:
        return reading
    labels = None if reading.labels is None else [str(text_of(x)).strip() for x in reading.labels]
    return replace(reading, labels=labels, positive_label=text_of(reading.positive_label))
