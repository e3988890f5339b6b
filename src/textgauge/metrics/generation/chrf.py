"""chrF and chrF++ (Popović, 2015 and 2017), as sacrebleu computes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textgauge.core.arrays import Floats, Numbers, ratio
from textgauge.core.errors import InputError
from textgauge.core.family import Definition
from textgauge.core.options import option
from textgauge.core.scale import PERCENT, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.generation.base import Batch, TextMetric, TextStatistic, check_order
from textgauge.text.ngrams import ngram_counts, overlap
from textgauge.text.tokens import Tokenizer

_EPSILON = 1e-16
MOST_BETA = 100


@dataclass(frozen=True, kw_only=True)
class Chrf(TextMetric, TextStatistic):
    """It is its own statistic, because every option bears on which reference is the best."""

    char_order: int = option(6, "The longest character n-gram.")
    word_order: int = option(0, "The longest word n-gram.")
    beta: float = option(2.0, "How many times more recall weighs than precision.")
    lowercase: bool = option(False, "Ignore letter case.")
    whitespace: bool = option(False, "Count white space as characters.")
    eps_smoothing: bool = option(False, "Average an F-score per order, as NLTK and Moses do.")

    effort: ClassVar[int] = 3

    def __post_init__(self) -> None:
        check_order("char_order", self.char_order)
        check_order("word_order", self.word_order, least=0)
        if not 0 < self.beta <= MOST_BETA:
            raise InputError(f"beta cannot be {self.beta}", f"Use above 0, up to {MOST_BETA}.")

    @property
    def scale(self) -> Scale:
        return PERCENT

    @property
    def statistic(self) -> "Chrf":
        return self

    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        levels = {"char+space" if self.whitespace else "char": self.char_order}
        if self.word_order:
            levels["chrf++"] = self.word_order
        parts = []
        for name, order in levels.items():
            tokenizer = Tokenizer(name, self.lowercase, self.fold_width)
            tokens = tokenizer.encode(batch.texts, batch.groups)
            gold = ngram_counts(tokens.lengths[tokens.references], order)
            # An order that the reference is too short for is not held against the prediction.
            predicted = ngram_counts(tokens.lengths[tokens.predictions], order) * (gold > 0)
            parts.append((overlap(tokens, order).matches, predicted, gold))
        matches, predicted, gold = map(np.hstack, zip(*parts, strict=True))
        if len(matches) > batch.size:
            best = tokens.best_pairs(self._score(matches, predicted, gold))
            matches, predicted, gold = matches[best], predicted[best], gold[best]
        return {
            "matches": matches,
            "predicted": predicted,
            "gold": gold,
            "width_clashes": tokens.width_clashes,
        }

    def reduce(self, totals: Totals) -> Floats:
        score = self._score(totals["matches"], totals["predicted"], totals["gold"])
        return np.where(totals["gold"][:, 0] > 0, score, np.nan)

    def details(self, totals: Totals) -> Mapping[str, float]:
        precision, recall = _mean_shares(totals["matches"], totals["predicted"], totals["gold"])
        return {"precision": 100 * float(precision[0]), "recall": 100 * float(recall[0])}

    def _score(self, matches: Numbers, predicted: Numbers, gold: Numbers) -> Floats:
        if self.eps_smoothing:
            shares = ratio(matches, predicted, _EPSILON), ratio(matches, gold, _EPSILON)
            score = self._f_score(*shares).mean(axis=1)
        else:
            score = self._f_score(*_mean_shares(matches, predicted, gold))
        return np.asarray(np.minimum(100 * score, 100.0))

    def _f_score(self, precision: Floats, recall: Floats) -> Floats:
        weight = self.beta**2
        return ratio((1 + weight) * precision * recall, weight * precision + recall, 0.0)


@dataclass(frozen=True, kw_only=True)
class ChrfPlusPlus(Chrf):
    word_order: int = option(2, "The longest word n-gram.")


def _mean_shares(matches: Numbers, predicted: Numbers, gold: Numbers) -> tuple[Floats, Floats]:
    """Precision and recall, each averaged over the orders that both sides have."""
    orders = (predicted > 0).sum(axis=1)
    precision, recall = (ratio(matches, side, 0.0).sum(axis=1) for side in (predicted, gold))
    return ratio(precision, orders, 0.0), ratio(recall, orders, 0.0)


_MISLEADS = (
    "Unrelated text in the same alphabet scores about 20, and a wrong number or a lost 'not' costs "
    "almost nothing. Scores do not compare across languages."
)
DEFINITIONS = [
    Definition(
        "chrf",
        Chrf,
        "An F-score over character 1- to 6-grams that weighs recall twice. It needs no tokenizer "
        "and gives part credit for a word's other forms. From 0 to 100.",
        _MISLEADS,
    ),
    Definition(
        "chrf++",
        ChrfPlusPlus,
        "chrF with word 1- and 2-grams as well, so that word order counts for more. From 0 to 100.",
        f"{_MISLEADS} Its words end at spaces, so for Chinese use chrf.",
    ),
]
