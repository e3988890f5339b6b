"""What to watch, and when to speak up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, inf
from typing import Literal, get_args

from textgauge.core.errors import InputError, suggest
from textgauge.core.metric import Metric
from textgauge.core.tasks import ScoredTask
from textgauge.formats.request import Reading
from textgauge.formats.times import TimeReading

Rule = Literal["evidence", "threshold"]

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*(d|h|m|s)(?:ays?|ours?|in|inutes?|ec|econds?)?")
_MOST_WINDOWS_KEPT = 100_000
_WINDOWS_GATHERED = 6

DURATIONS = ("window", "grace", "lateness", "lasting", "silence", "false_alarm_every")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Durations are in seconds."""

    task: ScoredTask
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    """With none, the task's headline metric."""
    by: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)
    times: TimeReading = field(default_factory=TimeReading)
    window: int = 300
    grace: int = 30
    """How long after its end a window is first reported."""
    lateness: int = 86_400
    """How long after its end a window can still be revised."""
    drop: float | None = None
    """On the metric's own scale. By default, 3% of that scale."""
    lasting: int = 900
    rule: Rule = "evidence"
    false_alarm_every: int = 30 * 86_400
    silence: int = 900
    margin: float = 0.0
    """How much worse the candidate may be, and still be promoted."""

    def __post_init__(self) -> None:
        if self.rule not in get_args(Rule):
            raise InputError(f"there is no rule {self.rule!r}", suggest(self.rule, get_args(Rule)))
        for name in DURATIONS:
            if getattr(self, name) < (name != "grace"):
                raise InputError(f"{name.replace('_', ' ')} is too short", "Give 1s or more.")
        if not (0 <= self.margin < inf and 0 <= (self.drop or 0) < inf):
            raise InputError("a drop or a margin is a size", "Give 0 or more, such as 0.03.")
        if self.windows_in(self.lateness) > _MOST_WINDOWS_KEPT:
            raise InputError(
                f"more than {_MOST_WINDOWS_KEPT:,} windows would stay open",
                "Lengthen --window or shorten --lateness.",
            )

    @property
    def needs_labels(self) -> bool:
        return self.task not in {"ratings", "perplexity"}

    def windows_in(self, duration: int) -> int:
        return ceil(duration / self.window)

    def tick_at(self, time: float) -> int:
        """The number of the oldest window that is not yet due at this time."""
        return int((time - self.grace) // self.window)

    def scoring_due(self, tick: int, window: int) -> int:
        """Labels that trickle in would have every old window scored anew at every tick.

        So those that are six windows late are gathered for up to six more.
        """
        if tick - window <= _WINDOWS_GATHERED:
            return max(tick, window)
        return min(tick + -tick % _WINDOWS_GATHERED, window + self.windows_in(self.lateness))

    def oldest_kept(self, tick: int) -> int:
        return tick - self.windows_in(self.lateness)


def seconds(duration: str | float) -> int:
    """Read ``90s``, ``5m``, ``6h`` or ``30d``. In Python, a number is seconds."""
    if not isinstance(duration, str):
        return round(duration)
    if (found := _DURATION.fullmatch(duration.strip().lower())) is None:
        raise InputError(f"{duration!r} is not a duration", "Write it like 90s, 5m, 6h or 30d.")
    return round(float(found[1]) * _SECONDS[found[2]])


def spell(duration: int) -> str:
    return next(f"{duration // n}{unit}" for unit, n in _SECONDS.items() if duration % n == 0)
