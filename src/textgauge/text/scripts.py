"""How many texts are in a script that puts no spaces between its words."""

from typing import NamedTuple

import polars as pl

_HAN = r"\p{Han}"
_OTHERS = r"\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNSPACED = f"[{_HAN}{_OTHERS}]"

# Some six Latin letters make a word, so at this share Han characters outnumber the words.
LEAST_SHARE_OF_TEXT = 0.15
LEAST_SHARE_OF_KANA = 0.15
SAMPLE = 500
HEAD = 300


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
