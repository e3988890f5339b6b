"""Joined requests become panes: a batch is read and counted once, then summed by window."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from textgauge.analysis.cases import Casebook, Filter
from textgauge.analysis.counted import Counted, count
from textgauge.analysis.errors import headline
from textgauge.analysis.plan import Plan, make_plan, name_metrics
from textgauge.analysis.strata import MISSING
from textgauge.analysis.summary import gather
from textgauge.core.arrays import Floats, Ints
from textgauge.core.errors import InputError
from textgauge.formats.cells import text_of
from textgauge.formats.tables.memory import column_of
from textgauge.inference.blocks import Placement
from textgauge.inference.sequential import Evidence, unit_gain
from textgauge.metrics import catalog
from textgauge.monitor.join import Fields, Joined, Pair, Revision
from textgauge.monitor.pane import WORST_CASES, Pane, Sums, detached
from textgauge.monitor.reading import Row, faults, read
from textgauge.monitor.records import EVERYTHING, BadCase, SetAside, Slice
from textgauge.monitor.settings import Settings

BLOCKS = 64
MOST_SLICES = 50
"""For each field. Later values share one slice."""
OTHER = "(other)"

_SAMPLE = 32
_HOPELESS = 100
_LONGEST_SHOWN = 300
_LONGEST_SLICE_NAME = 100
_SYSTEMS = ("baseline", "candidate")


class Scorer:
    """The first pairs settle the plan. They are kept, so that a restart settles it alike."""

    def __init__(self, settings: Settings, saved: Any = None) -> None:
        samples, slices = saved or ([], [list[str]() for _ in settings.by])
        self._settings = settings
        self._samples = [[Row(*row) for row in sample] for sample in samples]
        self._slices: list[list[str]] = slices
        self.plan = self._settle() if samples else None
        self._objections: dict[str, InputError] = {}
        self._approved: set[str] = set()

    def saved(self) -> Any:
        return self._samples, self._slices

    def objections(self) -> dict[str, InputError]:
        """For each metric or field that nothing so far has made sense of, why: a typo, say."""
        return self._objections | {
            field: InputError(f"no event has the field {field!r}", "Check --by.")
            for field, known in zip(self._settings.by, self._slices, strict=True)
            if known == [MISSING]
        }

    def score(self, joined: Joined, set_aside: list[SetAside]) -> dict[Revision, Pane]:
        panes: defaultdict[Revision, dict[Slice, Sums]] = defaultdict(dict)

        def add(revision: Revision, where: Slice, sums: Sums) -> None:
            pane = panes[revision]
            pane[where] = pane[where].plus(sums) if where in pane else sums

        for (due, window, fields), counts in joined.counts.items():
            for where in self._slices_of(fields):
                add(Revision(due, window), where, Sums(counts))
        pairs = list(chain.from_iterable(joined.pairs.values()))
        if pairs and (batch := self._count(pairs, set_aside)):
            groups: defaultdict[tuple[Revision, Slice], list[Ints]] = defaultdict(list)
            start = 0
            for (due, window, fields), members in joined.pairs.items():
                rows = batch.rows[start : (start := start + len(members))]
                for where in self._slices_of(fields):
                    groups[Revision(due, window), where].append(rows[rows >= 0])
            for (revision, where), parts in groups.items():
                if len(rows := np.concatenate(parts)):
                    add(revision, where, batch.sums(rows))
        return dict(panes)

    def _slices_of(self, fields: Fields) -> Iterator[Slice]:
        yield EVERYTHING
        for field, known, given in zip(self._settings.by, self._slices, fields, strict=True):
            value = (given or MISSING)[:_LONGEST_SLICE_NAME]
            if value not in known and len(known) < MOST_SLICES:
                known.append(value)
            yield field, value if value in known else OTHER

    def _count(self, pairs: list[Pair], set_aside: list[SetAside]) -> "_Batch | None":
        """An answer that cannot be read is wrong. A pair whose label cannot is left out."""
        systems = [[_row(pair, role) for pair in pairs] for role in _SYSTEMS]
        kept = list(range(len(pairs)))
        try:
            return self._batch(pairs, systems, kept)
        except InputError:
            pass
        if self.plan is None:
            self._settle_on_readable(systems)
        for number, rows in enumerate(systems):
            for row, reason in self._faults(number, rows, kept).items():
                rows[row], pair = rows[row]._replace(prediction=None), pairs[row]
                is_hopeless = self.plan is None or self._faults(number, rows, [row])
                culprit = (is_hopeless and pair.reference) or pair[number]
                set_aside.append(culprit.set_aside("unreadable", reason))  # type: ignore[union-attr]
                if is_hopeless:
                    kept.remove(row)
        if not kept:
            return None
        try:
            return self._batch(pairs, systems, kept)
        except InputError as error:
            reason = f"it does not go with the others of its batch: {error}"
            set_aside += (pairs[row].candidate.set_aside("unreadable", reason) for row in kept)
            return None

    def _batch(self, pairs: list[Pair], systems: list[list[Row]], kept: list[int]) -> "_Batch":
        if len(kept) < len(pairs):
            systems = [[rows[row] for row in kept] for rows in systems]
        if self.plan is None:
            self._samples = [rows[:_SAMPLE] for rows in systems]
            self.plan = self._settle()
        position = np.full(len(pairs), -1)
        position[kept] = np.arange(len(kept))
        pairs = [pairs[row] for row in kept]
        ids = column_of([pair.baseline.id for pair in pairs])
        placement = Placement.of(ids, clustered=False, blocks=BLOCKS)
        baseline, candidate = (
            count(self.plan, read(self._settings, rows, sample), placement)
            for rows, sample in zip(systems, self._samples, strict=True)
        )
        self._check_metrics(baseline)
        return _Batch(pairs, position, baseline, candidate)

    def _check_metrics(self, counted: Counted) -> None:
        """A label that one batch lacks may be in the next, so an objection waits."""
        for name, metric in counted.plan.metrics.items():
            if name not in self._approved:
                try:
                    list(metric.check(counted.tally(metric).total))
                except InputError as error:
                    self._objections[name] = error
                else:
                    self._approved.add(name)
                    self._objections.pop(name, None)

    def _settle(self) -> Plan:
        """Raises if the samples cannot be scored, and then forgets them."""
        samples, self._samples = self._samples, []
        systems = [read(self._settings, sample) for sample in samples]
        task = self._settings.task
        usual = catalog.family(task).defaults(systems[0])[:1]
        plan = make_plan(systems[0], self._settings.metrics or name_metrics(task, usual))
        plan = plan.renamed({name: name for name in plan.metrics})
        needed = (metric.statistic for metric in plan.metrics.values())
        plan = replace(plan, passes={statistic: plan.passes[statistic] for statistic in needed})
        for examples in systems:
            count(plan, examples)
        self._samples = samples
        return plan

    def _settle_on_readable(self, systems: list[list[Row]]) -> None:
        for row in range(len(systems[0])):
            self._samples = [[rows[row]] for rows in systems]
            try:
                self.plan = self._settle()
                return
            except InputError as error:
                if row + 1 == _HOPELESS:
                    problem = f"none of the first {_HOPELESS} pairs can be scored: {error.problem}"
                    raise InputError(problem, error.remedy) from None

    def _faults(self, system: int, rows: list[Row], among: Sequence[int]) -> dict[int, str]:
        def attempt(some: Sequence[int]) -> None:
            if self.plan is None:
                make_plan(read(self._settings, [rows[r] for r in some]), self._settings.metrics)
                raise InputError("the two answers cannot both be scored")
            count(self.plan, read(self._settings, [rows[r] for r in some], self._samples[system]))

        return faults(attempt, among) if among else {}


class _Batch:
    """Both systems' counts for some pairs."""

    def __init__(self, pairs: list[Pair], rows: Ints, baseline: Counted, candidate: Counted):
        self.rows = rows
        """For each pair that was offered, its row here; -1 if it was left out."""
        self._pairs, self._systems = pairs, (baseline, candidate)
        self._gains: dict[str, Floats] = {}
        for name, metric in baseline.plan.metrics.items():
            before, after = (metric.per_example(s.tally(metric)) for s in self._systems)
            if before is not None and after is not None:
                self._gains[name] = (after - before) / unit_gain(metric)
        name = headline(candidate)
        if name in self._gains:
            self._changes = self._gains[name] * abs(unit_gain(baseline.plan.metrics[name]))
        else:
            self._changes = np.zeros(len(pairs))
            self._changes[Casebook(candidate, baseline).select(Filter())] = -1

    def sums(self, rows: Ints) -> Sums:
        ours, theirs = (map(detached, gather(s, rows).blocks.values()) for s in self._systems)
        worse = rows[self._changes[rows] < -1e-12]
        names = [self._pairs[row].baseline.id for row in worse.tolist()]
        worst = sorted(zip(self._changes[worse].tolist(), names, worse.tolist(), strict=True))
        return Sums(
            blocks=list(zip(ours, theirs, strict=True)),
            direct={name: Evidence.of(gains[rows]) for name, gains in self._gains.items()},
            cases=[_case(change, self._pairs[row]) for change, _, row in worst[:WORST_CASES]],
        )


def _row(pair: Pair, role: str) -> Row:
    baseline, candidate, reference = pair
    text = baseline.input or candidate.input or (reference and reference.input)
    value = (baseline if role == "baseline" else candidate).value
    return Row(value, reference and reference.value, text)


def _case(change: float, pair: Pair) -> BadCase:
    def shown(value: Any) -> str:
        text = text_of(value) or ""
        return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"

    baseline, reference, text = _row(pair, "baseline")
    links = (event.link for event in (pair.candidate, pair.baseline, pair.reference) if event)
    # Dashboards make it clickable, so it must not be a script.
    link = next((x for x in links if str(x).startswith(("http://", "https://"))), "")
    texts = map(shown, (text, reference, baseline, pair.candidate.value))
    return BadCase(change, pair.baseline.id, *texts, link[:2000])  # type: ignore[call-arg]
