"""What a task's package of metrics tells the rest of the product about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from textgauge.core.diagnosis import Diagnosis, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.options import Option, options_of
from textgauge.core.tally import Totals


@dataclass(frozen=True)
class Definition:
    """A metric's public name and manual entry. A module lists its own as ``DEFINITIONS``."""

    name: str
    kind: type[Metric]
    measures: str
    misleads: str
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Fields that the name decides, such as the 2 of ``rouge2``."""

    @property
    def options(self) -> Mapping[str, Option]:
        return {k: option for k, option in options_of(self.kind).items() if k not in self.fixed}

    def to_dict(self) -> dict[str, object]:
        options = {
            name: {"default": option.default, "choices": option.choices, "help": option.help}
            for name, option in self.options.items()
        }
        return {"measures": self.measures, "misleads": self.misleads, "options": options}


@dataclass(frozen=True)
class Breakdown:
    """A table with a row per label, and the confusions between labels."""

    columns: Mapping[str, Metric]
    """Metrics of one statistic, each reducing to a column per label."""
    support: Callable[[Totals], Mapping[str, int]]
    """The labels, in the order of those columns, each with its count in the reference."""
    confusion: Statistic | None = None
    """Its count ``pairs`` has the keys ``reference`` and ``prediction``; null is no label."""


@dataclass(frozen=True, kw_only=True)
class Family:
    """A task's package holds one as ``FAMILY``. Each function is given settled metrics."""

    defaults: Callable[[Examples], Sequence[str]]
    """The metrics to report when the user names none, the headline first."""
    breakdown: Callable[[Examples, Sequence[Metric]], Breakdown | None] | None = None
    diagnose: Callable[[Examples, Metric], Diagnosis] | None = None
    evidence: Callable[[Examples, Metric], Sequence[Sequence[Passage]]] | None = None
    """For each of a few examples, the texts that a person should see, with faults marked."""
