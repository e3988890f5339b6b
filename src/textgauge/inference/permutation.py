"""The paired permutation test: swap whole units between two systems."""

from collections.abc import Callable, Iterator
from math import lgamma, log, prod
from typing import NamedTuple

import numpy as np

from textgauge.core.arrays import Floats, Ints
from textgauge.core.metric import Metric
from textgauge.core.tally import Tally, Totals, share_keys
from textgauge.inference.blocks import MOST_BLOCKS, Blocks
from textgauge.inference.replicates import chunks, combine
from textgauge.inference.settings import Inference

RESAMPLES = 9_999

_MOST_OUTCOMES = 20_000
# With more differing blocks than this, it hardly matters that some hold several such units.
_FEW_BLOCKS = 300
# Units swap in groups, fewer for wide tallies or many tests. That loses next to no power.
_CELLS_PER_SWAP, _GROUPS_PER_FAMILY, _FEWEST_GROUPS = 16_000, 2_000, 100
# Drawing stops once p is known to within 3%, or in a large family 10%. It is then far above the
# level at which it would count.
_ENOUGH_EXTREME, _ENOUGH_IN_A_FAMILY = 1_000, 100
_FIRST_DRAWS = 250
_MOST_CELLS_KEPT = 5_000_000
_WIDEST_REDUCED = 1000
"""A tally of more numbers than this is too slow to reduce anew for every draw."""


class _Dealt(NamedTuple):
    """A row for each way of swapping the groups. The totals are summed only if they are read."""

    swapped: Floats
    baseline: Totals
    candidate: Totals


class Swaps:
    """The groups of units in which two systems differ, in some of their counts."""

    def __init__(
        self, baseline: Blocks, candidate: Blocks, counts: tuple[str, ...], family: int
    ) -> None:
        """`family` is how many tests will share alpha, so that p can get small enough."""
        self._family = family
        tallies, placement = share_keys([baseline.tally, candidate.tally]), baseline.as_units()
        self._totals = [tally.total for tally in tallies]
        self._width = tallies[0].only(counts).width
        random = np.random.default_rng(0)
        probe = {name: random.random(self._totals[0][name].shape) for name in counts}

        differing = _differing(tallies, probe)
        by_unit = len(baseline) == baseline.units.count
        if not by_unit and len(differing) <= _FEW_BLOCKS and baseline.origin and candidate.origin:
            tallies, placement = (
                share_keys([baseline.origin[0], candidate.origin[0]]),
                baseline.origin[1],
            )
            differing, by_unit = _differing(tallies, probe), True
        most = min(max(_CELLS_PER_SWAP // max(self._width, 1), _FEWEST_GROUPS), MOST_BLOCKS)
        if not by_unit or len(differing) > most:
            most = min(most, max(_GROUPS_PER_FAMILY // family, _FEWEST_GROUPS))
        groups = placement.take(differing).afresh(most)
        if len(differing) < tallies[0].size:
            tallies = [tally.take(differing) for tally in tallies]
        old, new = (groups.gather(tally).tally for tally in tallies)
        old_rows, new_rows = old.rows(), new.rows()

        self.moves = old_rows.derive(lambda name: new_rows[name] - old_rows[name])
        """For each group, the candidate's counts less the baseline's."""
        self.one_unit_each = by_unit and old.size == groups.units.count
        self._size = old.size
        self._drawn: dict[tuple[int, int, int], _Dealt] = {}
        self._fingerprints = sum(
            (
                np.tensordot(self.moves[name], factors[0], factors.ndim - 1)
                for name, factors in probe.items()
            ),
            np.zeros(old.size),
        )

    def p_value(self, metric: Metric, inference: Inference) -> float:
        """Two-sided. Exact where the distinct outcomes are few enough to list."""
        before, after = (float(metric.reduce(totals)[0]) for totals in self._totals)
        tolerance = 1e-10 * max(abs(before), abs(after))
        if abs(after - before) <= tolerance:
            return 1.0
        gap = self._gap(metric)
        threshold = abs(gap(self._after(np.zeros((1, self._size))))) - tolerance

        def extreme(dealt: _Dealt) -> Floats:
            # An undefined outcome counts as extreme, which errs on the side of caution.
            return np.where(np.abs(gap(dealt)) < threshold, 0.0, 1.0)

        _, first, repeats = np.unique(self._fingerprints, return_index=True, return_counts=True)
        if prod((repeats + 1).tolist()) <= _MOST_OUTCOMES:
            outcomes = self._every_outcome(first, repeats)
            shares = (extreme(self._after(swaps)) @ chances for swaps, chances in outcomes)
            return min(1.0, float(sum(shares)))

        resamples = inference.resamples or max(RESAMPLES, round(5 * self._family / inference.alpha))
        enough = max(_ENOUGH_EXTREME // self._family, _ENOUGH_IN_A_FAMILY)
        found, drawn = 0.0, 0
        while drawn < resamples and found < enough:
            count = next(chunks(min(max(drawn, _FIRST_DRAWS), resamples - drawn), self._width))
            found += float(extreme(self._draw(inference.seed, drawn, count)).sum())
            drawn += count
        return (1 + found) / (1 + drawn)

    def _gap(self, metric: Metric) -> Callable[[_Dealt], Floats]:
        """The test's statistic: the difference or, for a wide tally, its first-order part.

        That is taken midway between the systems, which no swap moves, so the test stays exact.
        """
        if self._width <= _WIDEST_REDUCED:
            return lambda dealt: metric.reduce(dealt.candidate) - metric.reduce(dealt.baseline)
        old, new = self._totals
        midway = old.derive(lambda name: (old[name] + new[name]) / 2)
        ahead, behind = (metric.reduce(_shifted(midway, self.moves, s)) for s in (0.5, -0.5))
        return lambda dealt: (1 - 2 * dealt.swapped) @ (ahead - behind)

    def _draw(self, seed: int, start: int, count: int) -> _Dealt:
        """Both systems after `count` random swaps. Metrics share these while they fit in memory."""
        key = seed, start, count
        if key in self._drawn:
            return self._drawn[key]
        bits = np.random.default_rng([seed, start]).bytes(count * self._size // 8 + 1)
        swaps = np.unpackbits(np.frombuffer(bits, np.uint8), count=count * self._size)
        systems = self._after(swaps.reshape(count, self._size).astype(np.float64))
        if (start + count) * (self._width + self._size) <= _MOST_CELLS_KEPT:
            self._drawn[key] = systems
        return systems

    def _after(self, swapped: Floats) -> _Dealt:
        moves, (old, new) = self.moves, self._totals
        moved = moves.derive(lambda name: combine(swapped, moves[name]))
        return _Dealt(swapped, _shifted(old, moved, 1), _shifted(new, moved, -1))

    def _every_outcome(self, first: Ints, repeats: Ints) -> Iterator[tuple[Floats, Floats]]:
        """Among groups that move alike, only how many swap matters, and that is binomial."""
        shape = (repeats + 1).tolist()
        swapped = np.stack(np.unravel_index(np.arange(prod(shape)), shape), axis=1)
        log_factorial = np.array([lgamma(n + 1) for n in range(max(shape))])
        ways = log_factorial[repeats] - log_factorial[swapped] - log_factorial[repeats - swapped]
        chances, start = np.exp(ways.sum(axis=1) - self._size * log(2)), 0
        for count in chunks(len(swapped), self._width):
            swaps = np.zeros((count, self._size))
            swaps[:, first] = swapped[start : start + count]
            yield swaps, chances[start : start + count]
            start += count


def _differing(tallies: list[Tally], probe: dict[str, Floats]) -> Ints:
    """Rows with unequal counts have unequal random projections."""
    return np.flatnonzero(tallies[0].project(probe) != tallies[1].project(probe))


def _shifted(totals: Totals, moved: Totals, share: float) -> Totals:
    return totals.derive(lambda name: totals[name] + share * moved[name])
