"""The inputs in a file that a test set must not repeat, such as a model's training data.

Whatever could be an input counts, since a missed one would leak into the test set.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from textgauge.formats import names
from textgauge.formats.cells import as_text
from textgauge.formats.folders import files_of
from textgauge.formats.load import locate
from textgauge.formats.request import Reading
from textgauge.formats.sequences import conll
from textgauge.formats.sequences.columns import TOKENS
from textgauge.formats.source import Source, is_path, open_source
from textgauge.formats.table import Table
from textgauge.formats.tables import read_tables
from textgauge.testset.intake import has_sentence_breaks, read_as
from textgauge.testset.traffic import BATCH_BYTES, QUERY

_INPUTS = TOKENS.union(*QUERY)
_NO_INPUTS = frozenset().union(
    *names.ID, *names.REFERENCE, *names.PREDICTION, *names.EITHER_LABEL, *names.EITHER_TEXT
)
_BORDER = r"""[\n\t:："“”「」]|__label__\S+"""
"""What sets an input off from the prompt around it, or from its label."""


def texts_in(value: Any) -> Iterator[pl.Series]:
    for file in files_of(locate(value)):
        source = open_source(file) if is_path(file) else file
        if (
            isinstance(source, Source)
            and has_sentence_breaks(source)
            and conll.claims(source, both_sides=False)
        ):
            yield read_as("tagging", source, Reading())["tokens"].list.join(" ")
            continue
        for table in read_tables(source, "meta", Reading(), names=_INPUTS, size=BATCH_BYTES):
            texts = pl.concat(_inputs(table)).drop_nulls().unique(maintain_order=True)
            marked = texts.filter(texts.str.contains(_BORDER)).str.replace_all(_BORDER, "\n")
            yield pl.concat([texts, marked.str.split("\n").explode(empty_as_null=False)])


def _inputs(table: Table) -> Iterator[pl.Series]:
    # What was taken for a header may be the first example.
    yield pl.Series(table.columns, dtype=pl.String)
    for column in table.columns:
        if (name := names.fold(column)) in _NO_INPUTS:
            continue
        if table.is_nested(column) and name not in TOKENS:
            yield as_text(pl.Series(list(_texts_within(table.values(column))), dtype=pl.Object))
        else:
            yield as_text(table[column])


def _texts_within(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _texts_within(entry)
