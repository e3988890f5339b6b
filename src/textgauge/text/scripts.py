"""Which scripts texts are written in, and whether those put spaces between their words."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, ratio

_HAN = r"\p{Han}"
_OTHERS = r"\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNSPACED = f"[{_HAN}{_OTHERS}]"

# Some six Latin letters make a word, so at this share Han characters outnumber the words.
LEAST_SHARE_OF_TEXT = 0.15
LEAST_SHARE_OF_KANA = 0.15
SAMPLE = 500
HEAD = 300
LEAST_LETTERS = 4

# Each with the number of Latin letters that say about as much as one of its own.
_WEIGHTS = {
    _HAN: 3,
    r"\p{Hiragana}\p{Katakana}": 6,  # More, so that Japanese stands apart from Chinese.
    r"\p{Hangul}": 2,
    **{
        rf"\p{{{script}}}": 1
        for script in ("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Thai")
    },
    r"\p{L}": 1,
}


class Scripts(NamedTuple):
    """Shares of the texts. The rest are written with spaces."""

    chinese: float = 0.0
    other_unspaced: float = 0.0

    @property
    def unspaced(self) -> float:
        return self.chinese + self.other_unspaced


def scripts_of(texts: pl.Series) -> Scripts:
    """The texts' scripts. The order of the texts makes no difference."""
    size, length = texts.str.len_bytes().to_numpy(), texts.str.len_chars().to_numpy()
    # These scripts take three bytes a character, so most spaced text need not be searched.
    wide = size > length * (1 + 2 * LEAST_SHARE_OF_TEXT)
    if not wide.any():
        return Scripts()
    candidates = texts.filter(wide)
    candidates = candidates.filter(candidates.str.contains(UNSPACED))
    if candidates.is_empty():
        return Scripts()
    sample = candidates.sort().gather_every(len(candidates) // SAMPLE + 1).str.head(HEAD)
    han = sample.str.count_matches(_HAN).to_numpy()
    others = sample.str.count_matches(f"[{_OTHERS}]").to_numpy()
    hangul = sample.str.count_matches(r"\p{Hangul}").to_numpy()
    enough = han + others >= LEAST_SHARE_OF_TEXT * sample.str.len_chars().to_numpy()
    unspaced = enough & (han + others > hangul)
    chinese = others < LEAST_SHARE_OF_KANA * (han + others)
    share = len(candidates) / len(texts)
    return Scripts(
        share * float((unspaced & chinese).mean()), share * float((unspaced & ~chinese).mean())
    )


def script_shares(texts: pl.Series) -> Floats:
    """A row per text and a column per script; NaN for a text with too few letters to tell."""
    heads = texts.str.head(HEAD)
    points = np.frombuffer(heads.str.join().item().encode("utf-32-le"), "<u4")
    width = len(_WEIGHTS) + 1
    rows = np.repeat(np.arange(len(texts)) * width, heads.str.len_chars().to_numpy())
    cells = rows + _script_numbers().take(points, mode="clip")
    counts = np.bincount(cells, minlength=len(texts) * width).reshape(-1, width)
    letters = counts[:, 1:] * list(_WEIGHTS.values())
    totals = letters.sum(axis=1, keepdims=True)
    return ratio(letters, totals * (totals >= LEAST_LETTERS))


@cache
def _script_numbers() -> Ints:
    """For each code point of the basic plane: its script, counted from 1, or 0 for no letter."""
    plane = np.arange(1 << 16, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    characters = pl.Series(list(plane))
    members = [characters.str.contains(f"[{script}]").to_numpy() for script in _WEIGHTS]
    return np.select(members, range(1, len(members) + 1)).astype(np.uint8)
