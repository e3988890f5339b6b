"""The counts behind BERTScore. Importing this does not import torch."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Numbers, offsets_of, ratio
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.neural.checkpoint import MOSTLY, Checkpoint

if TYPE_CHECKING:
    from textgauge.metrics.neural.embeddings import Encoder

Part = Literal["f1", "precision", "recall"]

MOST_CHARACTERS = 200_000
"""In one text. Matching takes time in the product of two texts' lengths."""


@dataclass(frozen=True)
class Idf:
    """How many of the references hold each token id."""

    documents: int
    frequencies: bytes = field(repr=False)

    @property
    def weights(self) -> Floats:
        return np.log((self.documents + 1) / (np.frombuffer(self.frequencies, np.int64) + 1))

    def __str__(self) -> str:
        return f"{self.documents}-{hashlib.sha256(self.frequencies).hexdigest()[:8]}"


@dataclass(frozen=True)
class Similarity(Statistic):
    """Precision, recall and F1, each against the reference that suits it best.

    ``tokens`` and ``unknown`` have a column for the prediction and one for the references.
    """

    checkpoint: Checkpoint
    layer: int
    window: int
    prefix_space: bool
    idf: Idf | None

    def encoder(self) -> "Encoder":
        network = self.checkpoint.load()
        from textgauge.metrics.neural.embeddings import Encoder

        return Encoder(network, self.layer, self.window, self.prefix_space)

    def of_pairs(self, pairs: Sequence[tuple[str, str]]) -> dict[str, Numbers]:
        """The counts of each (prediction, reference)."""
        encoder = self.encoder()
        from textgauge.metrics.neural.matching import compare

        counts = compare(encoder, pairs, self.idf.weights if self.idf else encoder.even_weights())
        precision, recall = counts.pop("matched").T
        f1 = ratio(2 * precision * recall, precision + recall, 0.0)
        return {"precision": precision, "recall": recall, "f1": f1, **counts}

    def count(self, examples: Examples) -> Tally:
        _refuse_long_texts(examples)
        firsts = offsets_of(examples.reference.list.len().clip(1).to_numpy())[:-1]
        found = self.of_pairs(pairs_of(examples))
        answered = examples.prediction.is_not_null().to_numpy()
        tokens, unknown = found["tokens"], found["unknown"]
        flags = {
            "windowed": found["windowed"].any(axis=1),
            "unreadable": (unknown > MOSTLY * tokens).any(axis=1),
        }
        counts = {
            **{
                name: np.maximum.reduceat(found[name], firsts) * answered for name in get_args(Part)
            },
            **{name: np.maximum.reduceat(flags[name], firsts) for name in flags},
            "tokens": np.add.reduceat(tokens, firsts),
            "unknown": np.add.reduceat(unknown, firsts),
            "examples": np.ones(len(examples)),
        }
        return Tally(len(examples), counts)

    def notes(self, totals: Totals) -> Iterable[Note]:
        if count := int(totals["windowed"][0]):
            yield Note(
                "{count:example has|examples have} a text of more than {window:,} tokens, "
                "which BERTScore read in overlapping windows",
                "{count:,} 条样本的文本超过 {window:,} 个词元，BERTScore 以重叠窗口分段读取",
                count=count,
                window=self.window,
            )
        if count := int(totals["unreadable"][0]):
            yield Note(
                "{count:example has|examples have} a text that is mostly unknown to BERTScore's "
                "model; its unknown tokens match nothing",
                "{count:,} 条样本的文本大部分不在 BERTScore 模型的词表中，其未知词元按未匹配计",
                count=count,
            )


def references_of(examples: Examples) -> pl.Series:
    """All references, end to end. An example with none has an empty one."""
    return examples.reference.explode(empty_as_null=True).fill_null("").str.strip_chars()


def pairs_of(examples: Examples) -> list[tuple[str, str]]:
    """Each prediction with each of its references."""
    row = np.repeat(np.arange(len(examples)), examples.reference.list.len().clip(1).to_numpy())
    predictions = examples.prediction.fill_null("").str.strip_chars()[row]
    return list(zip(predictions, references_of(examples), strict=True))


def _refuse_long_texts(examples: Examples) -> None:
    lengths = {
        "prediction": examples.prediction.str.len_chars(),
        "reference": examples.reference.list.eval(pl.element().str.len_chars()).list.max(),
    }
    for role, length in lengths.items():
        if len(rows := (length > MOST_CHARACTERS).arg_true()):
            problem = f"the text is past BERTScore's limit of {MOST_CHARACTERS:,} characters"
            raise examples.error_at(rows[0], problem, "Score it in sections.", role=role)
