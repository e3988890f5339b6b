"""Both systems' counts for a batch of pairs, from which any window's sums are taken."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textgauge.analysis.cases import Casebook, Filter
from textgauge.analysis.counted import Counted
from textgauge.analysis.errors import headline
from textgauge.analysis.summary import gather
from textgauge.core.arrays import Floats, Ints
from textgauge.formats.cells import text_of
from textgauge.inference.sequential import Evidence, unit_gain
from textgauge.monitor.join import Pair
from textgauge.monitor.pane import WORST_CASES, Sums, detached
from textgauge.monitor.records import BadCase

_LONGEST_SHOWN = 300
_LONGEST_LINK = 2000


class CountedPairs:
    def __init__(self, pairs: Sequence[Pair], baseline: Counted, candidate: Counted) -> None:
        self._pairs, self._systems = pairs, (baseline, candidate)
        self._gains: dict[str, Floats] = {}
        metrics, name = baseline.plan.metrics, headline(candidate)
        for key, metric in metrics.items():
            before, after = (metric.per_example(s.tally(metric)) for s in self._systems)
            if before is not None and after is not None:
                self._gains[key] = (after - before) / unit_gain(metric)
        if metrics[name].from_scores:
            # An example's part in ROC-AUC hangs on its batch, so any score of its own is preferred.
            name = next(iter(self._gains), name)
        if name in self._gains:
            self._changes = self._gains[name] * abs(unit_gain(metrics[name]))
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


def _case(change: float, pair: Pair) -> BadCase:
    baseline, candidate, reference = pair
    links = (str(event.link) for event in (candidate, baseline, reference) if event)
    return BadCase(
        change,
        id=_shown(baseline.id),
        input=_shown(pair.input),
        reference=_shown(reference and reference.value),
        baseline=_shown(baseline.value),
        candidate=_shown(candidate.value),
        # Dashboards make it clickable, so it must not be a script.
        link=next((x[:_LONGEST_LINK] for x in links if x.startswith(("http://", "https://"))), ""),
    )


def _shown(value: Any) -> str:
    text = text_of(value) or ""
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
