from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from textgauge.core.errors import InputError
from textgauge.core.examples import SPANS
from textgauge.metrics.spans.matching import match_exact, match_overlap
from textgauge.metrics.spans.table import Spans, share_labels

span = st.builds(
    lambda start, length, label: (start, start + length, label),
    st.integers(0, 12),
    st.integers(1, 6),
    st.sampled_from("AB"),
)
rows = st.lists(st.tuples(st.lists(span, max_size=9), st.lists(span, max_size=9)), max_size=3)
quick = settings(max_examples=150, derandomize=True, deadline=None)


def column(rows):
    keys = ("start", "end", "label")
    return pl.Series([[dict(zip(keys, s, strict=True)) for s in row] for row in rows], dtype=SPANS)


def sides(rows):
    return share_labels(*(Spans.from_column(column([row[i] for row in rows])) for i in (0, 1)))


def listed(spans):
    return list(zip(spans.row, spans.label, spans.start, spans.end, strict=True))


def overlap(a, b):
    return a[:2] == b[:2] and a[2] < b[3] and b[2] < a[3]


def paired(match, gold, predicted):
    pairs = match(gold, predicted)
    assert all(len(set(side)) == len(side) for side in pairs)
    return zip(
        listed(gold.take(pairs.reference)), listed(predicted.take(pairs.prediction)), strict=True
    )


@quick
@given(rows)
def test_exact_matching_is_the_intersection_of_multisets(rows):
    gold, predicted = sides(rows)
    pairs = list(paired(match_exact, gold, predicted))
    assert all(a == b for a, b in pairs)
    assert Counter(a for a, _ in pairs) == Counter(listed(gold)) & Counter(listed(predicted))


@quick
@given(rows)
def test_overlap_matching_is_maximum(rows):
    gold, predicted = sides(rows)
    pairs = list(paired(match_overlap, gold, predicted))
    assert all(overlap(a, b) for a, b in pairs)
    edges = np.array([overlap(a, b) for a in listed(gold) for b in listed(predicted)], int)
    edges = edges.reshape(len(gold), len(predicted))
    assert len(pairs) == edges[linear_sum_assignment(edges, maximize=True)].sum()


def test_a_long_document_in_which_everything_overlaps():
    size, labels = 20_000, pl.Series(["A"])
    zero, start = np.zeros(size, np.int64), np.arange(size)
    spans = Spans(zero, start, start + size, zero, labels)
    assert len(match_overlap(spans, spans).reference) == size


def test_huge_offsets_do_not_overflow():
    far = 2**31 - 1
    gold, predicted = sides([([(0, far, "A"), (far - 1, far, "B")], [(far - 1, far, "B")])] * 9)
    assert list(match_exact(gold, predicted).reference) == list(range(1, 18, 2))
    with pytest.raises(InputError, match="too many for match=token"):
        gold.positions()


def test_columns_round_trip():
    spans = column([[], [(0, 2, "B"), (1, 2, "A")], []])
    assert Spans.from_column(spans).to_column(3).to_list() == spans.to_list()
