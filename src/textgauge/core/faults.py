"""The plain, frozen records of a diagnosis."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from textgauge.core.diagnosis import Kind, Passage
from textgauge.core.scale import SHARE, Scale


@dataclass(frozen=True, kw_only=True)
class Cost:
    """A group of errors."""

    count: int
    share: float
    """Of all errors; within a label, of that label's."""
    gain: float | None
    """How much better the score would be with just these mended. Gains need not add up."""


@dataclass(frozen=True, kw_only=True)
class Errors:
    """A system's errors, grouped three ways, the most costly first."""

    metric: str
    scale: Scale = SHARE
    meanings: Mapping[str, Kind]
    kinds: Mapping[str, Cost]
    labels: Mapping[str, Mapping[str, Cost]] = field(default_factory=dict)
    """For the labels with the most errors, each kind."""
    confusions: Mapping[tuple[str, str], Cost] = field(default_factory=dict)
    """By the right label and the one predicted."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "kinds": {kind: asdict(cost) for kind, cost in self.kinds.items()},
            "labels": {
                label: {kind: asdict(cost) for kind, cost in kinds.items()}
                for label, kinds in self.labels.items()
            },
            "confusions": [
                {"reference": reference, "prediction": prediction, **asdict(cost)}
                for (reference, prediction), cost in self.confusions.items()
            ],
        }


@dataclass(frozen=True, kw_only=True)
class Case:
    """One example, ready to be shown."""

    name: str
    score: float | None
    kinds: tuple[str, ...]
    labels: tuple[str, ...]
    fields: Mapping[str, str]
    passages: tuple[Passage, ...]
    baseline_score: float | None = None
    baseline_passages: tuple[Passage, ...] = ()
