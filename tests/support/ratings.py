"""Agreement examples for tests."""

import numpy as np
import polars as pl

from textgauge.core.examples import Examples


def rated(*raters):
    """One sequence of labels per rater. None and NaN are missing ratings."""
    items = [
        [
            {
                "rater": f"r{number}",
                "label": label if isinstance(label, str) else repr(float(label)),
            }
            for number, label in enumerate(labels, 1)
            if label is not None and label == label
        ]
        for labels in zip(*raters, strict=True)
    ]
    kind = pl.List(pl.Struct({"rater": pl.String, "label": pl.String}))
    return Examples("agree", pl.DataFrame({"prediction": pl.Series(items, dtype=kind)}))


def noisy_ratings(seed, raters=3, items=60, scale=(1, 2, 3, 5, 10), missing=0.0):
    """A row per rater, each of whom mostly gives an item's true value."""
    random = np.random.default_rng(seed)
    truth, slips = random.choice(scale, items), random.choice(scale, (raters, items))
    matrix = np.where(random.random((raters, items)) < 0.6, truth, slips).astype(float)
    matrix[random.random(matrix.shape) < missing] = np.nan
    return matrix
