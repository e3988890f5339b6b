"""BLEU (Papineni et al., 2002), as sacrebleu computes it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from textgauge.core.arrays import Floats, Numbers, ratio
from textgauge.core.errors import InputError
from textgauge.core.family import Definition
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import PERCENT, Scale
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.generation.base import Batch, TextStatistic, TokenizedMetric, check_order
from textgauge.text.ngrams import ngram_counts, overlap
from textgauge.text.tokens import Tokenizer

_SMOOTH_VALUES = {"floor": 0.1, "add-k": 1.0, "method4": 5.0}
PRETOKENIZED_SHARE = 0.2


@dataclass(frozen=True)
class BleuCounts(TextStatistic):
    tokenizer: Tokenizer
    order: int

    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        tokens = self.tokenizer.encode(batch.texts, batch.groups)
        predicted, gold = tokens.lengths[tokens.predictions], tokens.lengths[tokens.references]
        # The reference closest in length sets the brevity penalty; of two as close, the shorter.
        closest = tokens.best_pairs(-2 * np.abs(gold - predicted) - (gold > predicted))
        spaced_stop = batch.texts.str.ends_with(" .").to_numpy()
        return {
            "matches": overlap(tokens, self.order).pooled,
            "ngrams": ngram_counts(predicted[closest], self.order),
            "reference_length": gold[closest],
            "examples": np.ones(len(closest), np.bool_),
            "pretokenized": spaced_stop[batch.groups[:-1]],
            "width_clashes": tokens.width_clashes,
        }


@dataclass(frozen=True, kw_only=True)
class Bleu(TokenizedMetric):
    lowercase: bool = option(False, "Ignore letter case.")
    max_order: int = option(4, "The longest n-gram.")
    smooth: Literal["exp", "none", "floor", "add-k", "method4"] = option(
        "exp", "What stands in for an order with no match. method4 is NLTK's."
    )
    smooth_value: float | None = option(
        None, "The constant of floor (0.1), add-k (1) or method4 (5)."
    )
    effective_order: bool = option(
        False, "Leave out orders longer than every prediction, as one example's score always does."
    )

    spaced_tokenizer: ClassVar[Literal["13a"]] = "13a"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_order("max_order", self.max_order)
        if self.smooth_value is None:
            return
        if self.smooth not in _SMOOTH_VALUES:
            remedy = f"Use it with smooth={', '.join(_SMOOTH_VALUES)}."
            raise InputError(f"smooth={self.smooth} takes no smooth_value", remedy)
        if not self.smooth_value > 0:
            raise InputError(f"smooth_value cannot be {self.smooth_value}", "Use a number above 0.")

    @property
    def scale(self) -> Scale:
        return PERCENT

    @property
    def statistic(self) -> BleuCounts:
        return BleuCounts(self.tokenizer(lowercase=self.lowercase), self.max_order)

    def reduce(self, totals: Totals) -> Floats:
        return self._score(totals, self.effective_order)

    def per_example(self, tally: Tally) -> Floats:
        # NLTK has no effective order: method 4 smooths the orders that a short sentence lacks.
        return self._score(tally.rows(), self.effective_order or self.smooth != "method4")

    def _score(self, totals: Totals, effective_order: bool) -> Floats:
        precisions = self._precisions(totals["matches"], totals["ngrams"])
        absent = np.isnan(precisions)
        with np.errstate(divide="ignore"):
            logs = np.log(np.where(absent, float(effective_order), precisions)).sum(axis=1)
        mean = np.exp(ratio(logs, (~absent).sum(axis=1), -np.inf))
        score = np.minimum(100 * _brevity_penalty(totals) * mean, 100.0)
        score[totals["matches"][:, 0] == 0] = 0.0
        return np.where(totals["examples"] > 0, score, np.nan)

    def _precisions(self, matches: Floats, ngrams: Floats) -> Floats:
        """Each order's smoothed precision, or NaN where the predictions are too short for it."""
        value, missed = self._smooth_value or 0.0, matches == 0
        halving = 0.5 ** np.cumsum(missed, axis=1)
        match self.smooth:
            case "exp":
                matches = np.where(missed, halving, matches)
            case "floor":
                matches = np.where(missed, value, matches)
            case "add-k":
                added = value * (np.arange(self.max_order) > 0)
                matches, ngrams = matches + added, ngrams + added
            case "method4":
                ngrams = np.maximum(ngrams, 1)
                length = ngrams[:, :1]
                # For a single word, whose logarithm is 0, NLTK counts the other orders as right.
                stand_in = np.where(length > 1, halving * np.log(length) / value, 1.0)
                matches = np.where(missed, stand_in, matches)
        return ratio(matches, ngrams)

    @property
    def _smooth_value(self) -> float | None:
        return self.smooth_value or _SMOOTH_VALUES.get(self.smooth)

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), "smooth_value": self._smooth_value}

    def details(self, totals: Totals) -> Mapping[str, float]:
        precisions = 100 * ratio(totals["matches"], totals["ngrams"], 0.0)[0]
        return {
            **{f"precision_{n}": float(value) for n, value in enumerate(precisions, 1)},
            "brevity_penalty": float(_brevity_penalty(totals)[0]),
            "prediction_length": float(totals["ngrams"][0, 0]),
            "reference_length": float(totals["reference_length"][0]),
        }

    def check(self, totals: Totals) -> Iterable[Note]:
        yield from super().check(totals)
        if totals["matches"][0, 0] and not self.reduce(totals)[0] and not totals["ngrams"][0, -1]:
            yield Note(
                "BLEU is 0 because the predictions are too short to have {order}-grams; "
                "use chrf, or bleu(effective_order=true)",
                "预测太短，没有 {order}-gram，因此 BLEU 为 0；"
                "请改用 chrf 或 bleu(effective_order=true)",
                order=self.max_order,
            )
        spaced_stops = totals["pretokenized"][0] > PRETOKENIZED_SHARE * totals["examples"][0]
        if spaced_stops and self.tokenize in {"13a", "intl"}:
            yield Note(
                "{count:prediction ends|predictions end} in ' .', as tokenised text does; "
                "BLEU compares with published scores only on detokenised text",
                "{count} 条预测以“ .”结尾，像是已分过词；"
                "只有未分词文本的 BLEU 才能与已发表的分数比较",
                count=int(totals["pretokenized"][0]),
            )


def _brevity_penalty(totals: Totals) -> Floats:
    shortfall = ratio(totals["reference_length"], totals["ngrams"][:, 0], np.inf)
    return np.exp(np.minimum(1 - shortfall, 0.0))


DEFINITIONS = [
    Definition(
        "bleu",
        Bleu,
        "The geometric mean of the shares of the predictions' 1- to 4-grams that a reference has, "
        "lowered when the predictions are short. From 0 to 100.",
        "It gives nothing for a right answer in other words, and is noisy on single sentences. "
        "Scores compare only with the same test set, tokenizer and number of references.",
    )
]
