"""Ways to divide the examples: by a field, a binned number, a feature, or several crossed."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite
from pathlib import Path

import numpy as np
import polars as pl

from textgauge.analysis.features import FEATURES, Feature, text_of
from textgauge.analysis.fields import as_text, find_field, require_field
from textgauge.core.arrays import Ints, factorize, offsets_of
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.options import options_of
from textgauge.core.spelling import Spelling

MISSING = "(missing)"
MOST_STRATA = 10_000
_MOST_UNBINNED = 12
_USUAL_BINS = 4
CROSS = " × "
_CROSSING = re.compile(r"\s*[*×]\s*(?![^(]*\))")


@dataclass(frozen=True)
class Stratifier(ABC):
    """Settled on the test set, so that every system and shard is cut in the same places."""

    name: str

    @abstractmethod
    def values(self, examples: Examples) -> pl.Series:
        """Each example's stratum, as text."""

    def sort_key(self, value: str) -> tuple[object, ...]:
        # Numbers sort by value: v2 comes before v10.
        parts = re.split(r"([0-9]+)", value)
        return value == MISSING, [(len(p), p) if i % 2 else (0, p) for i, p in enumerate(parts)]

    def in_order(self, values: Iterable[str]) -> list[str]:
        return sorted(values, key=self.sort_key)

    def split(self, examples: Examples) -> dict[str, Ints]:
        """The rows of each stratum."""
        names, [codes] = factorize(self.values(examples))
        if len(names) > MOST_STRATA:
            raise InputError(
                f"{self.name!r} makes {len(names):,} slices, and the limit is {MOST_STRATA:,}",
                "Slice by a field with fewer values.",
            )
        order = np.argsort(codes.astype(np.uint16), kind="stable")
        rows = dict(zip(names, np.split(order, offsets_of(np.bincount(codes))[1:-1]), strict=True))
        return {value: rows[value] for value in self.in_order(rows)}


@dataclass(frozen=True)
class _Column(Stratifier):
    source: str | Feature

    def column(self, examples: Examples) -> pl.Series:
        if isinstance(self.source, str):
            return require_field(examples, self.source, tuple(FEATURES))
        texts = text_of(examples)
        if texts is None:
            raise InputError(
                f"slicing by {self.name} needs each example's text",
                "Add a column named text, or name one with --text-column.",
            )
        found = self.source.of(texts)
        return (
            pl.Series(["no", "yes"])[found.cast(pl.UInt8)] if found.dtype == pl.Boolean else found
        )

    def values(self, examples: Examples) -> pl.Series:
        return as_text(self.column(examples)).fill_null(MISSING)


@dataclass(frozen=True)
class _Binned(_Column):
    edges: tuple[float, ...]

    @property
    def _names(self) -> list[str]:
        edges = [f"{edge:.12g}" for edge in self.edges]
        return [f"<{edges[0]}", *(f"[{a}, {b})" for a, b in pairwise(edges)), f">={edges[-1]}"]

    def values(self, examples: Examples) -> pl.Series:
        column = self.column(examples)
        numbers = _as_numbers(column)
        names = pl.Series(self._names)[np.searchsorted(self.edges, numbers.to_numpy(), "right")]
        if not numbers.has_nulls():
            return names
        # A cell such as "unknown" among the ages is a stratum of its own.
        return names.zip_with(numbers.is_not_null(), as_text(column).fill_null(MISSING))

    def sort_key(self, value: str) -> tuple[object, ...]:
        names = self._names
        return names.index(value) if value in names else len(names), value == MISSING, value


@dataclass(frozen=True)
class _Crossed(Stratifier):
    parts: tuple[Stratifier, ...]

    def values(self, examples: Examples) -> pl.Series:
        columns = pl.DataFrame({str(i): part.values(examples) for i, part in enumerate(self.parts)})
        return columns.select(pl.concat_str(pl.all(), separator=CROSS)).to_series()

    def sort_key(self, value: str) -> tuple[object, ...]:
        return tuple(p.sort_key(v) for p, v in zip(self.parts, value.split(CROSS), strict=False))


def stratifier(spelling: str, examples: Examples, folder: Path | None = None) -> Stratifier:
    """Read ``region``, ``age(bins=18|35|60)``, ``terms(file=jargon.txt)`` or ``region*age``."""
    if find_field(examples, spelling) is not None:
        return _bin(_Column(spelling, spelling), examples, None)
    if len(parts := _CROSSING.split(spelling)) > 1:
        return _Crossed(spelling, tuple(stratifier(part, examples, folder) for part in parts))
    name, bracket, rest = spelling.replace("（", "(").partition("(")
    name, options = name.strip(), dict(Spelling.parse(f"by{bracket}{rest}").options)
    bins = options.pop("bins", None)
    feature = FEATURES.get(name.lower()) if find_field(examples, name) is None else None
    if feature is None:
        require_field(examples, name, tuple(FEATURES))
    known = options_of(feature) if feature else {}
    for key in options.keys() - known.keys():
        raise InputError(f"{name} has no option {key!r}", suggest(key, [*known, "bins"]))
    chosen = {key: known[key].convert(value, folder) for key, value in options.items()}
    column = _Column(spelling, feature(**chosen) if feature else name)
    return _bin(column, examples, None if bins is None else str(bins))


def field_names(spelling: str) -> list[str]:
    """The columns or features that a slice's spelling names."""
    return [re.split("[(（]", part)[0].strip() for part in _CROSSING.split(spelling)]


def _bin(plain: _Column, examples: Examples, bins: str | None) -> Stratifier:
    """Bins as asked, or quartiles for a field of many different numbers."""
    if bins == "none" or (
        bins is None and isinstance(plain.source, Feature) and not plain.source.numeric
    ):
        return plain
    if bins is not None and not bins.isdecimal():
        return _Binned(plain.name, plain.source, _given_edges(bins))
    column = plain.column(examples)
    if bins is None and not _is_measurement(column):
        return plain
    numbers = _as_numbers(column).drop_nulls().to_numpy()
    if not len(numbers):
        raise InputError(f"{plain.name} holds no numbers to bin", "Leave out bins.")
    shares = np.linspace(0, 1, min(int(bins or _USUAL_BINS), MOST_STRATA) + 1)[1:-1]
    edges = np.unique(np.quantile(numbers, shares, method="higher"))
    above_least = numbers[numbers > numbers.min()]
    # Mostly zeros, say: part those from the rest.
    edges = np.unique(np.maximum(edges, above_least.min())) if len(above_least) else edges[:0]
    return _Binned(plain.name, plain.source, tuple(edges.tolist())) if len(edges) else plain


def _given_edges(bins: str) -> tuple[float, ...]:
    try:
        edges = sorted({float(edge) for edge in bins.strip("|").split("|")})
    except ValueError:
        edges = []
    if not edges or not all(map(isfinite, edges)):
        raise InputError(
            f"bins cannot be {bins!r}", "Give a count, edges such as 18|35|60, or none."
        )
    return tuple(edges)


def _is_measurement(column: pl.Series) -> bool:
    """Many different numbers, and not codes such as 007."""
    if not (column.dtype.is_numeric() or column.dtype == pl.String):
        return False
    distinct = as_text(column.unique()).drop_nulls()
    numbers = _as_numbers(distinct).count()
    is_code = distinct.str.contains(r"^0[0-9]").any()
    return numbers > _MOST_UNBINNED and numbers >= 0.8 * len(distinct) and not is_code


def _as_numbers(column: pl.Series) -> pl.Series:
    numbers = (column if column.dtype.is_numeric() else as_text(column)).cast(
        pl.Float64, strict=False
    )
    return numbers.set(~numbers.is_finite().fill_null(True), None)
