"""Array types, and the few operations that every statistic needs."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Numbers = NDArray[Any]

_FEW = 1000
"""Up to so many texts, a dict is done before Polars has started."""


def ratio(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = np.nan) -> Floats:
    """Elementwise division that gives `otherwise` where the denominator is zero."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, otherwise, dtype=np.float64)
    np.divide(numerator, denominator, out=quotient, where=np.not_equal(denominator, 0))
    return quotient


def factorize(*columns: pl.Series) -> tuple[pl.Series, list[Ints]]:
    """The sorted distinct texts of the columns, and each column as positions among them.

    A null gets position -1.
    """
    if sum(map(len, columns)) <= _FEW:
        cells = [column.to_list() for column in columns]
        names = sorted(set().union(*cells) - {None})
        position = {None: -1} | {name: at for at, name in enumerate(names)}
        codes: list[Ints] = [np.array([position[c] for c in side], np.int32) for side in cells]
        return pl.Series(columns[0].name, names, pl.String), codes
    distinct = pl.concat([column.unique() for column in columns]).unique().drop_nulls().sort()
    kind = pl.Enum(distinct)
    return distinct, [
        column.cast(kind).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        for column in columns
    ]


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    """Where each run starts in a flat array, and last where the final one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The concatenation of ``range(start, start + length)`` for each pair."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
