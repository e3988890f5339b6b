"""Texts that say the same as another, give or take a particle, a typo or an order number.

Two texts are near duplicates when their runs of three UTF-8 bytes mostly agree (by Dice's
coefficient). A Chinese character is three bytes, so it weighs about as much as a short word, and no
tokenizer is needed. Edit distance, which is far faster in bulk, finds the pairs worth testing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Indel

from textgauge.core.arrays import Bools
from textgauge.core.errors import InputError

_ENDS = 32
"""Of a long text, only so many characters at each end are used to find pairs."""
_SLACK = 0.1
_MOST_TESTED = 8
_MOST_CELLS = 2**25


def bare(texts: pl.Series) -> pl.Series:
    """Less case, width, spacing, punctuation and emoji, and with all long numbers alike."""
    folded = texts.fill_null("").str.normalize("NFKC").str.to_lowercase()
    kept = folded.str.replace_all(r"\d{8,}", "0").str.replace_all(r"[^\p{L}\p{N}\p{M}]+", "")
    return kept.zip_with(kept != "", folded.str.strip_chars())


@dataclass(frozen=True)
class Likeness:
    """Each method takes `bare` texts."""

    least: float = 0.8

    def __post_init__(self) -> None:
        if not 0.5 <= self.least <= 1:
            remedy = "Give 0.5 to 1, where 1 leaves out only exact duplicates."
            raise InputError(f"the similarity cannot be {self.least}", remedy)

    def near_any(self, texts: pl.Series, known: pl.Series) -> Bools:
        """Which of the `texts` are like one of the `known`."""
        found = np.zeros(len(texts), bool)
        for row, others in self._suspects(texts, known):
            found[row] = found[row] or self._is_near(texts[row], known[others[:_MOST_TESTED]])
        return found

    def near_earlier(self, texts: pl.Series) -> Bools:
        """Which are like an earlier one that is not itself left out."""
        suspects: dict[int, list[int]] = {}
        for row, others in self._suspects(texts, texts):
            suspects.setdefault(row, []).extend(other for other in others if other < row)
        found = np.zeros(len(texts), bool)
        for row in sorted(suspects):
            if kept := [other for other in suspects[row] if not found[other]]:
                found[row] = self._is_near(texts[row], texts[kept[:_MOST_TESTED]])
        return found

    def _suspects(self, texts: pl.Series, known: pl.Series) -> Iterator[tuple[int, list[int]]]:
        """For some texts, rows of `known` that may be like it, the likeliest first."""
        if self.least == 1 or not len(texts):
            return
        ours, theirs, step = _ends(texts).to_list(), _ends(known), _MOST_CELLS // len(texts)
        for start in range(0, len(known), step):
            scores = process.cdist(
                ours,
                theirs[start : start + step].to_list(),
                scorer=Indel.normalized_similarity,
                score_cutoff=self.least - _SLACK,
                score_multiplier=250,
                dtype=np.uint8,
                workers=pl.thread_pool_size(),
            )
            for row in np.flatnonzero(scores.any(axis=1)):
                columns = np.flatnonzero(scores[row])
                order = np.argsort(~scores[row, columns], kind="stable")[: 8 * _MOST_TESTED]
                yield int(row), (start + columns[order]).tolist()

    def _is_near(self, text: str, others: pl.Series | Sequence[str]) -> bool:
        ours = _triples(text)
        return any(
            2 * (ours & theirs).total() >= self.least * (ours.total() + theirs.total())
            for theirs in map(_triples, others)
        )


def _ends(texts: pl.Series) -> pl.Series:
    return texts.str.head(_ENDS) + texts.str.slice(_ENDS).str.tail(_ENDS)


def _triples(text: str) -> Counter[bytes]:
    data = text.encode()
    return Counter(data[at : at + 3] for at in range(max(len(data) - 2, 1)))
