"""Counts from a language model that reads the texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from textgauge.core.arrays import factorize
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.neural.checkpoint import Checkpoint
from textgauge.metrics.perplexity.saved import bytes_of, unscored_notes

Mask = Literal["token", "word"]


@dataclass(frozen=True)
class ModelLikelihood(Statistic):
    checkpoint: Checkpoint
    window: int
    stride: int = 1
    start_token: bool = False
    mask: Mask | None = None
    """None for a causal model."""

    def count(self, examples: Examples) -> Tally:
        texts, network = _required_texts(examples), self.checkpoint.load()
        from textgauge.metrics.neural import likelihood

        rule: likelihood.Rule
        if self.mask:
            rule = likelihood.Masking(self.window, rest_of_word=self.mask == "word")
        else:
            start = likelihood.start_token(network) if self.start_token else None
            rule = likelihood.LeftToRight(self.window, self.stride, start)
        distinct, (place,) = factorize(texts)
        # Texts of like length pad least.
        order = distinct.str.len_bytes().arg_sort(descending=True).to_numpy()
        found = likelihood.likelihoods(network, distinct[order].to_list(), rule)
        rows = np.argsort(order)[place]
        counts = {name: values[rows] for name, values in found.items()}
        return Tally(len(examples), {**counts, "bytes": bytes_of(texts)})

    def notes(self, totals: Totals) -> Iterable[Note]:
        yield from unscored_notes(totals)
        if count := int(totals["windowed"][0]):
            yield Note(
                "{count:text is|texts are} longer than the window of {window:,} tokens; a sliding "
                "window scored each token once",
                "{count:,} 条文本超过 {window:,} 个词元的窗口，已用滑动窗口为每个词元各评分一次",
                count=count,
                window=self.window,
            )
        if count := int(totals["unknown"][0]):
            yield Note(
                "{count:token is|tokens are} unknown to the model; all such tokens look alike to "
                "it, which flatters the score",
                "{count:,} 个词元不在模型的词表中；模型无法区分它们，分数会偏乐观",
                count=count,
            )


def texts_of(examples: Examples) -> pl.Series | None:
    """What a model would score: the texts, those of saved numbers, or numbers that are text."""
    if examples.prediction.dtype == pl.String:
        return examples.prediction
    return next((examples[name] for name in ("text", "verbatim") if name in examples), None)


def _required_texts(examples: Examples) -> pl.Series:
    texts = texts_of(examples)
    if texts is None or texts.null_count():
        raise InputError(
            "the input holds log-probabilities, and no text for a model to score",
            "Leave out model= to score them as they are.",
        )
    return texts
