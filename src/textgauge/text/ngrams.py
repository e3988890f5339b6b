"""N-gram overlap between predictions and their references, for BLEU, chrF, ROUGE and token F1."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from textgauge.core.arrays import Ints, Numbers
from textgauge.text.compiled import inline, int64, kernel
from textgauge.text.scan import GOLDEN, table_bits, table_size
from textgauge.text.tokens import Tokens, number


class Overlap(NamedTuple):
    """Shared n-grams, a column for each order from 1. None counts more often than it occurs."""

    matches: Ints
    """A row per pair."""
    pooled: Ints
    """A row per group: an n-gram counts as often as the reference with the most of it allows."""


def overlap(tokens: Tokens, order: int) -> Overlap:
    groups, texts = len(tokens.groups) - 1, len(tokens.offsets) - 1
    matches = np.zeros((texts - groups, order), np.int64)
    pooled = np.zeros((groups, order), np.int64)
    size = table_size(tokens.largest_group)
    predicted, seen, most = np.zeros((3, size), np.uint32)
    places, slots, used = np.empty((3, tokens.largest_group + 1), np.uint32)
    _overlap(
        tokens.ids,
        tokens.offsets,
        tokens.groups,
        order,
        matches.ravel(),
        pooled.ravel(),
        np.zeros(size, np.uint64),
        *(predicted, seen, most, places, slots, used),
        np.empty(texts, np.int64),
    )
    return Overlap(matches, pooled)


def ngram_counts(lengths: Ints, order: int) -> Ints:
    """How many n-grams texts of these lengths have, with a column for each order from 1."""
    return np.asarray(np.maximum(lengths[:, None] - np.arange(order), 0))


def repeats(tokens: Tokens, order: int) -> Ints:
    """The places in `tokens.ids` where an n-gram starts that its own text has had before."""
    ids = np.concatenate([tokens.ids, np.zeros(order, np.uint32)])
    prints = np.zeros(len(tokens.ids), np.uint64)
    for n in range(order):
        prints = (prints ^ ids[n : n + len(prints)]) * GOLDEN
    position = np.arange(len(prints)) - np.repeat(tokens.offsets[:-1], tokens.lengths)
    fits = position + order <= np.repeat(tokens.lengths, tokens.lengths)
    return np.flatnonzero(fits & (number(prints, tokens.offsets) < position))


@inline
def _find(keys: Numbers, key: uint64, bits: int) -> uint64:
    """The slot that holds `key`, or the free one where it belongs."""
    slot = key * GOLDEN >> uint64(64 - bits)
    while min(keys[slot], keys[slot] ^ key):
        slot = (slot + uint64(1)) & uint64((1 << bits) - 1)
    return slot


@inline
def _key(prefix: int, token: int) -> uint64:
    return uint64(prefix + 1) << uint64(32) | uint64(token)


@inline
def _begin(ids: Numbers, offsets: Numbers, places: Numbers, slots: Numbers, live: Numbers) -> None:
    """At first every token is live, and its id is its slot."""
    base = offsets[0]
    for at in range(offsets[len(live)] - base):
        places[uint64(at)], slots[uint64(at)] = base + at, ids[uint64(base + at)]
    for text in range(len(live)):
        live[text] = offsets[text + 1] - offsets[text]


@inline
def _grow(ids: Numbers, places: Numbers, slots: Numbers, keys: Numbers, bits: int) -> None:
    """Enter each of the prediction's n-grams into the table, one token longer."""
    for at in range(len(places)):
        key = _key(int64(slots[uint64(at)]), ids[places[uint64(at)]])
        slot = _find(keys, key, bits)
        keys[slot], slots[uint64(at)] = key, slot


@kernel
def _overlap(
    ids: Numbers,
    offsets: Numbers,
    groups: Numbers,
    order: int,
    matches: Numbers,
    pooled: Numbers,
    keys: Numbers,
    predicted: Numbers,
    seen: Numbers,
    most: Numbers,
    places: Numbers,
    slots: Numbers,
    used: Numbers,
    live: Numbers,
) -> None:
    """Count order by order. An n-gram's key is the slot of its prefix and its last token.

    For each slot of the table `keys`: `predicted` counts the n-gram in the prediction, `seen` in
    the reference at hand, and `most` in any one reference. Only an n-gram that both sides have can
    grow into a longer match, so each text keeps a shrinking list of those: ``live[text]`` of them,
    each with the place of its last token and its slot.
    """
    for group in range(len(groups) - 1):
        first, last = groups[group], groups[group + 1]
        base, length = offsets[first], offsets[first + 1] - offsets[first]
        bits = table_bits(length)
        _begin(ids, offsets[first : last + 1], places, slots, live[first:last])

        for n in range(order):
            own = live[first]
            if n:
                _grow(ids, places[:own], slots, keys, bits)
            for at in range(own):
                predicted[slots[uint64(at)]] += 1

            for text in range(first + 1, last):
                start, end = offsets[text] - base, offsets[text + 1]
                kept, hits, gains = start, 0, 0
                for at in range(start, start + live[text]):
                    place, slot = places[uint64(at)], uint64(slots[uint64(at)])
                    if n:
                        slot = _find(keys, _key(int64(slot), ids[place]), bits)
                    allowed, count, record = int64(predicted[slot]), int64(seen[slot]), most[slot]
                    hit = count < allowed
                    hits += hit
                    seen[slot] = count + hit
                    gains += count + hit > record
                    most[slot] = max(int64(record), count + hit)
                    places[uint64(kept)], slots[uint64(kept)] = place + 1, slot
                    kept += (allowed > 0) & (place + 1 < end)
                live[text] = kept - start
                matches[(text - group - 1) * order + n] = hits
                pooled[group * order + n] += gains
                for at in range(own):
                    seen[slots[uint64(at)]] = 0

            kept = 0
            for at in range(own):
                place, slot = places[uint64(at)], uint64(slots[uint64(at)])
                used[uint64(at)] = slot
                places[uint64(kept)], slots[uint64(kept)] = place + 1, slot
                kept += (most[slot] > 0) & (place + 1 < base + length)
            live[first] = kept
            for at in range(own):
                slot = uint64(used[uint64(at)])
                keys[slot], predicted[slot], most[slot] = 0, 0, 0
