"""Log-probabilities as people write them out: between spaces, commas or brackets."""

from typing import NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import offsets_of

LISTS = pl.List(pl.Float64)

_WORD = r"[^\s,;，\[\]\"']+"
# Without one of these, a comma is a decimal one: -1,5 -2,25.
_COMMAS_PART = r"[.\[]|\D,|,\D|,$|^,|,\d+,"
_NO_VALUE = ["null", "none", "nan", "na"]


class Stray(NamedTuple):
    """The first word that is no number."""

    row: int
    word: str


def parse_numbers(cells: pl.Series) -> pl.Series | Stray:
    """Each cell as a list of floats."""
    # Most files of text give themselves away at once.
    if len(cells) > 1 and isinstance(stray := parse_numbers(cells[:1]), Stray):
        return stray
    cells = cells.str.replace_all("−", "-", literal=True)
    if not cells.str.contains(_COMMAS_PART).any():
        cells = cells.str.replace_all(",", ".", literal=True)
    words = cells.str.extract_all(_WORD)
    numbers = words.cast(LISTS, strict=False)
    unread = numbers.explode(empty_as_null=False, keep_nulls=False).is_null()
    if not unread.any():
        return numbers
    flat = words.explode(empty_as_null=False, keep_nulls=False)
    places = (unread & ~flat.str.to_lowercase().is_in(_NO_VALUE)).arg_true()
    if places.is_empty():
        return numbers
    ends = offsets_of(words.list.len().fill_null(0).to_numpy())[1:]
    return Stray(int(np.searchsorted(ends, places[0], "right")), flat[places[0]][:40])
