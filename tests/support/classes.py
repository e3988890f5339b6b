"""Classification examples, made by hand or at random."""

import numpy as np
import polars as pl

from textgauge.core.examples import Examples
from textgauge.metrics.catalog import create


def classified(reference, prediction=None, scores=None):
    """Labels are the characters of a string, or the items of a list."""
    reference = list(reference)
    kind = pl.List(pl.String) if reference and isinstance(reference[0], list) else pl.String
    columns = {"reference": pl.Series(reference, dtype=kind)}
    if prediction is not None:
        columns["prediction"] = pl.Series(list(prediction), dtype=kind)
    if scores is not None:
        columns["scores"] = pl.DataFrame(scores).cast(pl.Float64).to_struct()
    return Examples("classification", pl.DataFrame(columns))


def counted(examples, spelling):
    """The settled metric, and its tally."""
    metric = create(examples.task, spelling).settle(examples)
    return metric, metric.statistic.count(examples)


def random_labels(seed, size=200, labels="abc正负"):
    random = np.random.default_rng(seed)
    reference = random.choice(list(labels), size)
    guesses = random.choice([*labels[1:], "stray"], size)
    return reference.tolist(), np.where(random.random(size) < 0.6, reference, guesses).tolist()


def random_matrices(seed, size=120, labels=4):
    """Which labels each example has, and a score for each, with many ties."""
    random = np.random.default_rng(seed)
    truth = random.random((size, labels)) < 0.35
    return truth, np.round(0.3 * truth + 0.7 * random.random((size, labels)), 1)


def as_lists(matrix, labels="abcd"):
    return [[labels[column] for column in np.flatnonzero(row)] for row in matrix]
