"""Perplexity and its kin. Each pools the log-probabilities of all tokens, then divides once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import inf, log
from typing import ClassVar, Self

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import Scale
from textgauge.core.tally import Tally, Totals
from textgauge.metrics.neural.checkpoint import ModelMetric, Purpose
from textgauge.metrics.perplexity.predicted import Mask, ModelLikelihood
from textgauge.metrics.perplexity.saved import SavedLikelihood

_USE_BYTES = "Compare bits_per_byte, which does not depend on the tokenizer."


@dataclass(frozen=True, kw_only=True)
class _Likelihood(ModelMetric):
    """Per token, with or without a model."""

    higher_is_better: ClassVar[bool] = False
    purpose: ClassVar[Purpose]
    rule: ClassVar[str]
    """The option that says what is predicted from what."""

    @property
    def scale(self) -> Scale:
        return Scale(1.0, inf, "log")

    def reduce(self, totals: Totals) -> Floats:
        with np.errstate(over="ignore"):
            perplexity = np.exp(ratio(totals["nats"], totals["tokens"]))
        return np.where(np.isinf(perplexity), np.nan, perplexity)

    def settle(self, examples: Examples) -> Self:
        if self.model is None or self.identity:
            return self
        network = self.checkpoint(self.purpose).load()
        return replace(self, identity=network.identity, window=network.window(self.window))

    def check(self, totals: Totals) -> Iterable[Note]:
        if self.identity:
            self.identity.refuse_unreadable(totals["unknown"][0], totals["tokens"][0], "texts")
        return ()

    def check_comparable(self, other: Self) -> None:
        """The models may differ, since they are what is compared."""
        ours, theirs = self.identity, other.identity
        if not (ours and theirs):
            return
        if getattr(self, self.rule) != getattr(other, self.rule):
            raise InputError(f"the runs differ in {self.rule}=", "Score both with the same one.")
        if ours.vocabulary != theirs.vocabulary:
            self._refuse_other_tokens(f"{ours.model} and {theirs.model} have different tokenizers")

    def check_paired(self, baseline: Tally, candidate: Tally) -> None:
        """Saved numbers name no tokenizer, so only their counts can show that it differs."""
        if all("windowed" in tally.rows() for tally in (baseline, candidate)):
            return
        ours, theirs = baseline.rows()["tokens"], candidate.rows()["tokens"]
        if len(rows := np.flatnonzero(ours != theirs)):
            self._refuse_other_tokens(
                f"example {rows[0] + 1} has {ours[rows[0]]:,.0f} tokens in the baseline and "
                f"{theirs[rows[0]]:,.0f} in the candidate, so the tokenizers or the texts differ"
            )

    def why_undefined(self, totals: Totals) -> Note:
        if totals["tokens"][0]:
            return Note("it is too large to write down", "数值过大，无法表示")
        return Note("there are no tokens to score", "没有可评分的词元")

    def details(self, totals: Totals) -> Mapping[str, float]:
        return {"tokens": int(totals["tokens"][0])}

    def settings(self) -> Mapping[str, object]:
        return {"source": "saved"} if self.model is None else super().settings()

    def _refuse_other_tokens(self, cause: str) -> None:
        raise InputError(f"{cause}, and {self.name} per token does not compare", _USE_BYTES)


@dataclass(frozen=True, kw_only=True)
class Perplexity(_Likelihood):
    stride: int | None = option(None, "How far the window moves; half its length by default.")
    start_token: bool = option(True, "Open each text with one, so that its first token is scored.")

    purpose: ClassVar[Purpose] = "causal"
    rule: ClassVar[str] = "start_token"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stride is not None and not 1 <= self.stride <= (self.window or inf):
            remedy = f"Use 1 to {self.window or 'the length of the window'}."
            raise InputError(f"stride cannot be {self.stride}", remedy)

    @property
    def statistic(self) -> Statistic:
        if self.model is None or self.window is None or self.stride is None:
            return SavedLikelihood()
        checkpoint = self.checkpoint(self.purpose)
        return ModelLikelihood(checkpoint, self.window, self.stride, self.start_token)

    def settle(self, examples: Examples) -> Self:
        settled = super().settle(examples)
        if settled.window is None or settled.stride:
            return settled
        return replace(settled, stride=settled.window // 2)


@dataclass(frozen=True, kw_only=True)
class BitsPerByte(Perplexity):
    @property
    def scale(self) -> Scale:
        return Scale(0.0, inf, "log")

    def reduce(self, totals: Totals) -> Floats:
        return ratio(totals["nats"], totals["bytes"] * log(2))

    def check(self, totals: Totals) -> Iterable[Note]:
        if "textless" in totals and (count := int(totals["textless"][0])):
            raise InputError(
                f"bits_per_byte needs the texts, and {count:,} of the examples have none",
                "Give them with -r, or in a column named text.",
            )
        return super().check(totals)

    def details(self, totals: Totals) -> Mapping[str, float]:
        return {**super().details(totals), "bytes": int(totals["bytes"][0])}

    def _refuse_other_tokens(self, cause: str) -> None:
        """Bytes are the same whatever the tokens."""


@dataclass(frozen=True, kw_only=True)
class PseudoPerplexity(_Likelihood):
    mask: Mask = option("token", "Hide each token alone, or the rest of its word with it.")

    purpose: ClassVar[Purpose] = "masked"
    rule: ClassVar[str] = "mask"

    @property
    def statistic(self) -> Statistic:
        if self.model is None or self.window is None:
            return SavedLikelihood()
        return ModelLikelihood(self.checkpoint(self.purpose), self.window, mask=self.mask)

    def _refuse_other_tokens(self, cause: str) -> None:
        problem = f"{cause}, and {self.name} per token does not compare"
        raise InputError(problem, "Compare masked models that share a tokenizer.")


DEFINITIONS = [
    Definition(
        "perplexity",
        Perplexity,
        measures="How surprised a left-to-right model is by the texts: e to the mean loss per "
        "token. Lower is better. Without model= it reads saved log-probabilities or logits.",
        misleads="It is per token, so it compares only models with one tokenizer. Text that the "
        "model was trained on, and repetitive text, score well.",
    ),
    Definition(
        "bits_per_byte",
        BitsPerByte,
        measures="The bits that a left-to-right model needs per byte of UTF-8 text. Lower is "
        "better. It compares models whose tokenizers differ.",
        misleads="Bytes differ between languages (a Chinese character takes three), so compare on "
        "the same texts. A tokenizer that drops case or unknown characters has less to predict.",
    ),
    Definition(
        "pseudo_perplexity",
        PseudoPerplexity,
        measures="Perplexity for a masked model such as BERT: each token is hidden in turn and "
        "predicted from the rest. Lower is better.",
        misleads="It sees both sides of a token, so it is far lower than perplexity and does not "
        "compare with it. The pieces of a long word give each other away, unless mask=word.",
    ),
]
