"""One-to-one matching of spans that have the same row and label.

Both sides must share their labels. The time is that of a sort, however long a document is.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from textgauge.core.arrays import Ints
from textgauge.metrics.spans.table import Spans, concatenate


class Pairs(NamedTuple):
    """Reference span ``reference[i]`` is matched with predicted span ``prediction[i]``."""

    reference: Ints
    prediction: Ints


_NO_PAIRS = Pairs(np.empty(0, np.int64), np.empty(0, np.int64))


def match_exact(reference: Spans, prediction: Spans) -> Pairs:
    """Pairs with the same ends. Of a span given twice, each copy needs its own partner."""
    if not len(reference) or not len(prediction):
        return _NO_PAIRS
    both = concatenate([reference, prediction])
    key = _sort_key(both.row, both.start, both.end - both.start, both.label)
    wanted, offered = key[: len(reference)], key[len(reference) :]
    wanted_order, offered_order = (np.argsort(side, kind="stable") for side in (wanted, offered))
    wanted, offered = wanted[wanted_order], offered[offered_order]
    copy = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
    partner = np.searchsorted(offered, wanted) + copy
    found = np.flatnonzero(
        (partner < len(offered)) & (offered.take(partner, mode="clip") == wanted)
    )
    return Pairs(wanted_order[found], offered_order[partner[found]])


def match_overlap(reference: Spans, prediction: Spans) -> Pairs:
    """As many pairs that share a position as there can be: a maximum matching."""
    if not len(reference) or not len(prediction):
        return _NO_PAIRS
    both = concatenate([reference, prediction])
    # One axis on which each row and label has a stretch of its own.
    twice = [np.tile(column, 2) for column in (both.row, both.label)]
    start, end = _sort_key(*twice, np.concatenate([both.start, both.end])).reshape(2, -1)
    order = np.argsort(start, kind="stable")
    start, end, predicted = start[order], end[order], order >= len(reference)

    # Most clusters of overlapping spans hold one of each side, and need no search.
    opens_cluster = np.append(True, start[1:] >= np.maximum.accumulate(end)[:-1])
    cluster = np.cumsum(opens_cluster) - 1
    size, predictions = np.bincount(cluster), np.bincount(cluster, predicted)
    mixed = (predictions > 0) & (predictions < size)
    couples = order[(mixed & (size == 2))[cluster]].reshape(-1, 2)
    crowded = np.flatnonzero((mixed & (size > 2))[cluster])
    swept = _sweep(start[crowded].tolist(), end[crowded].tolist(), predicted[crowded].tolist())
    others = order[crowded][np.array(list(swept), np.int64).reshape(-1, 2)]
    pairs = np.concatenate([couples, others])
    return Pairs(pairs.min(axis=1), pairs.max(axis=1) - len(reference))


def _sweep(start: list[int], end: list[int], side: list[bool]) -> Iterator[tuple[int, int]]:
    """Pair the span that ends first with its rival that ends first, given spans by their start.

    Any span that this rival could serve, a rival that ends later can serve too, so none is lost.
    """
    begun: tuple[list[tuple[int, int]], ...] = ([], [])
    arrived = 0
    while arrived < len(start) or any(begun):
        first_end, span = min((heap[0] for heap in begun if heap), default=(None, 0))
        if arrived < len(start) and (first_end is None or start[arrived] < first_end):
            heappush(begun[side[arrived]], (end[arrived], arrived))
            arrived += 1
            continue
        heappop(begun[side[span]])
        if rivals := begun[not side[span]]:
            yield span, heappop(rivals)[1]


def _sort_key(*columns: Ints) -> Ints:
    """One number per entry that orders the entries as the columns do."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        least = int(column.min())
        width = int(column.max()) - least + 1
        if size * width >= 2**63:
            distinct, key = np.unique(key, return_inverse=True)
            size = len(distinct)
        key, size = key * width + (column - least), size * width
    return key
