"""Counts from log-probabilities that were saved earlier."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, Ints, offsets_of
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Tally, Totals
from textgauge.text.lists import flatten

ROUNDING = 1e-3
"""How far above zero half precision can push the log of a certain token."""
PLACEHOLDER = -9999.0
"""OpenAI's and vLLM's servers write this where they have no value."""


@dataclass(frozen=True)
class SavedLikelihood(Statistic):
    def count(self, examples: Examples) -> Tally:
        values, lengths = _values_of(examples)
        row = np.repeat(np.arange(len(examples)), lengths)
        # Nothing comes before a text's first token, so servers give it no probability.
        unscored = np.isnan(values) & (np.arange(len(values)) == offsets_of(lengths)[row])
        values, scored = values[~unscored], row[~unscored]
        _check(examples, values, scored)
        tokens = np.bincount(scored, minlength=len(examples))
        counts = {
            "nats": np.bincount(scored, -np.minimum(values, 0), minlength=len(examples)),
            "tokens": tokens,
            "unscored": lengths - tokens,
            "bytes": bytes_of(examples["text"]) if "text" in examples else np.zeros(len(examples)),
        }
        return Tally(len(examples), {**counts, "textless": (counts["bytes"] == 0) & (tokens > 0)})

    def notes(self, totals: Totals) -> Iterable[Note]:
        return unscored_notes(totals)


def bytes_of(texts: pl.Series) -> Ints:
    return texts.str.len_bytes().fill_null(0).to_numpy().astype(np.int64)


def unscored_notes(totals: Totals) -> Iterable[Note]:
    if count := int(totals["unscored"][0]):
        yield Note(
            "the first token of {count:text has|texts have} no probability, and is left out",
            "{count:,} 条文本的首个词元没有概率，未计入",
            count=count,
        )


def _values_of(examples: Examples) -> tuple[Floats, Ints]:
    """All numbers end to end, and each example's count of them."""
    lists = examples.prediction
    if lists.dtype == pl.String:
        strays = examples.frame.get_column("stray", default=lists)
        row = strays.is_not_null().arg_max() or 0
        raise examples.error_at(
            row,
            f"{(strays[row] or lists[row])[:40]!r} is not a log-probability",
            "To score text, name a model, as in perplexity(model=gpt2).",
            role="prediction",
        )
    values, lengths = flatten(lists)
    return values.cast(pl.Float64).to_numpy(), lengths


def _check(examples: Examples, values: Floats, row: Ints) -> None:
    def refuse(wrong: Bools, problem: str, remedy: str) -> None:
        if wrong.any():
            at = int(wrong.argmax())
            raise examples.error_at(
                int(row[at]), problem.format(values[at]), remedy, role="prediction"
            )

    refuse(np.isnan(values), "a token has no log-probability", "Only the first may be null.")
    refuse(
        values > ROUNDING,
        "{:g} is above zero, so it is not a log-probability",
        "Negate losses, and take the natural logarithm of probabilities. To score text, name a "
        "model, as in perplexity(model=gpt2).",
    )
    refuse(
        values <= PLACEHOLDER,
        "{:g} stands for a probability that was lost, and would make the score infinite",
        "Save each token's own log-probability, from a log-softmax in float32.",
    )
