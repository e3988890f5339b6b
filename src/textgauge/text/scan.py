"""The kernels that turn UTF-8 into token ids.

Their inner loops choose values, not paths: a branch that depends on the text is mispredicted at
every word. Indices are unsigned, which spares Numba's check for negative ones.
"""

from numpy import uint64

from textgauge.core.arrays import Numbers
from textgauge.text.alphabet import (
    ALONE,
    DASH,
    EDGE,
    GAP,
    HIDDEN,
    JOINS,
    KEPT,
    KIND_BITS,
    LETTER,
    NUMERIC,
    PAGE_BITS,
    PLAIN,
    POINT,
)
from textgauge.text.compiled import inline, int64, kernel

GOLDEN = uint64(0x9E3779B97F4A7C15)
FULL_WIDTH_LEAD = "！".encode()[0]
_KIND = (1 << KIND_BITS) - 1
_FULL_WIDTH = 0xFEE0


@inline
def _decode(data: Numbers, at: int) -> tuple[int, int]:
    """The code point that starts at `at`, and where the next one does."""
    lead = int64(data[uint64(at)])
    if lead < 0x80:
        return lead, at + 1
    second = int64(data[uint64(at + 1)]) & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, at + 2
    tail = second << 6 | int64(data[uint64(at + 2)]) & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | tail, at + 3
    return (lead & 0x07) << 18 | tail << 6 | int64(data[uint64(at + 3)]) & 0x3F, at + 4


@inline
def _in_context(
    kind: int, before: int, data: Numbers, at: int, end: int, table: Numbers, border: int
) -> int:
    """The plain kind of a character whose neighbours decide. The next one starts at `at`."""
    after = int64(table[_decode(data, at)[0]]) & _KIND if at < end else border
    if kind == POINT:
        # mteval's pattern takes characters in pairs, so it sees every other point of a run.
        if not before & (NUMERIC | HIDDEN):
            return ALONE | HIDDEN
        return LETTER if after & (NUMERIC | HIDDEN) else ALONE
    if kind == DASH:
        return ALONE if before & NUMERIC else LETTER
    if after == GAP:
        return ALONE
    if before != GAP:
        return LETTER
    last = after
    while at < end:
        point, at = _decode(data, at)
        if table[point] & _KIND == GAP:
            break
        last = int64(table[point]) & _KIND
    return LETTER if last == EDGE else ALONE


@kernel
def scan(
    data: Numbers,
    bounds: Numbers,
    table: Numbers,
    border: int,
    prints: Numbers,
    offsets: Numbers,
    spans: Numbers,
    unknown: Numbers,
) -> None:
    """Write each token's 64-bit fingerprint, and where each text's tokens start among them.

    Text i is ``data[bounds[i]:bounds[i + 1]]``, and the kind `border` stands on both sides of it.
    Unless it is empty, `spans` gets each token's start and end. Pages that `table` lacks are
    marked in `unknown`, and the scan must then be run again.
    """
    count = start = 0
    offsets[0] = 0
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        before, fingerprint = border, uint64(0)
        while at < end:
            point, following = _decode(data, at)
            entry = table[uint64(point)]
            kind = int64(entry) & _KIND
            if not kind & PLAIN:
                if kind:
                    kind = _in_context(kind, before, data, following, end, table, border)
                else:
                    unknown[point >> PAGE_BITS] = True
            joined = kind & before & JOINS != 0
            count += (before & KEPT != 0) & (not joined)
            fingerprint = ((fingerprint if joined else uint64(0)) ^ uint64(entry)) * GOLDEN
            # A gap writes too, into the place of the token to come.
            prints[uint64(count)] = fingerprint
            if len(spans):
                start = start if joined else at
                spans[2 * count], spans[2 * count + 1] = start, following
            before, at = kind, following
        count += before & KEPT != 0
        offsets[text + 1] = count


@inline
def table_bits(entries: int) -> int:
    """The size of a hash table, as a power of two: sparse while that fits the fastest cache."""
    bits = 10
    while 1 << bits < entries * (8 if bits < 13 else 2):
        bits += 1
    return bits


def table_size(entries: int) -> int:
    """Room for any table that `table_bits` asks for, for up to so many entries."""
    return max(1 << 13, 4 * entries)


@kernel
def number(prints: Numbers, bounds: Numbers, ids: Numbers, keys: Numbers, firsts: Numbers) -> None:
    """Give each token of a group the position, in that group, at which it is first seen.

    `keys` and `firsts` are a hash table. What an earlier group left in it counts as free.
    """
    for group in range(len(bounds) - 1):
        start, end = bounds[group], bounds[group + 1]
        bits = table_bits(end - start)
        shift, mask = uint64(64 - bits), uint64((1 << bits) - 1)
        for at in range(start, end):
            key = prints[uint64(at)]
            slot = key >> shift
            while min(uint64(max(int64(firsts[slot]) - start, 0)), keys[slot] ^ key):
                slot = (slot + uint64(1)) & mask
            first = int64(firsts[slot])
            first = first if first > start else at + 1
            keys[slot], firsts[slot] = key, first
            ids[uint64(at)] = first - 1 - start


@inline
def _holds(data: Numbers, byte: int) -> bool:
    """With no early exit, the loop takes many bytes at a time."""
    found = False
    for at in range(len(data)):
        found |= data[uint64(at)] == byte
    return found


@kernel
def find_width_clashes(
    data: Numbers, bounds: Numbers, groups: Numbers, table: Numbers, seen: Numbers, found: Numbers
) -> None:
    """Mark groups whose first text has a character in one width only, the rest in the other."""
    for group in range(len(found)):
        first = groups[group]
        if not _holds(data[bounds[first] : bounds[groups[group + 1]]], FULL_WIDTH_LEAD):
            continue
        for point in range(128):
            seen[point] = 0
        for text in range(first, groups[group + 1]):
            at, side = bounds[text], 1 if text == first else 4
            while at < bounds[text + 1]:
                point, at = _decode(data, at)
                if point < 0x7F:
                    seen[point] |= side
                elif 0x20 < point - _FULL_WIDTH < 0x7F:
                    seen[point - _FULL_WIDTH] |= side << 1
        for point in range(128):
            if seen[point] in (0b1001, 0b0110) and table[point] & _KIND != GAP:
                found[group] = True
