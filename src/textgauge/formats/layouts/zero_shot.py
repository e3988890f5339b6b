"""Hugging Face's zero-shot pipeline, whose labels stand in each row's own order."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from textgauge.formats.request import Reading
from textgauge.formats.table import Table


def claims(table: Table) -> bool:
    schema = table.frame.schema
    kinds = schema.get("labels"), schema.get("scores")
    return "sequence" in schema and kinds == (pl.List(pl.String), pl.List(pl.Float64))


def flatten(table: Table, task: str, roles: Sequence[str], reading: Reading) -> Table:
    rows = zip(table.values("labels"), table.values("scores"), strict=True)
    scored = [dict(zip(labels or (), scores or (), strict=False)) for labels, scores in rows]
    frame = table.frame.with_columns(prediction=pl.Series(scored, dtype=pl.Object), text="sequence")
    return replace(table, frame=frame.drop("sequence", "labels", "scores"))
