"""The inputs in a file that a test set must not repeat, such as a model's training data."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from textgauge.core.errors import listing
from textgauge.formats import names
from textgauge.formats.cells import as_text
from textgauge.formats.folders import files_of
from textgauge.formats.layouts import label_studio, squad
from textgauge.formats.layouts.annotations import items_table, objects_in
from textgauge.formats.layouts.calls import content_of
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
_TURNS = names.names("messages conversations")


def texts_in(value: Any, like_log: Reading) -> Iterator[pl.Series]:
    """Every column that could be the input counts: a missed one would leak into the test set."""
    reading = Reading(text_column=like_log.text_column)
    for file in files_of(locate(value)):
        source = open_source(file) if is_path(file) else file
        if (
            isinstance(source, Source)
            and has_sentence_breaks(source)
            and conll.claims(source, both_sides=False)
        ):
            yield read_as("tagging", source, Reading())["tokens"].list.join(" ")
            continue
        for table in read_tables(source, "meta", reading, names=_INPUTS, size=BATCH_BYTES):
            yield from _inputs(_plain(table), reading)


def _plain(table: Table) -> Table:
    if label_studio.claims(table):
        return items_table(table, label_studio.items_of(table))
    return squad.flatten(table, "qa", ["reference"], Reading()) if squad.claims(table) else table


def _inputs(table: Table, reading: Reading) -> Iterator[pl.Series]:
    chosen = None if reading.text_column is None else table.named(reading.text_column)
    usual = [c for c in table.columns if names.fold(c) in _INPUTS | _TURNS or c == chosen]
    if not usual and table.headed and table.format not in {"csv", "tsv"}:
        problem = f"no column is known to hold the text: it has {listing(table.columns, 20)}"
        raise table.error(problem, "Name that column text.")
    if not usual:
        # What was taken for a header may be the first example.
        yield pl.Series(table.columns)
    for column in usual or table.columns:
        if names.fold(column) in _TURNS:
            turns = (turn for cell in table.values(column) for turn in objects_in(cell))
            said = [content_of(turn.get("content", turn.get("value"))) for turn in turns]
            yield pl.Series(said, dtype=pl.String)
        elif table.format == "lines":
            # A line may be a text and its label, in either order.
            yield pl.concat([table[column], _cells_of(table[column])])
        else:
            yield as_text(table[column])


def _cells_of(lines: pl.Series) -> pl.Series:
    parted = lines.filter(lines.str.contains("\t|__label__"))
    return parted.str.replace_all(r"__label__\S+", "").str.split("\t").explode(empty_as_null=False)
