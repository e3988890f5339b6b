"""What the user asked to have read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textgauge.core.tasks import ScoredTask


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read. Each field is an option of the command line and of `textgauge.score`."""

    prediction_column: str | int | None = None
    reference_column: str | int | None = None
    id_column: str | int | None = None
    text_column: str | int | None = None
    format: str | None = None
    """The prediction file's format, where it is not to be detected."""
    reference_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    ignore_case: bool = False
    keep_reasoning: bool = False
    threshold: float | None = None
    """Turns scores into labels: at or above it, an example has the label."""
    positive_label: str | None = None
    """The label that a single column of scores speaks for."""
    labels: Sequence[str] | None = None
    """The labels of a probability matrix's columns, in order."""
    label_separator: str | None = None
    """What stands between several labels in one cell."""

    def format_of(self, role: str) -> str | None:
        return {"prediction": self.format, "reference": self.reference_format}.get(role)

    def column_of(self, role: str) -> str | int | None:
        return self.reference_column if role == "reference" else self.prediction_column


@dataclass(frozen=True)
class Shard:
    """What a request for one shard must know of the whole reference."""

    labels: tuple[str, ...] = ()
    is_multi_label: bool = False
    is_open: bool = False
    """True if later batches may bring more labels, and their counts are to add up by label."""


@dataclass(frozen=True, kw_only=True)
class Request:
    task: ScoredTask
    prediction: Any
    """A path, ``-`` for standard input, values in memory, or a column of `data` by name."""
    references: Sequence[Any] = ()
    """Each like `prediction`. With none, the reference stands beside the prediction."""
    data: Any = None
    meta: Any = None
    fields: Sequence[str] | None = None
    """The fields that slices and units name. A stream need not read a wide file's others."""
    labels_needed: bool = True
    """False when every metric asked for works from scores, so that no threshold is needed."""
    reading: Reading = Reading()
    shard: Shard | None = None
    """Set by `batches.shards` on each piece of a larger request."""
