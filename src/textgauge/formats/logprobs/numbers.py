"""Log-probabilities as people write them out: between spaces, commas or brackets."""

from typing import NamedTuple

import polars as pl

from textgauge.formats.table import first_true
from textgauge.text.lists import flatten, place_of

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
    unread = flatten(numbers)[0].is_null()
    if not unread.any():
        return numbers
    flat, lengths = flatten(words)
    first = first_true(unread & ~flat.str.to_lowercase().is_in(_NO_VALUE))
    return numbers if first is None else Stray(place_of(first, lengths)[0], flat[first][:40])
