"""The plain, frozen records of a scoring run. Renderers read these and compute nothing."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from textgauge.core.notes import Note
from textgauge.core.scale import SHARE, Scale


@dataclass(frozen=True)
class Input:
    """How one file, or one argument in Python, was understood."""

    role: str
    """``prediction``, ``reference``, ``meta`` or ``ratings``."""
    name: str
    format: str
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that gave each part, such as ``{"id": "编号"}``."""
    join: str = ""
    """``id`` or ``row``, for an input that was joined to the reference."""
    version: str = ""
    """The version, for a frozen test set."""


@dataclass(frozen=True)
class Score:
    """A value with its interval. `reason` says why either is None."""

    value: float | None
    low: float | None = None
    high: float | None = None
    signature: str = ""
    interval: str = ""
    """The interval's method: ``wilson``, ``jackknife`` or ``bootstrap``."""
    reason: Note | None = None
    details: Mapping[str, float] = field(default_factory=dict)
    scale: Scale = field(default=SHARE, repr=False)
    higher_is_better: bool = field(default=True, repr=False)

    def to_dict(self) -> dict[str, Any]:
        optional = {
            "interval": self.interval,
            "reason": str(self.reason or ""),
            "details": dict(self.details),
        }
        return {
            "value": self.value,
            "low": self.low,
            "high": self.high,
            "signature": self.signature,
            **{key: value for key, value in optional.items() if value},
        }


@dataclass(frozen=True)
class LabelScores:
    support: int
    scores: Mapping[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: score.value for name, score in self.scores.items()},
            "support": self.support,
            "intervals": {name: [score.low, score.high] for name, score in self.scores.items()},
        }


class Confusion(NamedTuple):
    """One filled cell of a confusion matrix. None is no label: a miss, or a spurious answer."""

    reference: str | None
    prediction: str | None
    n: int


@dataclass(frozen=True)
class Slice:
    n: int
    units: int
    scores: Mapping[str, Score]

    def __getitem__(self, metric: str) -> Score:
        return self.scores[metric]

    def to_dict(self) -> dict[str, Any]:
        scores = {name: score.to_dict() for name, score in self.scores.items()}
        return {"n": self.n, "units": self.units, "scores": scores}


@dataclass(frozen=True, kw_only=True)
class Result(Slice):
    task: str
    unit: str | None = None
    confidence: float = 0.95
    labels: Mapping[str, LabelScores] = field(default_factory=dict)
    confusion: tuple[Confusion, ...] = ()
    slices: Mapping[str, Mapping[str, Slice]] = field(default_factory=dict)
    inputs: tuple[Input, ...] = ()
    notes: tuple[Note, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            **super().to_dict(),
            "unit": self.unit,
            "confidence": self.confidence,
            "labels": {label: scores.to_dict() for label, scores in self.labels.items()},
            "confusion": [cell._asdict() for cell in self.confusion],
            "slices": {
                name: {value: part.to_dict() for value, part in parts.items()}
                for name, parts in self.slices.items()
            },
            "inputs": [asdict(source) for source in self.inputs],
            "notes": [str(note) for note in self.notes],
        }
