"""Is the candidate better, overall and in each stratum?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan, nan

from textgauge.analysis import discovery
from textgauge.analysis.scoring import notes_on
from textgauge.analysis.summary import Summary, summarise
from textgauge.analysis.systems import System
from textgauge.analysis.verdicts import Design, Matchup, judge, optional
from textgauge.core.differences import ComparisonResult, Contest, Interaction, SampleRatio
from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.core.results import Input
from textgauge.inference import families
from textgauge.inference.settings import Inference

# A false alarm here halts a live test, so the customary bar is strict.
_SAMPLE_RATIO_ALPHA = 0.001

_Fields = Mapping[str, Mapping[str, Matchup]]


def compare_systems(
    systems: Sequence[System],
    inference: Inference,
    design: Design,
    *,
    diagnose: bool = False,
    discover: bool = False,
) -> ComparisonResult:
    """`compare` for systems that are lined up, with their kinds of error and regressed slices."""
    if discover and design.unpaired:
        raise InputError("--discover needs paired systems", "Name the fields with --by.")
    baseline, *candidates = systems
    if baseline.streamed or design.unpaired:
        summaries = [system.summary for system in systems]
    else:
        strata = baseline.plan.strata(baseline.counted.examples)
        summaries = [summarise(system.counted, strata) for system in systems]
    names = [system.name for system in systems]
    result = compare(list(zip(names, summaries, strict=True)), inference, design)

    contests = []
    for contest, candidate in zip(result.comparisons, candidates, strict=True):
        found = (
            discovery.discover(candidate.counted, inference, baseline.counted) if discover else None
        )
        diagnoses = (baseline.errors, candidate.errors) if diagnose else ()
        contests.append(replace(contest, diagnoses=diagnoses, discovered=found))
    return replace(result, comparisons=tuple(contests))


def compare(
    systems: Sequence[tuple[str, Summary]], inference: Inference, design: Design
) -> ComparisonResult:
    """Each later system against the first. Their plans name the same metrics and slices.

    Holm's correction runs within three families: the overall tests, the tests of all strata, and
    the tests of whether strata differ.
    """
    baseline_name, baseline = systems[0]
    candidates = [summary for _, summary in systems[1:]]
    notes = list(_notes(systems))
    overall = [Matchup(baseline.overall, other.overall) for other in candidates]
    fields = [_matchups(baseline, other) for other in candidates]
    every_stratum = [m for found in fields for strata in found.values() for m in strata.values()]
    judged = judge(overall, inference, design) | judge(every_stratum, inference, design)

    tests = [
        (
            position,
            field,
            metric,
            _interaction(metric, strata, overall[position], inference, design),
        )
        for position, found in enumerate(fields)
        for field, strata in found.items()
        for metric in baseline.plan.metrics
    ]
    interactions: list[dict[str, dict[str, Interaction]]] = [{} for _ in candidates]
    adjusted = families.holm([nan if test.p is None else test.p for *_, test in tests])
    for (position, field, metric, test), p in zip(tests, adjusted, strict=True):
        differ = bool(p < inference.alpha)
        found = Interaction(test.p, optional(p), differ, test.standing_out if differ else ())
        interactions[position].setdefault(field, {})[metric] = found

    contests = tuple(
        Contest(
            **vars(judged[overall[position]]),
            baseline=baseline_name,
            candidate=name,
            slices={
                field: {value: judged[matchup] for value, matchup in strata.items()}
                for field, strata in fields[position].items()
            },
            interactions=interactions[position],
            sample_ratio=_sample_ratio(baseline, other, design),
        )
        for position, (name, other) in enumerate(systems[1:])
    )
    return ComparisonResult(
        task=baseline.plan.task,
        paired=not design.unpaired,
        comparisons=contests,
        unit=baseline.plan.unit,
        confidence=inference.confidence,
        inputs=_inputs([baseline, *candidates]),
        notes=(*_mismatches(contests), *notes),
    )


def _matchups(baseline: Summary, candidate: Summary) -> _Fields:
    found = {}
    for field in baseline.plan.stratifiers:
        ours, theirs = baseline.slices[field.name], candidate.slices[field.name]
        values = field.in_order({*ours, *theirs})
        found[field.name] = {v: Matchup(ours.get(v), theirs.get(v)) for v in values}
    return found


def _interaction(
    name: str, strata: Mapping[str, Matchup], overall: Matchup, inference: Inference, design: Design
) -> Interaction:
    usable = {
        v: m
        for v, m in strata.items()
        if not isnan(m.contrasts[name].error + m.contrasts[name].degrees)
    }
    contrasts = [matchup.contrasts[name] for matchup in usable.values()]
    if len(contrasts) < 2:
        return Interaction(None)
    correlation = None
    if sum(matchup.parts[0].units for matchup in usable.values()) > overall.parts[0].units:
        if len(contrasts) > max(contrast.degrees for contrast in contrasts):
            return Interaction(None)
        correlation = families.correlation(
            overall.parts[0].plan.metrics[name],
            [matchup.blocks(name) for matchup in usable.values()],
            paired=not design.unpaired,
        )
    apart = (families.against_the_rest(contrasts) < inference.alpha) & (len(contrasts) > 2)
    return Interaction(
        optional(families.interaction(contrasts, correlation)),
        standing_out=tuple(
            value for value, is_apart in zip(usable, apart, strict=True) if is_apart
        ),
    )


def _sample_ratio(baseline: Summary, candidate: Summary, design: Design) -> SampleRatio | None:
    if not design.unpaired:
        return None
    units = baseline.overall.units, candidate.overall.units
    p = families.sample_ratio(*units, design.split)
    return SampleRatio(*units, design.split, p, mismatch=p < _SAMPLE_RATIO_ALPHA)


def _mismatches(contests: Sequence[Contest]) -> Iterator[Note]:
    for contest in contests:
        if (ratio := contest.sample_ratio) and ratio.mismatch:
            yield Note(
                "sample ratio mismatch: {name} has {theirs:,} units against {ours:,},"
                " where a share of {share:.0%} was expected."
                " Check the assignment and the logs, or give --split",
                "样本比例失衡：{name} 有 {theirs:,} 个单元，基线有 {ours:,} 个，"
                "预期占比为 {share:.0%}。请检查分流与日志，或用 --split 指定占比",
                name=contest.candidate,
                theirs=ratio.candidate,
                ours=ratio.baseline,
                share=ratio.expected_share,
            )


def _notes(systems: Sequence[tuple[str, Summary]]) -> Iterator[Note]:
    """A note that holds for every system stands once. Any other names its system."""
    each = [notes_on(summary) for _, summary in systems]
    common = [note for note in each[0] if all(note in notes for notes in each)]
    yield from common
    for (name, _), notes in zip(systems, each, strict=True):
        yield from (note.about(name) for note in notes if note not in common)


def _inputs(summaries: Sequence[Summary]) -> tuple[Input, ...]:
    distinct = {repr(source): source for summary in summaries for source in summary.inputs}
    return tuple(sorted(distinct.values(), key=lambda source: source.role != "prediction"))
