"""One side's tags or entities, on their way from its table to the examples."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.errors import InputError
from textgauge.formats.sequences.entities import Entity
from textgauge.formats.table import error_at


@dataclass(frozen=True, eq=False)
class Marks:
    """It holds either `tags` or `entities`. A missing example is None in both."""

    role: str
    file: str
    frame: pl.DataFrame
    """Those of ``tags``, ``tokens``, ``text`` and ``line`` that this side's own input has."""
    entities: list[list[Entity] | None] | None = None
    line_per_token: bool = False
    generated: bool = False
    """Written by a language model, whose slips are wrong answers and not bad input."""
    by_pipeline: bool = False
    """From a Hugging Face pipeline, whose offsets may take in the space before a word."""

    @property
    def tags(self) -> pl.Series:
        return self.frame["tags"]

    @property
    def size(self) -> int:
        return self.frame.height if self.entities is None else len(self.entities)

    def values(self, column: str) -> list[Any]:
        return self.frame[column].to_list() if column in self.frame else [None] * self.size

    def take(self, rows: pl.Series) -> "Marks":
        """A null among the rows gives a missing example."""
        if not rows.null_count() and np.array_equal(rows, np.arange(self.size)):
            return self
        given = self.entities
        entities = given and [None if row is None else given[row] for row in rows.to_list()]
        frame = self.frame[rows] if self.frame.width else self.frame
        return replace(self, frame=frame, entities=entities)

    def error(self, problem: str, remedy: str, row: int, token: int = 0) -> InputError:
        lines = self.frame.get_column("line", default=None)
        if lines is not None and self.line_per_token:
            lines += token
        return error_at(self.file, lines, row, problem, remedy)
