"""A system's score for each label, laid beside the reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.metrics.classification.matching import flatten, is_multi_label


@dataclass(frozen=True, eq=False)
class Scores:
    columns: pl.DataFrame
    """A column per label."""
    reference: pl.Series

    @classmethod
    def of(cls, examples: Examples) -> "Scores":
        if "scores" not in examples:
            raise InputError(
                "this metric needs a score or a probability for each label, "
                "and the predictions hold only labels",
                "Add the scores to the predictions, or use accuracy or macro_f1.",
            )
        return cls(examples["scores"].struct.unnest(), examples.reference)

    @property
    def labels(self) -> list[str]:
        return sorted(self.columns.columns)

    @cached_property
    def missing(self) -> Bools:
        """The examples with no score at all."""
        absent = pl.all_horizontal(pl.all().fill_nan(None).is_null())
        return self.columns.select(absent).to_series().to_numpy()

    def values(self, label: str) -> Floats:
        """Each example's score for the label, or NaN."""
        return self.columns.get_column(label).cast(pl.Float64).to_numpy()

    def holds(self, label: str) -> Bools:
        """Whether the reference gives each example the label."""
        if isinstance(self.reference.dtype, pl.List):
            return self.reference.list.contains(label).to_numpy()
        return (self.reference == label).to_numpy()


def unscored(examples: Examples, labels: list[str]) -> Bools:
    """The examples with a label in the reference that is not among `labels`."""
    if not is_multi_label(examples):
        return examples.reference.is_in(labels).not_().to_numpy()
    row, label = flatten(examples.reference)
    return np.bincount(row[~label.is_in(labels).to_numpy()], minlength=len(examples)) > 0
