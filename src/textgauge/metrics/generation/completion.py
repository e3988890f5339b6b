"""Exact match and edit similarity, the usual scores of code completion."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from textgauge.core.arrays import Numbers, ratio
from textgauge.core.family import Definition
from textgauge.core.options import option
from textgauge.metrics.generation.base import Batch, TextMetric, TextStatistic
from textgauge.metrics.generation.error_rate import distances
from textgauge.metrics.mean import Mean
from textgauge.text.distance import Distance
from textgauge.text.normalize import fold_width
from textgauge.text.tokens import Tokenizer


@dataclass(frozen=True, kw_only=True)
class Likeness(Mean, TextMetric, TextStatistic):
    """The mean of each prediction's likeness to its nearest reference."""

    lowercase: bool = option(False, "Ignore letter case.")
    whitespace: Literal["trim", "keep", "collapse"] = option(
        "trim", "trim ignores white space at the ends; collapse also makes each run one space."
    )

    @abstractmethod
    def likeness(self, batch: Batch) -> Numbers:
        """A number from 0 to 1 for each example."""

    @property
    def statistic(self) -> TextStatistic:
        return self

    @property
    def column(self) -> str:
        return "likeness"

    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        likeness = self.likeness(batch._replace(texts=self._prepare(batch.texts)))
        return {"likeness": likeness, "examples": np.ones(len(likeness), np.bool_)}

    def _prepare(self, texts: pl.Series) -> pl.Series:
        texts = texts.str.replace_all("\r\n", "\n", literal=True)
        if self.fold_width:
            texts = fold_width(texts)
        if self.lowercase:
            texts = texts.str.to_lowercase()
        if self.whitespace == "collapse":
            texts = texts.str.replace_all(r"\s+", " ")
        return texts if self.whitespace == "keep" else texts.str.strip_chars()


@dataclass(frozen=True, kw_only=True)
class ExactMatch(Likeness):
    binary: ClassVar[bool] = True

    def likeness(self, batch: Batch) -> Numbers:
        starts = batch.groups[:-1]
        predictions = batch.texts.gather(np.repeat(starts, np.diff(batch.groups)))
        # One of a group's equal texts is the prediction itself.
        return np.add.reduceat((batch.texts == predictions).to_numpy(), starts, dtype=np.int64) > 1


@dataclass(frozen=True, kw_only=True)
class EditSimilarity(Likeness):
    distance: Distance = option(
        "levenshtein", "indel allows no substitution and divides by both lengths, as fuzz.ratio."
    )

    def likeness(self, batch: Batch) -> Numbers:
        tokens = Tokenizer("char+space").encode(batch.texts, batch.groups)
        predicted, gold = tokens.lengths[tokens.predictions], tokens.lengths[tokens.references]
        worst = predicted + gold if self.distance == "indel" else np.maximum(predicted, gold)
        similarity = 1 - ratio(distances(batch, tokens, self.distance), worst, 0.0)
        return np.maximum.reduceat(similarity, tokens.first_pairs)


DEFINITIONS = [
    Definition(
        "exact_match",
        ExactMatch,
        "The share of predictions that equal a reference, apart from white space at the ends.",
        "A right answer that is written another way counts as wrong, and a near miss is no better "
        "than nonsense. The longer the texts, the less it says.",
    ),
    Definition(
        "edit_similarity",
        EditSimilarity,
        "One less the characters to substitute, delete and insert, over the length of the longer "
        "text; the mean over examples. It says how much typing a completion saves.",
        "Code that differs by one operator is nearly the same text and quite another program.",
    ),
]
