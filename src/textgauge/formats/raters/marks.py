"""One input's ratings, before its items are joined to those of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints
from textgauge.formats.request import Reading
from textgauge.formats.side import Side


@dataclass(frozen=True, kw_only=True)
class RaterReading:
    """How to read. Each field is an option of the command line and of `textgauge.agree`."""

    item_column: Sequence[str] = ()
    """Several columns name an item together."""
    rater_column: str | None = None
    label_column: str | None = None
    """In a Label Studio export, the question."""
    raters: Sequence[str] = ()
    """The only raters to read. In a wide table, their columns."""
    order: Sequence[str] = ()
    """Every label, from low to high."""
    missing: Sequence[str] = ()
    """Labels that mean no rating, as a blank does."""
    ignore_case: bool = False
    format: str | None = None
    encoding: str | None = None
    sheet: Sequence[str] = ()
    """Several sheets of a workbook are read as several files would be."""
    fields: Sequence[str] = ()
    """Columns that will be sliced by, and so are no raters."""
    as_typed: bool = False
    """Whether a label that is always typed alike, such as ``4分``, stays so."""

    @property
    def files(self) -> Reading:
        """The options that any reader of files takes."""
        sheet = next(iter(self.sheet), None)
        return Reading(format=self.format, encoding=self.encoding, sheet=sheet)


@dataclass(frozen=True, eq=False)
class Marks:
    """Rating i is `label[i]`, given by `raters[rater[i]]` to the item in row `row[i]` of `rows`."""

    rows: Side
    """Each row's number as `row`, and its `id`, `text`, `line` and fields where there are any."""
    raters: Sequence[str]
    row: Ints
    rater: Ints
    label: pl.Series
    """Cells as they were typed, or `SPANS`. A null is no rating."""
    abstains: bool = False
    """Whether -1 means no rating, as it does to Snorkel."""

    @classmethod
    def of_one_rater(cls, rows: Side, label: pl.Series) -> "Marks":
        """An input that holds one person's work, and so is named after its file."""
        row = np.arange(len(label))
        return cls(rows, [PurePath(rows.input.name).stem], row, np.zeros_like(row), label)
