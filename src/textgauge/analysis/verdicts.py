"""Testing two systems on some examples, and saying who is better, allowing for many tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, isfinite, nan

from numpy.typing import ArrayLike

from textgauge.analysis.scoring import score_part
from textgauge.analysis.summary import Part
from textgauge.core.arrays import Floats
from textgauge.core.differences import Difference, Stratum, Verdict
from textgauge.core.errors import InputError
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.progress import progress
from textgauge.core.results import Score
from textgauge.inference.blocks import Blocks
from textgauge.inference.contrasts import Contrast, Paired, Unpaired
from textgauge.inference.families import holm
from textgauge.inference.settings import Inference

_ONE_ARM_ONLY = Note("only one arm has such examples", "只有一组包含此类样本")


@dataclass(frozen=True, kw_only=True)
class Design:
    unpaired: bool = False
    min_units: int = 500
    """A stratum with fewer is marked as not enough data."""
    split: float = 0.5
    """In an unpaired test, the share of the units that the candidate was meant to get."""

    def __post_init__(self) -> None:
        if not 0 < self.split < 1:
            raise InputError(f"the split cannot be {self.split}", "Give a share such as 0.1.")


@dataclass(frozen=True, eq=False)
class Matchup:
    """Two systems on one stratum. In an unpaired test, an arm may have none of it."""

    baseline: Part | None
    candidate: Part | None
    contrasts: dict[str, Contrast] = field(default_factory=dict)
    """Filled by `test`."""

    @cached_property
    def parts(self) -> list[Part]:
        return [part for part in (self.baseline, self.candidate) if part]

    def blocks(self, metric: str) -> tuple[Blocks, Blocks]:
        ours, theirs = (part[part.plan.metrics[metric]] for part in self.parts)
        return ours, theirs

    def test(self, inference: Inference, design: Design, family: int = 1) -> None:
        plan = self.parts[0].plan
        tests: dict[Statistic, Paired | Unpaired] = {}
        for name, metric in plan.metrics.items():
            if len(self.parts) < 2:
                self.contrasts[name] = Contrast(value=nan, test="", reason=_ONE_ARM_ONLY)
                continue
            blocks = self.blocks(name)
            test = Unpaired(*blocks) if design.unpaired else Paired(*blocks, family)
            shared = tests.setdefault(plan.passes[metric.statistic], test)
            self.contrasts[name] = shared.contrast(metric, inference)


def judge(
    family: Sequence[Matchup],
    inference: Inference,
    design: Design,
    correct: Callable[[ArrayLike], Floats] = holm,
) -> dict[Matchup, Stratum]:
    """Test every metric of every matchup, as one family."""
    size = sum(len(matchup.parts[0].plan.metrics) for matchup in family)
    with progress("testing", len(family)) as advance:
        for matchup in family:
            matchup.test(inference, design, size)
            advance(1)
    adjusted = iter(correct([c.p for matchup in family for c in matchup.contrasts.values()]))
    judged = {}
    for matchup in family:
        counted = matchup.parts if design.unpaired else matchup.parts[:1]
        n = sum(part.n for part in counted)
        ours, theirs = (
            score_part(part, inference) if part else dict.fromkeys(matchup.contrasts, Score(None))
            for part in (matchup.baseline, matchup.candidate)
        )
        judged[matchup] = Stratum(
            n=n,
            units=sum(part.units for part in counted),
            enough_data=len(matchup.parts) == 2
            and min(part.units for part in counted) >= design.min_units,
            differences={
                name: _difference(
                    ours[name], theirs[name], contrast, next(adjusted), n, inference.alpha, size
                )
                for name, contrast in matchup.contrasts.items()
            },
        )
    return judged


def optional(number: float) -> float | None:
    return float(number) if isfinite(number) else None


def _difference(
    baseline: Score,
    candidate: Score,
    contrast: Contrast,
    p_adjusted: float,
    n: int,
    alpha: float,
    family: int,
) -> Difference:
    verdict: Verdict = "inconclusive"
    detectable = needed = None
    if p_adjusted < alpha:
        verdict = "better" if (contrast.value > 0) == baseline.higher_is_better else "worse"
    elif detectable := optional(contrast.detectable(alpha / family)):
        needed = (
            _round_up(n * max((detectable / contrast.value) ** 2, 1.1))
            if abs(contrast.value) > 1e-9 * detectable
            else None
        )
        least, most = baseline.scale.limits
        detectable = min(detectable, most - least)
    return Difference(
        baseline=baseline,
        candidate=candidate,
        value=optional(contrast.value),
        low=optional(contrast.low),
        high=optional(contrast.high),
        p=optional(contrast.p),
        p_adjusted=optional(p_adjusted),
        verdict=verdict,
        test=contrast.test,
        detectable=detectable,
        needed=needed,
        reason=contrast.reason,
    )


def _round_up(count: float) -> int:
    """To two significant digits: it is a rough figure."""
    step: int = 10 ** max(len(str(ceil(count))) - 2, 0)
    return ceil(count / step) * step
