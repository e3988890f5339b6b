"""What went wrong in an example, found by the same matching that makes its score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from textgauge.core.examples import Examples
from textgauge.core.notes import Note

Role = Literal["input", "reference", "prediction"]


@dataclass(frozen=True)
class Kind:
    """A kind of error."""

    title: Note
    advice: Note
    """What to do about it, as an imperative sentence."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    kinds: Mapping[str, Kind]
    """Every kind that the task knows, by a name such as ``wrong_label``."""
    faults: pl.DataFrame
    """A row per error: its example's `row`, its `kind`, and where they apply the `label` at
    stake and the label `predicted` for it (else null). Other columns serve `repair`."""
    repair: Callable[[pl.DataFrame], Examples]
    """Given some rows of `faults`: just their examples, once each and in order, with those
    faults mended and all else as it was."""


@dataclass(frozen=True)
class Mark:
    """A highlighted stretch ``[start, end)`` of a passage, in code points."""

    start: int
    end: int
    kind: str
    """``correct``, or a kind of error, or ``differs``."""
    label: str = ""


@dataclass(frozen=True)
class Passage:
    role: Role
    text: str
    marks: tuple[Mark, ...] = ()
    """In order of their start. They may overlap."""
