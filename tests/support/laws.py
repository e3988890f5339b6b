"""The laws that every metric must obey."""

import pickle

import numpy as np

from textgauge.core.tally import stack
from textgauge.metrics.catalog import create


def value_of(examples, spelling):
    """A metric's score, straight from its statistic."""
    metric = create(examples.task, spelling).settle(examples)
    return metric.reduce(metric.statistic.count(examples).total)[0]


def check_laws(examples, spelling, seed=0):
    """Bounds, row order, shards merging to the whole, and weight as repetition."""
    unsettled = create(examples.task, spelling)
    assert create(examples.task, str(unsettled)) == unsettled
    metric = unsettled.settle(examples)
    assert metric.settle(examples) == metric
    assert pickle.loads(pickle.dumps(metric)) == metric

    count, size = metric.statistic.count, len(examples)
    random = np.random.default_rng(seed)
    tally = count(examples)
    value = metric.reduce(tally.total)
    low, high = metric.scale.limits
    assert tally.size == size
    assert low <= value[0] <= high

    def assert_scores(other, expected):
        np.testing.assert_allclose(metric.reduce(other.total), expected, rtol=1e-6, atol=1e-9)

    order = random.permutation(size)
    assert_scores(count(examples.take(order)), value)
    assert_scores(stack([count(examples.take(rows)) for rows in np.array_split(order, 3)]), value)
    assert_scores(tally.regroup(random.integers(4, size=size), 4), value)

    repeated = np.repeat(np.arange(size), random.integers(1, 4, size=size))
    assert_scores(tally.take(repeated), metric.reduce(count(examples.take(repeated)).total))
