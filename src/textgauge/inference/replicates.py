"""A metric's value under other weightings of its blocks: the jackknife and the bootstrap."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from textgauge.core.arrays import Floats, Ints
from textgauge.core.metric import Metric
from textgauge.core.tally import Tally, Totals
from textgauge.inference.blocks import MOST_BLOCKS, Blocks
from textgauge.inference.settings import Inference

BOOTSTRAP_RESAMPLES = 2000

# The most numbers that one call of `reduce` is given. With very many keys, blocks give way.
_MOST_CELLS = 1_500_000
_FEWEST_BLOCKS = 30


def counts_read(metric: Metric, tally: Tally) -> tuple[str, ...]:
    """The counts that the metric's value depends on."""
    probe = tally.total.derive(tally.total.__getitem__)
    metric.reduce(probe)
    return tuple(sorted(probe.read))


def chunks(total: int, width: int) -> Iterator[int]:
    """`total` weightings, in runs that fit the memory budget."""
    step = max(1, _MOST_CELLS // max(width, MOST_BLOCKS))
    return (min(step, total - done) for done in range(0, total, step))


def affordable(width: int) -> int:
    """How many blocks of this width can be written out at once."""
    return max(_FEWEST_BLOCKS, _MOST_CELLS // max(width, 1))


def without_each(tally: Tally) -> Totals:
    """The totals with each row left out in turn."""
    total, rows = tally.total, tally.rows()
    return total.derive(lambda name: total[name] - rows[name])


def combine(weights: Floats, rows: Floats) -> Floats:
    """One weighted sum of `rows` for each row of `weights`."""
    # These products are small. On a busy machine, BLAS's threads wait ten times longer for each
    # other than one thread takes alone.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return np.asarray(np.tensordot(weights, rows, axes=1), dtype=np.float64)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class Replicates(ABC):
    """Values come as a row per weighting and a column per label; one column for a plain metric."""

    def __init__(self, metric: Metric, blocks: Blocks) -> None:
        self.metric = metric
        self.blocks = blocks
        self.tally = blocks.tally.only(counts_read(metric, blocks.tally))

    @property
    def numbers(self) -> Ints:
        return self.blocks.numbers

    @abstractmethod
    def left_out(self) -> Floats:
        """The value without each block in turn."""

    @abstractmethod
    def weighted(self, weights: Floats) -> Floats: ...

    def bootstrapped(self, inference: Inference, stream: int = 0) -> Floats:
        """Systems with the same blocks and `stream` get the same draws, so their rows pair."""
        random, size = np.random.default_rng([inference.seed, stream]), len(self.blocks)

        def draw(count: int) -> Floats:
            cells = random.integers(size, size=(count, size)) + np.arange(count)[:, None] * size
            times = np.bincount(cells.ravel(), minlength=count * size)
            return times.reshape(count, size).astype(np.float64)

        runs = chunks(inference.resamples or BOOTSTRAP_RESAMPLES, self._width)
        return np.concatenate([self.weighted(draw(count)) for count in runs])

    @property
    def _width(self) -> int:
        return self.tally.width


class _Exact(Replicates):
    def left_out(self) -> Floats:
        values = self.metric.reduce(without_each(self.blocks.tally))
        return values.reshape(len(self.blocks), -1)

    def weighted(self, weights: Floats) -> Floats:
        rows = self.blocks.tally.rows()
        values = self.metric.reduce(rows.derive(lambda name: combine(weights, rows[name])))
        return values.reshape(len(weights), -1)


class _Tangent(Replicates):
    """To first order, from the metric's gradient: one pass, however many keys there are."""

    def __init__(self, metric: Metric, blocks: Blocks, gradient: Mapping[str, Floats]) -> None:
        super().__init__(metric, blocks)
        self._value = metric.reduce(blocks.tally.total)
        self._influence = blocks.tally.project(gradient)[:, None]

    def left_out(self) -> Floats:
        size = len(self.blocks)
        return self._value - self._influence * size / (size - 1)

    def weighted(self, weights: Floats) -> Floats:
        return self._value + (weights - 1) @ self._influence

    @property
    def _width(self) -> int:
        return 1


def replicate(metric: Metric, *systems: Blocks) -> list[Replicates]:
    """The replicates of each system or slice. A block that they share keeps one number."""
    width = max(system.tally.only(counts_read(metric, system.tally)).width for system in systems)
    most = affordable(width)
    if all(len(system) <= most for system in systems):
        return [_Exact(metric, system) for system in systems]
    tangents: list[Replicates] = [
        _Tangent(metric, system, gradient)
        for system in systems
        if (gradient := metric.gradient(system.tally.total)) is not None
    ]
    if len(tangents) == len(systems):
        return tangents
    return [_Exact(metric, system.fold(most)) for system in systems]


def deviations(left_out: Floats) -> Floats:
    """Jackknife values, centred and scaled so that their squares sum to the variance."""
    size = len(left_out)
    scaled: Floats = (left_out - left_out.mean(axis=0)) * np.sqrt((size - 1) / size)
    return scaled


def standard_error(left_out: Floats, scores: Floats) -> Floats:
    """NaN where the value hangs on one block, or moves only by the rounding of `scores`."""
    with np.errstate(over="ignore"):
        error = np.linalg.norm(deviations(left_out), axis=0)
    return np.where(error > 1e-9 * np.maximum(np.abs(scores[0]), 1e-3), error, np.nan)
