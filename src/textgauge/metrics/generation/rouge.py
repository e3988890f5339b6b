"""ROUGE (Lin, 2004): rouge-score's arithmetic, on tokens of any script."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from textgauge.core.arrays import Ints, Numbers, ratio
from textgauge.core.family import Definition
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.tally import Totals
from textgauge.metrics.generation.base import (
    Batch,
    TextStatistic,
    TokenizedMetric,
    announce_slow,
    refuse_long,
)
from textgauge.metrics.mean import Mean
from textgauge.text.lcs import lcs_lengths, union_lcs_lengths
from textgauge.text.ngrams import overlap
from textgauge.text.tokens import Sentences, Tokenizer, Tokens

Variant = Literal["1", "2", "L", "Lsum"]
Part = Literal["f1", "precision", "recall"]

MOST_TOKENS = 200_000
MOST_SENTENCE_TOKENS = 10_000
MOST_SENTENCES = 10_000
# Products of two texts' lengths at which comparing them takes about a second.
_SLOW = {"L": 150_000**2, "Lsum": 40_000**2}
# These look across a sentence's end, so tokens made by sentence will not do for the whole text.
_NEED_WHOLE_TEXT = {"13a", "13a+char", "zh", "intl"}


@dataclass(frozen=True)
class RougeCounts(TextStatistic):
    """Each example's scores against its best reference, chosen by F1 for each variant."""

    tokenizer: Tokenizer
    wanted: frozenset[tuple[Variant, Part]]
    sentences: Sentences | None

    def fuse(self, other: Statistic) -> "RougeCounts | None":
        if not isinstance(other, RougeCounts) or other.tokenizer != self.tokenizer:
            return None
        if self.sentences != other.sentences and (
            (self.sentences and other.sentences) or self.tokenizer.name in _NEED_WHOLE_TEXT
        ):
            return None
        sentences = self.sentences or other.sentences
        return replace(self, wanted=self.wanted | other.wanted, sentences=sentences)

    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        tokens = self.tokenizer.encode(batch.texts, batch.groups, self.sentences)
        longest_reference = np.maximum.reduceat(
            tokens.lengths[tokens.references], tokens.first_pairs
        )
        counts: dict[str, Numbers] = {
            "examples": np.ones(batch.size, np.bool_),
            "no_tokens": longest_reference == 0,
            "one_token": longest_reference == 1,
            "width_clashes": tokens.width_clashes,
        }
        for variant, matches in self._matches(tokens, batch).items():
            sizes = np.maximum(tokens.lengths - (variant == "2"), 1)
            precision = matches / sizes[tokens.predictions]
            recall = matches / sizes[tokens.references]
            f1 = ratio(2 * precision * recall, precision + recall, 0.0)
            best = tokens.best_pairs(f1)
            parts = {"f1": f1, "precision": precision, "recall": recall}
            counts |= {f"{v} {part}": parts[part][best] for v, part in self.wanted if v == variant}
        return counts

    def _matches(self, tokens: Tokens, batch: Batch) -> Mapping[Variant, Ints]:
        variants = {variant for variant, _ in self.wanted}
        matches: dict[Variant, Ints] = {}
        if variants & {"1", "2"}:
            shared = overlap(tokens, 2).matches
            matches = {"1": shared[:, 0], "2": shared[:, 1]}
        if "L" in variants:
            _check_length(tokens, batch, "L")
            matches["L"] = lcs_lengths(tokens)
        if "Lsum" in variants:
            _check_sentences(tokens, batch)
            _check_length(tokens, batch, "Lsum")
            matches["Lsum"] = union_lcs_lengths(tokens)
        return {variant: found for variant, found in matches.items() if variant in variants}


def _check_length(tokens: Tokens, batch: Batch, variant: Variant) -> None:
    refuse_long(batch, tokens.lengths, MOST_TOKENS, f"tokens for rouge{variant}")
    announce_slow(batch, tokens, _SLOW[variant], f"its rouge{variant} will take some seconds")


def _check_sentences(tokens: Tokens, batch: Batch) -> None:
    refuse_long(batch, np.diff(tokens.first_sentences), MOST_SENTENCES, "sentences for rougeLsum")
    longest = np.maximum.reduceat(np.diff(tokens.sentence_offsets), tokens.first_sentences[:-1])
    refuse_long(batch, longest, MOST_SENTENCE_TOKENS, "tokens in one sentence for rougeLsum")


@dataclass(frozen=True, kw_only=True)
class Rouge(TokenizedMetric, Mean):
    variant: Variant
    lowercase: bool = option(True, "Ignore letter case, as words and ascii always do.")
    stem: bool = option(False, "Reduce English words to their Porter stems.")
    part: Part = option("f1", "Which of the three scores to report.")

    spaced_tokenizer: ClassVar[Literal["words"]] = "words"

    @property
    def statistic(self) -> RougeCounts:
        tokenizer = self.tokenizer(lowercase=self.lowercase, stem=self.stem)
        return RougeCounts(tokenizer, frozenset({(self.variant, self.part)}), None)

    @property
    def column(self) -> str:
        return f"{self.variant} {self.part}"

    def check(self, totals: Totals) -> Iterable[Note]:
        yield from super().check(totals)
        if count := int(totals["no_tokens"][0]):
            yield Note(
                "in {count:example|examples} the reference has no letter or digit to match, "
                "so ROUGE is 0 there",
                "{count} 条样本的参考文本没有可匹配的文字或数字，其 ROUGE 为 0",
                count=count,
            )
        if self.variant == "2" and (count := int(totals["one_token"][0])):
            yield Note(
                "in {count:example|examples} the reference is a single token, "
                "so rouge2 is 0 there even for a perfect prediction",
                "{count} 条样本的参考文本只有一个词，即使预测完全正确，其 rouge2 也为 0",
                count=count,
            )


@dataclass(frozen=True, kw_only=True)
class SummaryRouge(Rouge):
    sentences: Sentences = option(
        "auto", "auto splits at line breaks, or else after stops; lines only at line breaks."
    )

    @property
    def statistic(self) -> RougeCounts:
        return replace(super().statistic, sentences=self.sentences)


_MISLEADS = (
    "It counts shared words, not facts: a summary that reverses the meaning can score high, and a "
    "good one in other words low. Recall rewards length. Scores compare only with one tokenizer."
)
DEFINITIONS = [
    Definition(f"rouge{variant}", kind, f"{measures} From 0 to 1.", _MISLEADS, {"variant": variant})
    for variant, kind, measures in [
        ("1", Rouge, "The mean F1 of the words that a prediction shares with its reference."),
        ("2", Rouge, "The mean F1 of shared pairs of adjacent words."),
        ("L", Rouge, "The mean F1 of the longest run of shared words in order, gaps allowed."),
        ("Lsum", SummaryRouge, "rougeL sentence by sentence, so that their order is free."),
    ]
]
