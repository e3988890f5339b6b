"""The reference's labels."""

from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from textgauge.formats import names
from textgauge.formats.cells import key_of
from textgauge.formats.labels import scores, spelling, wide
from textgauge.formats.labels.found import Found, is_indicator, read_cells
from textgauge.formats.reasoning import MARK, without_reasoning
from textgauge.formats.request import Reading
from textgauge.formats.side import no_column, other_columns, sole_column, value_column
from textgauge.formats.table import Table, first_true


@dataclass
class Vocabulary:
    """What the reference has shown so far. The predictions are read in its light."""

    labels: dict[str, None] = field(default_factory=dict)
    columns: list[str] | None = None
    """The labels in the order of their columns, where the reference has a column for each."""
    is_listed: bool = False
    is_multi_label: bool = False
    """Whether some example has no label, or several."""


def read_reference(
    table: Table, reading: Reading, vocabulary: Vocabulary, *, alone: bool, skip: Collection[str]
) -> tuple[pl.Series, tuple[str, ...]]:
    """The labels, and the columns that gave them. They are added to `vocabulary`."""
    found = _find(table, reading, alone=alone, skip=skip)
    if found.labels is not None:
        labels, written = spelling.spelled(found.labels)
    else:
        matrix = _indicators(found, reading, table)
        labels, written = scores.reaching(matrix, 1), matrix.columns
        vocabulary.columns = written
    keys = _keys(written, reading, vocabulary)
    labels = spelling.respell(labels, keys)
    if labels.null_count():
        remedy = "Fill it in, or remove the example from the files."
        raise table.error("the reference is blank", remedy, row=first_true(labels.is_null()))
    vocabulary.labels |= dict.fromkeys(filter(None, keys.values()))
    if spelling.is_listed(labels):
        vocabulary.is_listed = True
        vocabulary.is_multi_label |= bool((labels.list.len() != 1).any())
    return labels, found.columns


def _find(table: Table, reading: Reading, *, alone: bool, skip: Collection[str]) -> Found:
    if not alone and reading.prediction_column is not None:
        skip = [*skip, table.named(reading.prediction_column) or ""]
    column = value_column(table, "reference", reading, names.EITHER_LABEL, alone=alone, skip=skip)
    if column is None:
        others = other_columns(table, reading, skip)
        columns = wide.affixed(table, "reference", others)
        if alone and not columns:
            chosen = [table.named(label) for label in reading.labels or ()]
            others = [c for c in others if c in chosen] if table.headed and any(chosen) else others
            columns = {column: column for column in others}
        if found := wide.reference_matrix(table, columns):
            return found
        column = value_column(
            table, "reference", reading, names.EITHER_TEXT, alone=alone, skip=skip
        )
    if column is None and (not alone or (column := sole_column(table, reading, skip)) is None):
        raise no_column(table, "reference")
    return read_cells(table, column, reading.label_separator)


def _indicators(found: Found, reading: Reading, table: Table) -> pl.DataFrame:
    matrix = found.matrix
    if matrix is None or not is_indicator(matrix):
        remedy = "Are the reference and the prediction the wrong way round?"
        raise table.error("the reference holds scores, not labels", remedy)
    return matrix if found.is_named else scores.name_columns(matrix, reading.labels, (), table)


def _keys(written: list[str], reading: Reading, vocabulary: Vocabulary) -> dict[str, str | None]:
    bare = written
    if not reading.keep_reasoning and any(MARK in label for label in written):
        bare = without_reasoning(pl.Series(written))[0].to_list()
    keys = dict(zip(written, map(key_of, bare), strict=True))
    labels = set(filter(None, keys.values()))
    changes = spelling.numbered(labels, reading.labels) if reading.labels else {}
    if reading.ignore_case:
        first: dict[str, str] = {}
        for label in (*vocabulary.labels, *sorted(labels - set(changes))):
            changes[label] = first.setdefault(label.casefold(), label)
    return {label: key and changes.get(key, key) for label, key in keys.items()}
