"""What each character is to a tokenizer, as a table that the scanner reads."""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints
from textgauge.text.scripts import UNSPACED

# A kind is a set of these bits. Without PLAIN, what a character does depends on its neighbours.
PLAIN, KEPT, JOINS, NUMERIC = 1, 2, 4, 8
GAP = PLAIN
ALONE = PLAIN | KEPT
LETTER = PLAIN | KEPT | JOINS
DIGIT = LETTER | NUMERIC
POINT = 16  # stands alone, except inside a number
DASH = 32  # stands alone after a digit
EDGE = 64  # stands alone at one end of a word
HIDDEN = 128  # not there for the rule of a point beside it
KIND_BITS = 8

PAGE_BITS = 8
PAGES = (sys.maxunicode + 1) >> PAGE_BITS

SPACE = r"[\s\x1c-\x1f]"
"""What Python's ``str.split`` splits at."""

Rules = Sequence[tuple[str, int]]

_ANY = "(?s)."
_MTEVAL: Rules = [
    (SPACE, GAP),
    ("[0-9]", DIGIT),
    ("[.,]", POINT),
    ("-", DASH),
    ("[[:punct:]&&[^']]", ALONE),
    (_ANY, LETTER),
]
# sacrebleu means to list the Han characters above U+FFFF, but takes in U+2001 to U+2A6D instead.
_SACREBLEU_CHINESE = (
    r"[\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5"
    r"\u4e00-\u9fbb\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef]"
)
_SPACED: dict[str, Rules] = {
    "13a": _MTEVAL,
    "none": [(SPACE, GAP), (_ANY, LETTER)],
    "words": [(r"[\p{L}\p{M}\p{N}]", LETTER), (_ANY, GAP)],
}
RULES: dict[str, Rules] = {
    **_SPACED,
    **{f"{name}+char": [(UNSPACED, ALONE), *rules] for name, rules in _SPACED.items()},
    "ascii": [("[a-z0-9]", LETTER), (_ANY, GAP)],
    "char": [(SPACE, GAP), (_ANY, ALONE)],
    "char+space": [(_ANY, ALONE)],
    "chrf++": [(SPACE, GAP), ("[[:punct:]]", EDGE), (_ANY, LETTER)],
    "intl": [(SPACE, GAP), (r"\p{N}", DIGIT), (r"\p{P}", POINT), (r"\p{S}", ALONE), (_ANY, LETTER)],
    "jieba": _SPACED["none"],
    "zh": [(SPACE, GAP), (_SACREBLEU_CHINESE, ALONE), *_MTEVAL],
}
"""For each tokenizer, a character's kind is that of the first pattern that it matches."""


class Alphabet:
    """For each code point, the character that it counts as, above its kind; 0 until learnt.

    All of Unicode would take longer to classify than most jobs take, so pages are learnt as met.
    """

    def __init__(self, rules: Rules, lowercase: bool) -> None:
        self.table = np.zeros(sys.maxunicode + 1, np.uint32)
        self._rules = rules
        self._lowercase = lowercase
        self.learn(np.array([0, ord("’") >> PAGE_BITS]))

    def learn(self, pages: Ints) -> None:
        points = ((pages[:, None] << PAGE_BITS) + np.arange(1 << PAGE_BITS)).ravel()
        characters = pl.Series("character", list(map(chr, points.tolist())))
        if self._lowercase:
            characters = characters.str.to_lowercase().str.head(1)
            counts_as = np.frombuffer(characters.str.join().item().encode("utf-32-le"), "<u4")
        else:
            counts_as = points
        matches = [characters.str.contains(pattern).to_numpy() for pattern, _ in self._rules]
        kinds = np.select(matches, [kind for _, kind in self._rules])
        self.table[points] = counts_as << KIND_BITS | kinds


@cache
def alphabet(name: str, lowercase: bool) -> Alphabet:
    return Alphabet(RULES[name], lowercase)
