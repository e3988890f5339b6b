"""The number that will show an action done: which to aim at, and where it stands today."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import floor
from typing import Literal

import polars as pl

from textgauge.analysis.errors import find_faults
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.inference import quantiles
from textgauge.project.examination import Examination
from textgauge.project.lights import LIGHTS, Check, Light, Standing
from textgauge.project.wording import capitalised, compose

Gauge = Literal["errors", "score", "examples", "staleness"]
"""Errors per example, a metric's value, the test set's size, or the signs that it is stale."""

_LEAST_GAIN = 0.001
"""Of a metric's scale. Less is not worth an action."""


@dataclass(frozen=True, kw_only=True)
class Goal:
    evaluation: str
    gauge: Gauge
    bound: float
    at_least: bool
    metric: str = ""
    field: str = ""
    stratum: str = ""
    kind: str = ""
    label: str = ""

    @property
    def id(self) -> str:
        """The same for the same problem, whatever the bound."""
        subject = [self.kind, self.label] if self.kind else [self.metric, self.field, self.stratum]
        return short_id(self.evaluation, self.gauge, *subject)


@dataclass(frozen=True)
class Progress:
    value: float
    bound: float
    """The goal's, as a count where the goal has a rate."""
    title: Note
    advice: Note
    gain: float | None = None
    """How much of the goal's metric there is to win back."""


def short_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:6]


def share_of_scale(gain: float | None, score: Score) -> float:
    """A gain in terms that compare across metrics."""
    size = score.scale.high - score.scale.low if score.scale.bounded else abs(score.value or 0)
    return (gain or 0) / size if size else 0.0


def propose(examined: Examination, unmet: Sequence[Check]) -> Iterator[Goal]:
    """Goals for one evaluation, given its unmet targets. Of each gauge, the best comes first."""
    gains = _error_goals(examined, unmet)
    yield from gains
    for check in sorted(unmet, key=lambda check: LIGHTS.index(check.light)):
        condition, metric = check.decisive, check.target.metric
        about = partial(
            Goal,
            evaluation=examined.name,
            metric=metric,
            field=condition.field,
            stratum=condition.stratum,
        )
        gap = -(condition.margin or 0)
        explained = sum(gain for goal, gain in gains.items() if goal.metric == metric) >= gap
        if check.light == "red" and (condition.field or not explained):
            bound = (condition.standing.score.value or 0) + (gap if condition.at_least else -gap)
            yield about(gauge="score", bound=bound, at_least=condition.at_least)
        elif condition.needed:
            yield about(gauge="examples", bound=condition.needed, at_least=True)
    yield from _stratum_goals(examined)
    if examined.staleness:
        yield Goal(evaluation=examined.name, gauge="staleness", bound=0, at_least=False)


def _error_goals(examined: Examination, unmet: Sequence[Check]) -> dict[Goal, float]:
    """To halve each group of errors, with its gain. Those that hold down a red target are first."""
    found: list[tuple[int, float, Goal, float]] = []
    metrics: list[tuple[str, Light]] = [(check.target.metric, check.light) for check in unmet]
    for metric, light in [*metrics, (examined.metric, "green")]:
        if not (errors := examined.errors_by(metric)):
            continue
        groups = {("", kind): cost for kind, cost in errors.kinds.items()}
        for label, kinds in errors.labels.items():
            for kind, cost in kinds.items():
                groups.pop(("", kind), None)
                groups[label, kind] = cost
        for (label, kind), cost in groups.items():
            half = cost.count / 2 / examined.measured.result.n
            goal = Goal(
                evaluation=examined.name,
                gauge="errors",
                metric=metric,
                kind=kind,
                label=label,
                bound=half,
                at_least=False,
            )
            share = share_of_scale(cost.gain, examined.measured.standings[metric].score)
            if cost.gain and share >= _LEAST_GAIN:
                found.append((LIGHTS.index(light), -share, goal, cost.gain))
    return {goal: gain for *_, goal, gain in sorted(found, key=lambda entry: entry[:2])}


def _stratum_goals(examined: Examination) -> list[Goal]:
    """Strata that fell behind the baseline or, without one, that lie clearly below the whole."""
    metric = examined.measured.headline
    whole = examined.measured.standings[metric].score
    sign = 1 if whole.higher_is_better else -1
    # Among many strata some lie low by chance, so their intervals are widened after Bonferroni.
    alpha = examined.project.evaluations[examined.name].inference.alpha
    count = max(sum(map(len, examined.measured.strata[metric].values())), 1)
    wider = quantiles.normal(alpha / count) / quantiles.normal(alpha)

    def par(standing: Standing) -> float | None:
        if difference := standing.difference:
            return difference.baseline.value if difference.verdict == "worse" else None
        value, best = standing.score.value, standing.score.high if sign > 0 else standing.score.low
        if value is None or best is None or whole.value is None:
            return None
        return whole.value if sign * (whole.value - value) > wider * abs(best - value) else None

    loss: dict[Goal, float] = {}
    for field, strata in examined.measured.strata[metric].items():
        for value, standing in strata.items():
            if (bound := par(standing)) is not None:
                goal = Goal(
                    evaluation=examined.name,
                    gauge="score",
                    metric=metric,
                    field=field,
                    stratum=value,
                    bound=bound,
                    at_least=sign > 0,
                )
                loss[goal] = standing.n * abs(bound - (standing.score.value or 0))
    return sorted(loss, key=loss.__getitem__, reverse=True)


def progress(goal: Goal, examined: Examination, unmet: Sequence[Check]) -> Progress | None:
    """Where the goal stands, or None if it no longer applies."""
    if goal.gauge == "errors":
        return _of_errors(goal, examined)
    if goal.gauge == "staleness":
        return _of_staleness(examined.staleness)
    measured = examined.measured
    standing = measured.standings.get(goal.metric)
    if goal.field:
        standing = measured.strata.get(goal.metric, {}).get(goal.field, {}).get(goal.stratum)
    if standing is None or standing.score.value is None:
        return None
    if goal.gauge == "score":
        gap = max((goal.bound - standing.score.value) * (1 if goal.at_least else -1), 0)
        gain = gap * standing.n / measured.standings[goal.metric].n
        return Progress(standing.score.value, goal.bound, *_about_score(goal, standing), gain)
    unclear = [c.decisive for c in unmet if (c.target.metric, c.light) == (goal.metric, "amber")]
    if not unclear:
        return None
    # Today's estimate, so that the action agrees with the dashboard.
    place = goal.field, goal.stratum
    needed = [c.needed for c in unclear if c.needed and (c.field, c.stratum) == place]
    title = compose(
        "{subject}: too few examples to settle the target",
        "{subject}：样本不足，无法判定是否达标",
        subject=_subject(goal),
    )
    advice = Note(
        "Label more, drawn as the present ones were, or widen the margin.",
        "按现有的抽样方式补充标注，或进一步提升效果以拉开差距。",
    )
    return Progress(standing.n, max(needed, default=goal.bound), title, advice)


def _of_staleness(reasons: Sequence[Note]) -> Progress:
    advice = Note(
        "Label a fresh sample from textgauge testset refresh.",
        "用 textgauge testset refresh 抽取新样本并标注。",
    )
    for reason in reversed(reasons):
        advice = compose("{reason}. {advice}", "{reason}。{advice}", reason=reason, advice=advice)
    return Progress(len(reasons), 0, Note("Refresh the test set", "更新测试集"), advice)


def _subject(goal: Goal) -> str:
    return f"{goal.field} = {goal.stratum}" if goal.field else goal.metric


def _about_score(goal: Goal, standing: Standing) -> tuple[Note, Note]:
    subject = _subject(goal)
    if standing.difference and standing.difference.verdict == "worse":
        title = Note("{subject}: worse than the baseline", "{subject}：比基线退步", subject=subject)
        return title, Note(
            "Read the cases that regressed, and check what changed in the training data for them.",
            "查看退步的样本，并检查相应的训练数据有何变化。",
        )
    too_low = Note("{subject}: scores too low", "{subject}：得分偏低", subject=subject)
    too_high = Note("{subject}: scores too high", "{subject}：数值偏高", subject=subject)
    return too_low if goal.at_least else too_high, Note(
        "Read the worst cases, and add training examples like them.",
        "查看最差的样本，并补充同类训练数据。",
    )


def _of_errors(goal: Goal, examined: Examination) -> Progress | None:
    errors = examined.errors_by(goal.metric)
    if errors is None or goal.kind not in errors.meanings:
        return None
    cost = (errors.labels.get(goal.label, {}) if goal.label else errors.kinds).get(goal.kind)
    count, share = (cost.count, cost.share) if cost else (0, 0.0)
    if goal.label and goal.label not in errors.labels:
        # Only the labels with the most errors are priced, yet this one may still have some.
        diagnosis = find_faults(examined.measured.candidate, goal.metric)
        kinds = diagnosis.faults.filter(label=goal.label)["kind"] if diagnosis else pl.Series()
        count = kinds.to_list().count(goal.kind)
        share = count / max(len(kinds), 1)
    meaning = errors.meanings[goal.kind]
    taken_for = {
        other: c.count for (label, other), c in errors.confusions.items() if label == goal.label
    }
    if taken_for and goal.kind == "wrong_label":
        templates = (
            "“{label}” is mistaken {count:time|times}, most often for “{other}”",
            "“{label}”被误判 {count:,} 次，多误判为“{other}”",
        )
    elif goal.label:
        templates = (
            "{label}: {share:.0%} of its errors are “{kind}”",
            "{label}：{share:.0%} 的错误是“{kind}”",
        )
    else:
        templates = (
            "{Kind}: {count:time|times} in {n:example|examples}",
            "{kind}：{n:,} 条样本中出现 {count:,} 次",
        )
    other = max(taken_for, key=taken_for.__getitem__, default="")
    title = compose(
        *templates,
        label=goal.label,
        share=share,
        count=count,
        n=examined.measured.result.n,
        kind=meaning.title,
        Kind=capitalised(meaning.title),
        other=other,
    )
    bound = floor(round(goal.bound * examined.measured.result.n, 6))
    return Progress(count, bound, title, meaning.advice, cost.gain if cost else None)
