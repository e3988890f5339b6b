"""Translation edit rate, as sacrebleu computes it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import polars as pl

from textgauge.core.arrays import Numbers
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.options import option
from textgauge.core.scale import Scale
from textgauge.metrics.generation.base import (
    Batch,
    TextStatistic,
    TokenizedMetric,
    TokenizerName,
    refuse_long,
)
from textgauge.metrics.generation.error_rate import MOST_TOKENS, ErrorRate
from textgauge.text.normalize import fold_width
from textgauge.text.ter import shift_edits
from textgauge.text.tercom import Tercom
from textgauge.text.tokens import Tokenizer


@dataclass(frozen=True)
class TerCounts(TextStatistic):
    """The fewest edits to any reference, and the references' mean length."""

    tokenizer: Tokenizer
    tercom: Tercom

    effort: ClassVar[int] = 10

    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        tokens = self.tokenizer.encode(self._prepare(batch), batch.groups)
        refuse_long(batch, tokens.lengths, MOST_TOKENS, "tokens")
        gold = np.add.reduceat(tokens.lengths[tokens.references], tokens.first_pairs)
        return {
            "edits": np.minimum.reduceat(shift_edits(tokens), tokens.first_pairs),
            "reference_length": gold / (np.diff(batch.groups) - 1),
            "width_clashes": tokens.width_clashes,
        }

    def _prepare(self, batch: Batch) -> pl.Series:
        texts = fold_width(batch.texts) if self.tokenizer.fold_width else batch.texts
        if not self.tercom.normalized:
            return self.tercom.prepare(texts)
        texts = self.tercom.prepare(texts.str.to_lowercase() if self.tokenizer.lowercase else texts)
        # sacrebleu normalises a reference twice, and the second time can split more: it's.
        predictions = batch.groups[:-1]
        return self.tercom.prepare(texts).scatter(predictions, texts.gather(predictions))


@dataclass(frozen=True, kw_only=True)
class Ter(ErrorRate, TokenizedMetric):
    case_sensitive: bool = option(False, "Keep letter case.")
    normalized: bool = option(False, "Split off punctuation, as Tercom does.")
    no_punct: bool = option(False, "Delete the commonest punctuation.")
    asian_support: bool = option(
        False, "Extend normalized to Han characters, and no_punct to East Asian punctuation."
    )

    spaced_tokenizer: ClassVar[Literal["none"]] = "none"
    chinese_tokenizer: ClassVar[TokenizerName] = "zh"

    @property
    def scale(self) -> Scale:
        return Scale(0.0, 100.0, open_ended=True)

    @property
    def statistic(self) -> TerCounts:
        return TerCounts(
            self.tokenizer(lowercase=not self.case_sensitive),
            Tercom(self.normalized, self.no_punct, self.asian_support),
        )

    def settle(self, examples: Examples) -> Self:
        # With both options Tercom splits Chinese itself, and a second split would change its score.
        splits_itself = self.normalized and self.asian_support and not self.dictionary
        if splits_itself and self.tokenize == "auto":
            return replace(self, tokenize="none").settle(examples)
        return super().settle(examples)


DEFINITIONS = [
    Definition(
        "ter",
        Ter,
        "Translation edit rate: the words to substitute, delete and insert and the phrases to "
        "move, per 100 words of the references. Lower is better, and it can pass 100.",
        "A right translation in other words still needs edits, and every edit costs the same. "
        "Scores compare only with the same test set, tokenizer and number of references.",
    )
]
