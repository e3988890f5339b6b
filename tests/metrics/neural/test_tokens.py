import numpy as np
import pytest

from textgauge.metrics.neural.batches import Batcher
from textgauge.metrics.neural.tokens import slide


@pytest.mark.parametrize(("window", "stride"), [(8, 1), (8, 3), (8, 8), (9, 4)])
def test_windows_bring_each_token_once(window, stride):
    sizes = np.arange(40)
    brought = [[] for _ in sizes]
    for text, start, size, overlap in zip(*slide(sizes, window, stride), strict=True):
        assert size == min(sizes[text], window)
        brought[text] += range(start + overlap, start + size)
    assert brought == [list(range(size)) for size in sizes]


def test_batches_hold_each_row_once_with_little_padding():
    lengths = np.random.default_rng(0).lognormal(3.2, 0.6, 2000).astype(int) + 1
    batches = []
    Batcher(1000).run(lengths, batches.append)
    cells = [len(rows) * lengths[rows].max() for rows in batches]
    assert sorted(np.concatenate(batches)) == list(range(2000))
    assert max(cells) <= 1000
    assert sum(cells) < 1.03 * lengths.sum()
