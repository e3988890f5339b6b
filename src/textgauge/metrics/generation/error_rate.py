"""Word and character error rates, pooled over the test set as jiwer pools them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from textgauge.core.arrays import Floats, Ints, Numbers, ratio
from textgauge.core.family import Definition
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import Scale
from textgauge.core.tally import Totals
from textgauge.metrics.generation.base import (
    Batch,
    TextMetric,
    TextStatistic,
    TokenizedMetric,
    announce_slow,
    refuse_long,
)
from textgauge.text.distance import Distance, edit_distances
from textgauge.text.tokens import Tokenizer, Tokens

MOST_TOKENS = 500_000
# A pair with this many cells in its table takes about a second.
SLOW_CELLS = 10**10


def distances(batch: Batch, tokens: Tokens, distance: Distance = "levenshtein") -> Ints:
    """Each pair's edit distance. The work is quadratic, so a long wait is announced or refused."""
    refuse_long(batch, tokens.lengths, MOST_TOKENS, "tokens")
    announce_slow(batch, tokens, SLOW_CELLS, "its edit distance may take up to a minute")
    return edit_distances(tokens, distance)


@dataclass(frozen=True)
class EditCounts(TextStatistic):
    """The edits to the reference that gives the lowest rate."""

    tokenizer: Tokenizer
    no_punct: bool

    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        texts = batch.texts.str.replace_all(r"\p{P}+", "") if self.no_punct else batch.texts
        tokens = self.tokenizer.encode(texts.str.strip_chars(), batch.groups)
        edits, gold = distances(batch, tokens), tokens.lengths[tokens.references]
        best = tokens.best_pairs(-edits / np.maximum(gold, 1))
        return {
            "edits": edits[best],
            "reference_length": gold[best],
            "width_clashes": tokens.width_clashes,
        }


@dataclass(frozen=True, kw_only=True)
class ErrorRate(Metric):
    """The count ``edits`` over the count ``reference_length``."""

    higher_is_better: ClassVar[bool] = False

    @property
    def scale(self) -> Scale:
        return Scale(0.0, 1.0, open_ended=True)

    def reduce(self, totals: Totals) -> Floats:
        return self.scale.high * ratio(totals["edits"], totals["reference_length"])

    def why_undefined(self, totals: Totals) -> Note:
        return Note("the references have no tokens", "参考文本中没有可计数的词或字")

    def details(self, totals: Totals) -> Mapping[str, float]:
        return {name: float(totals[name][0]) for name in ("edits", "reference_length")}


@dataclass(frozen=True, kw_only=True)
class Wer(ErrorRate, TokenizedMetric):
    lowercase: bool = option(False, "Ignore letter case.")
    no_punct: bool = option(False, "Delete all punctuation first.")

    spaced_tokenizer: ClassVar[Literal["none"]] = "none"

    @property
    def statistic(self) -> EditCounts:
        return EditCounts(self.tokenizer(lowercase=self.lowercase), self.no_punct)


@dataclass(frozen=True, kw_only=True)
class Cer(ErrorRate, TextMetric):
    lowercase: bool = option(False, "Ignore letter case.")
    no_punct: bool = option(False, "Delete all punctuation first.")
    whitespace: bool = option(True, "Count the spaces inside a text as characters.")

    @property
    def statistic(self) -> EditCounts:
        name = "char+space" if self.whitespace else "char"
        return EditCounts(Tokenizer(name, self.lowercase, self.fold_width), self.no_punct)


DEFINITIONS = [
    Definition(
        "wer",
        Wer,
        "Word error rate: the words to substitute, delete and insert, over the words of the "
        "references. Lower is better, and insertions can take it past 1.",
        "A lost 'not' costs no more than a lost 'the', and letter case and punctuation count "
        "unless turned off. For Chinese it depends on how words are cut; cer does not.",
    ),
    Definition(
        "cer",
        Cer,
        "Character error rate: the characters to substitute, delete and insert, over the "
        "characters of the references. Lower is better, and insertions can take it past 1.",
        "One wrong character can spoil a name or an amount and hardly show. Spaces count, so set "
        "whitespace=false if only one side is cut into words.",
    ),
]
