"""Examples of tags and spans."""

import polars as pl

from support.laws import value_of
from support.reading import read
from textgauge.core.examples import SPANS, Examples


def _column(rows):
    if any(isinstance(item, tuple) for row in rows for item in row or ()):
        keys = ("start", "end", "label")
        spans = [row and [dict(zip(keys, span, strict=True)) for span in row] for row in rows]
        return pl.Series(spans, dtype=SPANS)
    tags = [row.split() if isinstance(row, str) else row for row in rows]
    return pl.Series(tags, dtype=pl.List(pl.String))


def examples_of(reference, prediction, task="ner", **columns):
    """Each side is a list of sentences: tags in a list or a string, or a list of spans."""
    sides = {"reference": _column(reference), "prediction": _column(prediction)}
    return Examples(task, pl.DataFrame({**sides, **columns}))


def spans_in(column):
    return [row and [tuple(span.values()) for span in row] for row in column.to_list()]


def f1(*sides, **options):
    return value_of(read("ner", *sides, **options), "micro_f1")


def accuracy(*sides, **options):
    return value_of(read("tagging", *sides, **options), "accuracy")
