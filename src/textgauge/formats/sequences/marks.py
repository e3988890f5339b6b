"""One side's tags or entities, on their way from its table to the examples."""

from dataclasses import dataclass, replace
from typing import Any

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

    @property
    def tags(self) -> pl.Series:
        return self.frame["tags"]

    def values(self, column: str, size: int) -> list[Any]:
        return self.frame[column].to_list() if column in self.frame else [None] * size

    def take(self, rows: pl.Series) -> "Marks":
        """A null among the rows gives a missing example."""
        given = self.entities
        entities = given and [None if row is None else given[row] for row in rows.to_list()]
        frame = self.frame[rows] if self.frame.width else self.frame
        return replace(self, frame=frame, entities=entities)

    def error(self, problem: str, remedy: str, row: int, token: int = 0) -> InputError:
        lines = self.frame.get_column("line", default=None)
        if lines is not None and self.line_per_token:
            lines += token
        return error_at(self.file, lines, row, problem, remedy)
