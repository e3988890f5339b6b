"""Aligned examples: what every reader produces and every statistic consumes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.core.results import Input
from textgauge.core.tasks import Task

SPANS = pl.List(pl.Struct({"start": pl.Int64, "end": pl.Int64, "label": pl.String}))


@dataclass(frozen=True, eq=False)
class Examples:
    """One row per example of the reference, with the system's answer beside it.

    The columns of `frame`, by task. A null prediction is a missing or unreadable one.

    ==============  =====================================  ===================================
    task            reference                              prediction
    ==============  =====================================  ===================================
    classification  a label, or a list for multi-label     the same; may come with `scores`,
                                                           a struct with a float per label
    tagging         a list of tags                         the same
    ner             a list of tags, or `SPANS`             the same kind
    qa              a list of answers; none: unanswerable  text
    generation      a list of one or more texts            text
    ranking         a list of {document, grade}            a list of {document, rank, ...}
    perplexity      absent                                 text, or a list of log-probabilities
    ratings         absent                                 a float
    agree           absent                                 a list of {rater, label}
    ==============  =====================================  ===================================

    Any task may also have `id` (text), `text` (the system's input), `tokens` (the words under
    the tags) and `line` (where the example starts in its file).
    """

    task: Task
    frame: pl.DataFrame
    fields: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The user's other columns, row for row, to slice and cluster by."""
    inputs: tuple[Input, ...] = ()
    notes: tuple[Note, ...] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    """Reading options that can change a score. They go into every signature."""

    def __len__(self) -> int:
        return self.frame.height

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def __getitem__(self, column: str) -> pl.Series:
        return self.frame.get_column(column)

    @property
    def prediction(self) -> pl.Series:
        return self["prediction"]

    @property
    def reference(self) -> pl.Series:
        return self["reference"]

    def take(self, rows: Ints | slice) -> "Examples":
        fields = self.fields[rows] if self.fields.width else self.fields
        return replace(self, frame=self.frame[rows], fields=fields, notes=())

    def with_columns(self, **columns: pl.Series | pl.Expr) -> "Examples":
        return replace(self, frame=self.frame.with_columns(**columns))

    def name_of(self, row: int) -> str:
        """How a message refers to an example: by id, or else by where it stands."""
        if "id" in self:
            return f"id {self['id'][row]!r}"
        return f"line {self['line'][row]}" if "line" in self else f"example {row + 1}"

    def error_at(
        self, row: int, problem: str, remedy: str, *, role: str = "reference"
    ) -> InputError:
        """An error that names an example and the file that holds its `role`."""
        names = [source.name for source in self.inputs if source.role == role]
        file = next(iter(names or [source.name for source in self.inputs]), None)
        return InputError(f"{self.name_of(row)}: {problem}", remedy, file=file)
