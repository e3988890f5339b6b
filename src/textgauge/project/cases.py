"""The few bad cases that a report has room for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from textgauge.analysis.cases import Casebook, Filter
from textgauge.core.arrays import Ints
from textgauge.core.examples import Examples
from textgauge.core.faults import Case
from textgauge.core.notes import Language, Note
from textgauge.project.examination import Examination
from textgauge.project.goals import Goal

MOST_CASES = 40
MOST_CASES_IN_ALL = 160
_TURNS_OF_A_GOAL = 3


@dataclass(frozen=True, kw_only=True)
class BadCase(Case):
    """Its fields are the strata that it is in."""

    regressed: bool


def bad_cases(examined: Examination, goals: Sequence[Goal]) -> list[BadCase]:
    """The worst of each open goal, of the regressions, and of each kind and label, in turn."""
    candidate, baseline = examined.measured.candidate, examined.measured.baseline
    most = min(MOST_CASES, max(MOST_CASES_IN_ALL // len(examined.project.evaluations), 1))
    book = Casebook(candidate)
    paired = replace(book, baseline=baseline) if baseline else book
    regressed = paired.select(Filter()) if baseline else np.empty(0, np.intp)
    queues = (queue[:most].tolist() for queue in _queues(examined, book, regressed, goals))
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*queues)))
    rows = np.array([row for row in in_turn if row is not None][:most], np.intp)
    if not len(rows):
        return []

    # As in the comparison, the strata are the baseline's.
    examples = (baseline or candidate).examples.take(rows)
    strata = {field.name: field.values(examples) for field in candidate.plan.stratifiers}
    names = _names(examples, rows, examined.project.language)
    score = examined.measured.standings[examined.metric].score
    perfect = score.scale.high if score.higher_is_better else score.scale.low
    is_worse = np.isin(rows, regressed).tolist()
    found = []
    for at, case in enumerate(paired.cases(rows)):
        if is_worse[at] or case.kinds or case.score not in {None, perfect}:
            shown = replace(case, name=names[at], fields={f: of[at] for f, of in strata.items()})
            found.append(BadCase(**vars(shown), regressed=is_worse[at]))
    return found


def _names(examples: Examples, rows: Ints, language: Language) -> list[str]:
    if "id" in examples:
        return examples["id"].to_list()
    if "line" in examples:
        return [Note("line {n}", "第 {n} 行", n=line).text(language) for line in examples["line"]]
    return [Note("example {n}", "第 {n} 条", n=row + 1).text(language) for row in rows]


def _queues(
    examined: Examination, book: Casebook, regressed: Ints, goals: Sequence[Goal]
) -> Iterator[Ints]:
    system, errors = examined.measured.baseline or examined.measured.candidate, examined.errors
    worst = book.select(Filter())
    for goal in goals:
        rows = worst[:0]
        if goal.field and goal.gauge == "score":
            [field] = (field for field in system.plan.stratifiers if field.name == goal.field)
            rows = worst[(field.values(system.examples) == goal.stratum).to_numpy()[worst]]
        elif errors and goal.kind in errors.kinds and goal.label in {"", *errors.labels}:
            rows = book.select(Filter(kind=goal.kind, label=goal.label or None))
        yield from (rows[turn::_TURNS_OF_A_GOAL] for turn in range(_TURNS_OF_A_GOAL))
    yield from (regressed, worst)
    if errors:
        yield from (book.select(Filter(kind=kind)) for kind in errors.kinds)
        yield from (book.select(Filter(label=label)) for label in errors.labels)
