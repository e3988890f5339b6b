"""Finding weak slices: search one half of the units, and test on the other.

Searching and testing on the same examples would always find something.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from math import isnan

import numpy as np

from textgauge.analysis.counted import Counted
from textgauge.analysis.features import text_of
from textgauge.analysis.strata import CROSS, stratifier
from textgauge.analysis.summary import gather
from textgauge.analysis.verdicts import Design, Matchup, judge
from textgauge.core.arrays import Bools, Ints
from textgauge.core.differences import Finding
from textgauge.core.errors import InputError
from textgauge.inference.blocks import bucket, scramble
from textgauge.inference.contrasts import Contrast
from textgauge.inference.families import benjamini_hochberg
from textgauge.inference.footing import FEWEST_UNITS
from textgauge.inference.settings import Inference

_MOST_VALUES = 60
_MOST_SEARCHED = 50_000
_MOST_CROSSED = 8
_MOST_FINDINGS = 5
_WORTH_TESTING = 1.5
"""Standard errors below par, on the searched half."""
_SAME_SLICE = 0.6
"""Overlap, as Jaccard's index, from which a slice adds nothing to a stronger one."""


@dataclass(frozen=True, eq=False)
class _Lead:
    field: str
    value: str
    rows: Ints


def discover(
    system: Counted, inference: Inference, baseline: Counted | None = None
) -> tuple[Finding, ...]:
    """Where the first metric is lowest or, given a paired baseline, where it has dropped."""
    metric = next(iter(system.plan.metrics))
    systems = [replace(s, plan=s.plan.renamed({metric: metric})) for s in (baseline, system) if s]
    sign = 1 if system.plan.metrics[metric].higher_is_better else -1
    design, size = Design(unpaired=baseline is None), len(system.examples)
    draw = bucket(scramble(system.placement.unit), 2**20) / 2**20
    searched, held_out = draw < min(0.5, _MOST_SEARCHED / size), draw >= 0.5

    def matchup(lead: _Lead, half: Bools) -> Matchup:
        rows = lead.rows[half[lead.rows]]
        others = half.copy()
        others[rows] = False
        sides = [(systems[0], rows if baseline else np.flatnonzero(others)), (systems[-1], rows)]
        before, after = (gather(side, part) if len(part) else None for side, part in sides)
        return Matchup(before, after)

    def contrast(lead: _Lead) -> Contrast:
        trial = matchup(lead, searched)
        trial.test(Inference(interval="jackknife", test="t"), design)
        return trial.contrasts[metric]

    # Where the candidate is worse everywhere, a slice must be worse than that.
    par = (
        min(sign * contrast(_Lead("", "", np.arange(size))).value, 0)
        if baseline and searched.any()
        else 0
    )

    def weakness(lead: _Lead) -> float:
        if min(half[lead.rows].sum() for half in (searched, held_out)) < FEWEST_UNITS:
            return 0.0
        found = contrast(lead)
        shortfall = (par - sign * found.value) / found.error
        return 0.0 if isnan(shortfall) else shortfall

    ranked = {lead: weakness(lead) for lead in _leads(systems[0])}
    strongest = sorted(ranked, key=lambda lead: -ranked[lead])[:_MOST_CROSSED]
    for first, second in combinations(strongest, 2):
        if first.field != second.field:
            rows = np.intersect1d(first.rows, second.rows, assume_unique=True)
            both = _Lead(
                f"{first.field}*{second.field}", f"{first.value}{CROSS}{second.value}", rows
            )
            # A pair has more ways to be lucky, so it must beat its parts clearly.
            if (found := weakness(both)) > max(ranked[first], ranked[second]) + 0.5:
                ranked[both] = found

    promising = [lead for lead in ranked if ranked[lead] >= _WORTH_TESTING]
    leads = _distinct(sorted(promising, key=lambda lead: -ranked[lead]))
    tests = [matchup(lead, held_out) for lead in leads]
    judged = judge(tests, inference, design, benjamini_hochberg)
    return tuple(
        Finding(
            lead.field, lead.value, metric, int(held_out[lead.rows].sum()), judged[test][metric]
        )
        for lead, test in zip(leads, tests, strict=True)
    )


def _leads(system: Counted) -> Iterator[_Lead]:
    examples = system.examples
    names = [name for name in examples.fields.columns if name != system.plan.unit]
    if text_of(examples) is not None:
        names += ["length", "script", "digits", "abbreviations"]
    fields = {field.name: field for field in system.plan.stratifiers}
    for name in dict.fromkeys([*fields, *names]):
        # A column of free text or of records is no field to slice by.
        with suppress(InputError):
            strata = (fields.get(name) or stratifier(name, examples)).split(examples)
            if 1 < len(strata) <= _MOST_VALUES:
                yield from (_Lead(name, value, rows) for value, rows in strata.items())


def _distinct(leads: Sequence[_Lead]) -> list[_Lead]:
    def overlap(first: _Lead, second: _Lead) -> float:
        common = len(np.intersect1d(first.rows, second.rows, assume_unique=True))
        return common / (len(first.rows) + len(second.rows) - common)

    kept: list[_Lead] = []
    for lead in leads:
        if len(kept) < _MOST_FINDINGS and all(overlap(lead, k) < _SAME_SLICE for k in kept):
            kept.append(lead)
    return kept
