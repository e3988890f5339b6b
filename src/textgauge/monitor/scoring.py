"""Joined requests become panes: a batch is read and counted once, then summed by window."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from textgauge.analysis.plan import Plan
from textgauge.analysis.strata import MISSING
from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError
from textgauge.formats.tables.memory import column_of
from textgauge.inference.blocks import Placement
from textgauge.monitor.batch import CountedPairs
from textgauge.monitor.events import SYSTEMS
from textgauge.monitor.join import Fields, Joined, Pair, Revision
from textgauge.monitor.pane import Pane, Sums
from textgauge.monitor.records import EVERYTHING, SetAside, Slice
from textgauge.monitor.rubric import Row, Rubric, reason_of
from textgauge.monitor.settings import Settings

BLOCKS = 64
MOST_SLICES = 50
"""For each field. Later values share one slice."""
OTHER = "(other)"

_SAMPLE = 32
_LONGEST_SLICE_NAME = 100
_SYSTEMS = (0, 1)


class Scorer:
    """The sample that settled the rubric is saved, so that a restart settles it alike."""

    def __init__(self, settings: Settings, saved: Any = None) -> None:
        samples, slices = saved or (None, [list[str]() for _ in settings.by])
        self._settings = settings
        self._slices: list[list[str]] = slices
        self._rubric: Rubric | None = None
        if samples:
            self._rubric = Rubric(settings, [[Row(*row) for row in rows] for rows in samples])

    def saved(self) -> Any:
        return self._rubric and self._rubric.samples, self._slices

    @property
    def plan(self) -> Plan | None:
        return self._rubric.plan if self._rubric else None

    def objections(self) -> dict[str, InputError]:
        """For each metric or field that nothing so far has made sense of, why: a typo, say."""
        return (self._rubric.objections if self._rubric else {}) | {
            field: InputError(f"no event has the field {field!r}", "Check --by.")
            for field, known in zip(self._settings.by, self._slices, strict=True)
            if known == [MISSING]
        }

    def score(self, joined: Joined, set_aside: list[SetAside]) -> dict[Revision, Pane]:
        panes: defaultdict[Revision, dict[Slice, Sums]] = defaultdict(dict)
        for revision, where, sums in chain(self._signals(joined), self._sums(joined, set_aside)):
            pane = panes[revision]
            pane[where] = pane[where].plus(sums) if where in pane else sums
        return dict(panes)

    def _signals(self, joined: Joined) -> Iterator[tuple[Revision, Slice, Sums]]:
        for (due, window, fields), counts in joined.counts.items():
            for where in self._slices_of(fields):
                yield Revision(due, window), where, Sums(counts)

    def _sums(
        self, joined: Joined, set_aside: list[SetAside]
    ) -> Iterator[tuple[Revision, Slice, Sums]]:
        pairs = list(chain.from_iterable(joined.pairs.values()))
        if not pairs or not (rubric := self._rubric or self._settle(pairs, set_aside)):
            return
        bounds = np.cumsum([0, *map(len, joined.pairs.values())])
        for kept, counted in _count(rubric, pairs, set_aside):
            groups: defaultdict[tuple[Revision, Slice], list[Ints]] = defaultdict(list)
            spans = pairwise(np.searchsorted(kept, bounds))
            for (due, window, fields), (start, end) in zip(joined.pairs, spans, strict=True):
                for where in self._slices_of(fields) if start < end else ():
                    groups[Revision(due, window), where].append(np.arange(start, end))
            for (revision, where), rows in groups.items():
                yield revision, where, counted.sums(np.concatenate(rows))

    def _slices_of(self, fields: Fields) -> Iterator[Slice]:
        yield EVERYTHING
        for field, known, given in zip(self._settings.by, self._slices, fields, strict=True):
            value = (given or MISSING)[:_LONGEST_SLICE_NAME]
            if value not in known and len(known) < MOST_SLICES:
                known.append(value)
            yield field, value if value in known else OTHER

    def _settle(self, pairs: list[Pair], set_aside: list[SetAside]) -> Rubric | None:
        """On the largest piece of a sample that can be scored. With none, an option is wrong."""
        fit = [pair for pair in pairs if not pair.reference or pair.reference.value is not None]
        sample = (fit or pairs)[:: max(len(fit) // _SAMPLE, 1)][:_SAMPLE]
        # A model that is broken from the start is read as the other one is, and found wrong.
        for systems in (_SYSTEMS, (0, 0), (1, 1)):
            pieces = [sample]
            for piece in pieces:
                try:
                    self._rubric = Rubric(self._settings, [_rows(piece, s) for s in systems])
                    return self._rubric
                except InputError as error:
                    half, reason = len(piece) // 2, reason_of(error)
                    pieces += [piece[:half], piece[half:]] if half else []
        if len(fit) >= _SAMPLE:
            raise InputError(f"none of {_SAMPLE} sampled pairs can be scored: {reason}")
        set_aside += ((p.reference or p.candidate).set_aside("unreadable", reason) for p in pairs)
        return None


def _count(
    rubric: Rubric, pairs: list[Pair], set_aside: list[SetAside]
) -> list[tuple[Sequence[int], CountedPairs]]:
    """Some of the pairs' positions, each with their counts. It is nearly always all at once."""
    systems = [_rows(pairs, system) for system in _SYSTEMS]

    def together(kept: Sequence[int]) -> tuple[Sequence[int], CountedPairs]:
        chosen = [pairs[row] for row in kept]
        ids = column_of([pair.baseline.id for pair in chosen])
        place = Placement.of(ids, clustered=False, blocks=BLOCKS)
        old, new = (rubric.count(s, [systems[s][row] for row in kept], place) for s in _SYSTEMS)
        rubric.review(old)
        return kept, CountedPairs(chosen, old, new)

    def in_pieces(kept: Sequence[int]) -> list[tuple[Sequence[int], CountedPairs]]:
        """Two odd values may each be readable, and yet not side by side."""
        try:
            return [together(kept)] if kept else []
        except InputError as error:
            if half := len(kept) // 2:
                return in_pieces(kept[:half]) + in_pieces(kept[half:])
            set_aside.append(pairs[kept[0]].candidate.set_aside("unreadable", reason_of(error)))
            return []

    try:
        return [together(range(len(pairs)))]
    except InputError:
        return in_pieces(_mend(rubric, pairs, systems, set_aside))


def _mend(
    rubric: Rubric, pairs: list[Pair], systems: list[list[Row]], set_aside: list[SetAside]
) -> list[int]:
    """Make each unreadable answer a missing one. Where that is no help, leave the pair out."""
    kept = list(range(len(pairs)))
    for system, rows in enumerate(systems):
        reasons = rubric.faults(system, [rows[row] for row in kept])
        faulty = {row: reason for row, reason in zip(kept, reasons, strict=True) if reason}
        for row in faulty:
            rows[row] = rows[row]._replace(prediction=None)
        still = dict(zip(faulty, rubric.faults(system, [rows[r] for r in faulty]), strict=True))
        for row, reason in faulty.items():
            baseline, candidate, label = pairs[row]
            culprit = label if label and still[row] == reason else (baseline, candidate)[system]
            set_aside.append(culprit.set_aside("unreadable", reason))
        kept = [row for row in kept if not still.get(row)]
    return kept


def _rows(pairs: Sequence[Pair], system: int) -> list[Row]:
    output = attrgetter(SYSTEMS[system])
    return [Row(output(p).value, p.reference and p.reference.value, p.input) for p in pairs]
