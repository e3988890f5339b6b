"""From a score and its interval to a light."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from textgauge.core.differences import Difference
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.inference import quantiles
from textgauge.inference.contrasts import POWER
from textgauge.project.file import Target

Light = Literal["red", "amber", "green"]
LIGHTS: tuple[Light, ...] = get_args(Light)
"""Worst first."""

# So that 0.1 + 0.7 is at least 0.8.
_ROUNDING = 1e-12
_NO_BASELINE = Note("the baseline was not measured alike", "基线没有相应的测量结果")
_MOST_GROWTH = 100
"""Nobody will label more than this many times the examples that they have."""


@dataclass(frozen=True)
class Standing:
    """Where one metric stands on some examples."""

    n: int
    score: Score
    difference: Difference | None = None
    enough_data: bool = True

    def to_dict(self) -> dict[str, Any]:
        difference = self.difference and self.difference.to_dict()
        return {"n": self.n, **self.score.to_dict(), "difference": difference}


Strata = Mapping[str, Mapping[str, Standing]]
"""By field and value."""


@dataclass(frozen=True, kw_only=True)
class Condition:
    """One bound of a target, on the whole test set or on one stratum."""

    rule: str
    """at_least, at_most, max_drop or require_study."""
    bound: float = 0.0
    field: str = ""
    stratum: str = ""
    standing: Standing
    value: float | None = None
    """The score or, under max_drop, its difference from the baseline's."""
    low: float | None = None
    high: float | None = None
    limit: float = 0.0
    at_least: bool = True
    """Whether `value` must reach `limit`, rather than stay under it."""
    light: Light
    margin: float | None = None
    """How far the value is on the right side of the bound; negative on the wrong side."""
    needed: int | None = None
    """If amber: about how many examples would settle it, should the value stay."""
    reason: Note | None = None
    """Why there is no value or no interval."""

    def to_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "standing"}
        return {**plain, "n": self.standing.n, "reason": self.reason and str(self.reason)}


@dataclass(frozen=True)
class Check:
    """A target with its light, which is that of its worst condition."""

    target: Target
    standing: Standing
    conditions: tuple[Condition, ...]

    @property
    def decisive(self) -> Condition:
        """Of the worst conditions, the whole test set's, or else the one with the least margin."""
        return min(
            self.conditions, key=lambda c: (LIGHTS.index(c.light), bool(c.field), c.margin or 0)
        )

    @property
    def light(self) -> Light:
        return self.decisive.light

    def to_dict(self) -> dict[str, Any]:
        return {
            "evaluation": self.target.evaluation,
            "metric": self.target.metric,
            "light": self.light,
            **self.target.bounds,
            "decide": self.target.decide,
            "owner": self.target.owner and str(self.target.owner),
            **self.standing.to_dict(),
            "conditions": [condition.to_dict() for condition in self.conditions],
        }


def worst(lights: Iterable[Light]) -> Light:
    return min(lights, key=LIGHTS.index)


def check(target: Target, overall: Standing, strata: Strata, alpha: float) -> Check:
    """Every condition must be shown to hold, so their number calls for no correction."""

    def parts() -> Iterator[tuple[str, str, Standing]]:
        yield "", "", overall
        for field in target.each:
            yield from ((field, value, standing) for value, standing in strata[field].items())

    conditions = (
        _condition(target, rule, field, value, standing, alpha)
        for field, value, standing in parts()
        for rule in target.bounds
    )
    return Check(target, overall, tuple(conditions))


def check_study(evaluation: str, lacking: Note | None) -> Check:
    """The requirement of a finished study, as a target with no bound."""
    title = Note("People have rated it blind", "已完成双盲人工评测")
    standing = Standing(0, Score(None))
    light: Light = "amber" if lacking else "green"
    condition = Condition(rule="require_study", standing=standing, light=light, reason=lacking)
    return Check(
        Target.model_construct(evaluation=evaluation, metric="study", title=title),
        standing,
        (condition,),
    )


def _condition(
    target: Target, rule: str, field: str, stratum: str, standing: Standing, alpha: float
) -> Condition:
    bound = limit = target.bounds[rule]
    judged: Score | Difference = standing.score
    sign = 1 if rule == "at_least" else -1
    if rule == "max_drop":
        sign = 1 if standing.score.higher_is_better else -1
        limit = -sign * bound
        judged = standing.difference or Score(None, reason=standing.score.reason or _NO_BASELINE)
    margin = None if judged.value is None else sign * (judged.value - limit)
    ends = [judged.value] if target.decide == "value" else [judged.low, judged.high]
    margins = [sign * (end - limit) for end in ends if end is not None]

    light: Light = "amber"
    needed = None
    if margins and min(margins) >= -_ROUNDING:
        light = "green"
    elif margins and max(margins) < -_ROUNDING:
        light = "red"
    elif margins and margin:
        reach = margin - min(margins) if margin > 0 else max(margins) - margin
        # An interval narrows with the root of n, and must clear the bound four times in five.
        safety = 1 + quantiles.normal(2 * (1 - POWER)) / quantiles.normal(alpha)
        growth = (safety * reach / margin) ** 2
        needed = int(float(f"{standing.n * growth:.2g}")) if growth <= _MOST_GROWTH else None
    return Condition(
        rule=rule,
        bound=bound,
        field=field,
        stratum=stratum,
        standing=standing,
        value=judged.value,
        low=judged.low,
        high=judged.high,
        limit=limit,
        at_least=sign > 0,
        light=light,
        margin=margin,
        needed=needed,
        reason=None if margins else judged.reason or Note("there is no interval", "没有区间"),
    )
