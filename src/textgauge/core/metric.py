"""The one abstraction: a statistic counts, and a metric reduces the counts' totals.

Intervals, slices, comparisons, streams and clusters only ever re-weight a statistic's rows and
call `Metric.reduce`, so they work for any metric that is written to this contract.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple, Self

from textgauge.core.arrays import Floats
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.options import options_of
from textgauge.core.scale import SHARE, Scale
from textgauge.core.spelling import Spelling, spell_value
from textgauge.core.tally import Tally, Totals


class Statistic(ABC):
    """A frozen, hashable recipe for counts. Equal statistics are counted once."""

    @abstractmethod
    def count(self, examples: Examples) -> Tally:
        """A row of counts per example. A row depends on its own example alone."""

    def fuse(self, other: "Statistic") -> "Statistic | None":
        """One statistic with the counts of both, where a shared pass is cheaper."""
        return None

    def notes(self, totals: Totals) -> Iterable[Note]:
        """What the user should know, read from the counts so that it holds for shards too."""
        return ()


class Trials(NamedTuple):
    """A score as successes among trials, at most one trial per example."""

    successes: Floats
    total: Floats
    to_score: Callable[[Floats], Floats] | None = None
    """Maps the share of successes to the score, if they differ. It must be increasing."""


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A cheap, vectorised function of a statistic's totals.

    A subclass is a frozen dataclass. Fields made by `option` are the user's to set.
    """

    name: str = ""

    higher_is_better: ClassVar[bool] = True
    differentiable: ClassVar[bool] = True
    """False for a median or a best threshold, which the jackknife cannot follow."""
    exchangeable: ClassVar[bool] = True
    """False where two systems' outputs cannot be mixed, as with differently calibrated scores."""
    from_scores: ClassVar[bool] = False
    """True if it reads a classifier's scores alone, so that no threshold is needed."""
    revision: ClassVar[int] = 1
    """Raised whenever a release changes the metric's values. It ends the signature."""

    @property
    def scale(self) -> Scale:
        return SHARE

    @property
    def fields_read(self) -> tuple[str, ...]:
        """The user's own columns that counting needs. A stream may leave the others unread."""
        return ()

    @property
    @abstractmethod
    def statistic(self) -> Statistic:
        """The counts that this metric needs."""

    @abstractmethod
    def reduce(self, totals: Totals) -> Floats:
        """The score under each weighting, or NaN where it is undefined.

        Counts may be fractional or zero. A metric of a `Breakdown` returns a column per label.
        """

    def settle(self, examples: Examples) -> Self:
        """Fix what must be the same for every slice and system, such as the tokenizer.

        It looks at the references, never at the predictions' content, and may be called again.
        """
        return self

    def check(self, totals: Totals) -> Iterable[Note]:
        """Given the whole test set's totals: refuse a senseless request, or warn of a weak one."""
        return ()

    def check_comparable(self, other: Self) -> None:
        """Refuse a comparison with `other`, this metric as another run settled it."""
        ours, theirs = self.signature({}), other.signature({})
        if ours != theirs:
            raise InputError(
                f"the runs measure different things: {ours} and {theirs}",
                "Score both with the same options.",
            )

    def check_paired(self, baseline: Tally, candidate: Tally) -> None:  # noqa: B027
        """Refuse a paired comparison, given both systems' counts for the same examples."""

    def why_undefined(self, totals: Totals) -> Note:
        return Note("there is nothing to score", "没有可评分的内容")

    def details(self, totals: Totals) -> Mapping[str, float]:
        """Numbers that explain the score, such as a brevity penalty."""
        return {}

    def per_example(self, tally: Tally) -> Floats | None:
        """Each example's own score, where one example has a score."""
        return None if tally.keys.width else self.reduce(tally.rows())

    def trials(self, totals: Totals) -> Trials | None:
        """The score as a proportion of examples, if it is one. It then gets Wilson's interval."""
        return None

    def shares(self, totals: Totals) -> Trials | None:
        """The proportions that the score is the plain mean of, if it is one, at one weighting."""
        return None

    def support(self, totals: Totals) -> Floats | None:
        """How many cases the score rests on, if that can be far fewer than the examples."""
        return None

    def gradient(self, totals: Totals) -> Mapping[str, Floats] | None:
        """The score's slope in each count, at one weighting.

        With very many keys this makes an interval cost one pass, rather than one per block.
        """
        return None

    def settings(self) -> Mapping[str, object]:
        """Everything that can change the value. None is left out."""
        return {name: getattr(self, name) for name in options_of(type(self))}

    def signature(self, reading: Mapping[str, str]) -> str:
        settings = {**self.settings(), **reading, "revision": self.revision}
        parts = (f"{key}:{spell_value(v)}" for key, v in settings.items() if v is not None)
        return "|".join([self.name or type(self).__name__, *parts])

    def __str__(self) -> str:
        """The spelling that makes this metric again."""
        defaults = {field.name: field.default for field in fields(self)}
        chosen = {
            name: getattr(self, name)
            for name in options_of(type(self))
            if getattr(self, name) != defaults[name]
        }
        return str(Spelling(self.name or type(self).__name__, chosen))


@dataclass(frozen=True, kw_only=True)
class CountingMetric(Metric, Statistic):
    """A metric that is its own statistic: write `count` and `reduce`, and nothing else."""

    @property
    def statistic(self) -> Statistic:
        return self
