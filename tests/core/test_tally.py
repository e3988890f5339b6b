import numpy as np
import polars as pl

from textgauge.core.tally import Entries, Tally, stack


def tally_of(labels):
    keys, codes = np.unique(labels, return_inverse=True)
    counts = {"seen": Entries(codes), "length": np.array([len(label) for label in labels])}
    return Tally(len(labels), counts, pl.DataFrame({"label": keys}))


def seen(tally):
    return dict(zip(tally.keys["label"], tally.total["seen"][0], strict=True))


def test_shards_with_different_labels_add_up_by_key():
    whole = stack([tally_of(["b", "ccc", "b"]), tally_of(["a", "ccc"])])
    assert seen(whole) == {"a": 1, "b": 2, "ccc": 2}
    assert whole.total["length"] == 9


def test_a_slice_counts_repeats_and_remembers_the_whole():
    part = stack([tally_of(["a", "b"]), tally_of(["b"])]).take(np.array([0, 0]))
    assert seen(part) == {"a": 2, "b": 0}
    assert part.total.whole["seen"].tolist() == [[1, 2]]


def test_groups_sum_their_rows():
    grouped = tally_of(["a", "b", "a", "a", "bb"] * 4).regroup(np.arange(20) % 5 // 3, 2)
    assert grouped.rows()["seen"].tolist() == [[8, 4, 0], [4, 0, 4]]
    assert grouped.rows()["length"].tolist() == [12, 12]


def test_a_projection_is_each_rows_dot_product():
    tally = tally_of(["a", "bb", "a"])
    projected = tally.project({"seen": np.array([10.0, 20.0]), "length": np.array([1.0])})
    assert projected.tolist() == [11, 22, 11]
