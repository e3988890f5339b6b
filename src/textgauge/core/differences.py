"""The plain, frozen records of a comparison."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from textgauge.core.faults import Errors
from textgauge.core.notes import Note
from textgauge.core.results import Input, Score

Verdict = Literal["better", "worse", "inconclusive"]

NOT_ENOUGH_DATA = Note("not enough data", "数据不足，不置信")


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Candidate minus baseline. The verdict comes from `p_adjusted`, not from the interval."""

    baseline: Score
    candidate: Score
    value: float | None
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None
    verdict: Verdict
    test: str
    detectable: float | None = None
    """If inconclusive: the smallest difference that this sample would find four times in five."""
    needed: int | None = None
    """If inconclusive: about how many examples would find a difference of the size seen."""
    reason: Note | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "baseline": self.baseline.value,
            "candidate": self.candidate.value,
            "baseline_interval": [self.baseline.low, self.baseline.high],
            "candidate_interval": [self.candidate.low, self.candidate.high],
            "signature": self.candidate.signature,
            "reason": self.reason and str(self.reason),
        }


@dataclass(frozen=True, kw_only=True)
class Stratum:
    n: int
    """In an unpaired comparison, `n` and `units` count both arms."""
    units: int
    enough_data: bool
    differences: Mapping[str, Difference]

    def __getitem__(self, metric: str) -> Difference:
        return self.differences[metric]

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "units": self.units,
            "enough_data": self.enough_data,
            "differences": {name: d.to_dict() for name, d in self.differences.items()},
        }


@dataclass(frozen=True)
class Interaction:
    """The test of whether a field's strata differ in their differences."""

    p: float | None
    p_adjusted: float | None = None
    differ: bool = False
    standing_out: tuple[str, ...] = ()
    """If they do: the strata that differ from the rest."""


@dataclass(frozen=True)
class Finding:
    """A slice found on one half of the units, with its test on the other half.

    For a single system, the difference is the slice minus the other examples.
    """

    field: str
    value: str
    metric: str
    n: int
    difference: Difference

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "difference": self.difference.to_dict()}


@dataclass(frozen=True)
class SampleRatio:
    """The check that a live test split its units as it was meant to."""

    baseline: int
    candidate: int
    expected_share: float
    p: float
    mismatch: bool


@dataclass(frozen=True, kw_only=True)
class Contest(Stratum):
    """One candidate against the baseline."""

    baseline: str
    candidate: str
    slices: Mapping[str, Mapping[str, Stratum]] = field(default_factory=dict)
    interactions: Mapping[str, Mapping[str, Interaction]] = field(default_factory=dict)
    sample_ratio: SampleRatio | None = None
    discovered: tuple[Finding, ...] | None = None
    diagnoses: tuple[Callable[[], Errors | None], ...] = field(
        default=(), repr=False, compare=False
    )
    """Pricing the errors can take longer than all the tests, so it waits until they are read."""

    @property
    def errors(self) -> tuple[Errors, Errors] | None:
        """The baseline's and the candidate's."""
        found = [errors for diagnose in self.diagnoses if (errors := diagnose())]
        return (found[0], found[1]) if len(found) == 2 else None

    def to_dict(self) -> dict[str, Any]:
        shape = {
            "baseline": self.baseline,
            "candidate": self.candidate,
            **super().to_dict(),
            "slices": {
                name: {value: stratum.to_dict() for value, stratum in strata.items()}
                for name, strata in self.slices.items()
            },
            "interactions": {
                name: {metric: asdict(test) for metric, test in tests.items()}
                for name, tests in self.interactions.items()
            },
        }
        if self.sample_ratio:
            shape["sample_ratio"] = asdict(self.sample_ratio)
        if self.discovered is not None:
            shape["discovered"] = [finding.to_dict() for finding in self.discovered]
        if self.errors:
            shape["errors"] = dict(
                zip(("baseline", "candidate"), map(Errors.to_dict, self.errors), strict=True)
            )
        return shape


@dataclass(frozen=True, kw_only=True)
class ComparisonResult:
    task: str
    paired: bool
    comparisons: tuple[Contest, ...]
    unit: str | None = None
    confidence: float = 0.95
    inputs: tuple[Input, ...] = ()
    notes: tuple[Note, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "comparisons": [contest.to_dict() for contest in self.comparisons],
            "inputs": [asdict(source) for source in self.inputs],
            "notes": [str(note) for note in self.notes],
        }
