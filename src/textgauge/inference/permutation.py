"""The paired permutation test: swap whole units between two systems."""

from collections.abc import Iterator
from math import lgamma, log, prod

import numpy as np

from textgauge.core.arrays import Floats, Ints
from textgauge.core.metric import Metric
from textgauge.core.tally import Tally, Totals, share_keys
from textgauge.inference.blocks import MOST_BLOCKS, Blocks
from textgauge.inference.replicates import chunks, combine

RESAMPLES = 9_999

_MOST_OUTCOMES = 20_000
# With more differing blocks than this, it hardly matters that some hold several such units.
_FEW_BLOCKS = 300
# Wide tallies swap in fewer groups. The test stays valid, and loses next to no power.
_CELLS_PER_SWAP, _FEWEST_GROUPS = 16_000, 100
# So many extreme draws fix p to within 3%, and it is then far above any usual alpha.
_ENOUGH_EXTREME = 1_000


class Swaps:
    """The groups of units in which two systems differ, in some of their counts."""

    def __init__(self, baseline: Blocks, candidate: Blocks, counts: tuple[str, ...]) -> None:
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
        groups = placement.take(differing).afresh(most)
        old, new = (groups.gather(tally.take(differing)).tally for tally in tallies)
        old_rows, new_rows = old.rows(), new.rows()

        self.moves = old_rows.derive(lambda name: new_rows[name] - old_rows[name])
        """For each group, the candidate's counts less the baseline's."""
        self.one_unit_each = by_unit and old.size == groups.units.count
        self._size = old.size
        self._fingerprints = sum(
            (
                np.tensordot(self.moves[name], factors[0], factors.ndim - 1)
                for name, factors in probe.items()
            ),
            np.zeros(old.size),
        )

    def p_value(self, metric: Metric, resamples: int, seed: int) -> float:
        """Two-sided. Exact where the distinct outcomes are few enough to list."""
        before, after = (float(metric.reduce(totals)[0]) for totals in self._totals)
        threshold = abs(after - before) - 1e-10 * max(abs(before), abs(after))
        if threshold <= 0:
            return 1.0

        def extreme(swapped: Floats) -> Floats:
            moved = self.moves.derive(lambda name: combine(swapped, self.moves[name]))
            old, new = map(_shifted, self._totals, (moved, moved), (1, -1))
            # An undefined outcome counts as extreme, which errs on the side of caution.
            return 1.0 - (np.abs(metric.reduce(new) - metric.reduce(old)) < threshold)

        _, first, repeats = np.unique(self._fingerprints, return_index=True, return_counts=True)
        if prod((repeats + 1).tolist()) <= _MOST_OUTCOMES:
            outcomes = self._every_outcome(first, repeats)
            return min(1.0, sum(float(extreme(swaps) @ chances) for swaps, chances in outcomes))

        random, found, drawn = np.random.default_rng(seed), 0.0, 0
        for count in chunks(resamples, self._width):
            bits = np.frombuffer(random.bytes(count * self._size // 8 + 1), np.uint8)
            swaps = np.unpackbits(bits, count=count * self._size).reshape(count, self._size)
            found, drawn = found + float(extreme(swaps.astype(np.float64)).sum()), drawn + count
            if found >= _ENOUGH_EXTREME:
                break
        return (1 + found) / (1 + drawn)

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


def _shifted(totals: Totals, moved: Totals, sign: int) -> Totals:
    return totals.derive(lambda name: totals[name] + sign * moved[name])
