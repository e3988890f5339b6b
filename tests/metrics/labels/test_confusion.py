from collections import Counter

import numpy as np
import polars as pl
import pytest

from textgauge.metrics.labels.confusion import confusion_tally


@pytest.mark.parametrize("size", [0, 5, 500])
def test_pairs_are_counted_under_sorted_keys(size):
    reference, prediction = np.random.default_rng(0).integers(-1, 3, (2, size))
    tally = confusion_tally(size, pl.Series(list("abc")), reference, prediction)
    names = np.array([*"abc", None])
    found = dict(zip(tally.keys.iter_rows(), tally.total["pairs"][0], strict=True))
    assert found == Counter(zip(names[reference], names[prediction], strict=True))
    assert tally.keys.equals(tally.keys.sort("reference", "prediction"))
