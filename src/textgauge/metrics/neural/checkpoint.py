"""Which model to run and how, as a plain value that can be compared and sent to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from textgauge.core.errors import InputError, MissingExtraError
from textgauge.core.metric import Metric
from textgauge.core.options import option

if TYPE_CHECKING:
    from textgauge.metrics.neural.network import Network

Purpose = Literal["encoder", "causal", "masked"]
Precision = Literal["float32", "bfloat16", "float16"]

LEAST_WINDOW = 8
MOSTLY = 0.5
"""Past this share of unknown tokens, a model cannot be said to read a text."""


@dataclass(frozen=True)
class Checkpoint:
    model: Any
    """A hub name with an optional ``@revision``, a folder, or a loaded model."""
    tokenizer: Any
    purpose: Purpose
    precision: Precision | None = None
    device: str | None = None
    trust_remote_code: bool = False

    def load(self) -> "Network":
        if not (find_spec("torch") and find_spec("transformers")):
            raise MissingExtraError("Scoring with a model", "neural")
        from textgauge.metrics.neural.loading import load

        return load(self)


@dataclass(frozen=True)
class Identity:
    """What a checkpoint turned out to be. Scores drift when any of it changes."""

    model: str
    weights: str
    vocabulary: str
    precision: str

    def refuse_unreadable(self, unknown: float, tokens: float, texts: str) -> None:
        if unknown > MOSTLY * tokens:
            raise InputError(
                f"{unknown / tokens:.0%} of the tokens of the {texts} are unknown to {self.model}",
                "Set model= to a model of their language, such as bert-base-chinese for Chinese.",
            )


@dataclass(frozen=True, kw_only=True)
class ModelMetric(Metric):
    """The options of every metric that runs a model."""

    model: Any = option(None, "A hub name (name@revision pins it) or a folder.", path=True)
    tokenizer: Any = option(None, "The tokenizer, if it is not stored with the model.", path=True)
    window: int | None = option(None, "The most tokens read at once; by default all that fit.")
    precision: Precision | None = option(None, "The weights' number type; float32 by default.")
    device: str | None = option(None, "cpu, cuda, cuda:1 or mps; by default the fastest there is.")
    trust_remote_code: bool = option(False, "Run Python code that comes with the model.")
    identity: Identity | None = field(default=None, repr=False)
    """Set by `settle`."""

    def __post_init__(self) -> None:
        if self.window is not None and self.window < LEAST_WINDOW:
            raise InputError(f"window cannot be {self.window}", f"Use {LEAST_WINDOW} or more.")

    def checkpoint(self, purpose: Purpose) -> Checkpoint:
        return Checkpoint(
            self.model, self.tokenizer, purpose, self.precision, self.device, self.trust_remote_code
        )

    def settings(self) -> Mapping[str, object]:
        # The identity says what ran; where it was found, and on what, changes no score.
        unsigned = dict.fromkeys(["tokenizer", "device", "trust_remote_code"])
        identity = vars(self.identity) if self.identity else {}
        return {**identity, **super().settings(), **unsigned, **identity}
