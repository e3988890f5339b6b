"""TER's edits (Snover et al., 2006): greedy shifts of phrases, then an edit distance.

The search is a heuristic, so its limits and its ways of breaking ties are part of the metric.
They are sacrebleu's. Only a band around the diagonal is searched, so the work is linear.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from textgauge.core.arrays import Ints, Numbers
from textgauge.text.compiled import inline, int64, kernel
from textgauge.text.tokens import Tokens

BEAM = 25
LONGEST_PHRASE = 10
FURTHEST_SHIFT = 50
MOST_TRIALS = 1000
_UNREACHABLE = 1 << 29


def shift_edits(tokens: Tokens) -> Ints:
    """For each pair, the shifts, insertions, deletions and substitutions that TER finds."""
    predicted, gold = tokens.lengths[tokens.predictions], tokens.lengths[tokens.references]
    margin = gold // np.maximum(predicted, 1) + 2
    cells = int(((predicted + 2) * (3 * margin + 2 * BEAM + 2)).max(initial=0))
    rows = int(tokens.lengths.max(initial=0)) + 1
    edits = np.empty(len(gold), np.int64)
    _shift_edits(
        tokens.ids,
        tokens.offsets,
        tokens.groups,
        edits,
        *np.empty((2, rows), np.uint32),
        *np.empty((6, rows), np.int64),
        *np.empty((3, cells), np.int32),
    )
    return edits


class _Tables(NamedTuple):
    """Edit distances, with a row per word of the prediction and a column per word of the reference.

    Row i has the columns j from ``low[i]`` up to ``high[i]``, each at ``origin[i] + j``.
    Unreachable cells lie between the rows, so that reading a neighbour needs no check.
    """

    low: Numbers
    high: Numbers
    origin: Numbers
    prefixes: Numbers
    suffixes: Numbers
    trial: Numbers
    """The prefixes' distances under the shift that is being tried."""


class _Alignment(NamedTuple):
    place: Numbers
    """For each prefix of the reference, where in the prediction it ends."""
    wrong: Numbers
    """For each suffix of the prediction, how many of its words are not matched."""
    missed: Numbers
    """The same for the reference."""


@kernel
def _shift_edits(
    ids: Numbers,
    offsets: Numbers,
    groups: Numbers,
    edits: Numbers,
    shifted: Numbers,
    spare: Numbers,
    low: Numbers,
    high: Numbers,
    origin: Numbers,
    place: Numbers,
    wrong: Numbers,
    missed: Numbers,
    prefixes: Numbers,
    suffixes: Numbers,
    trial: Numbers,
) -> None:
    tables = _Tables(low, high, origin, prefixes, suffixes, trial)
    alignment = _Alignment(place, wrong, missed)
    for group in range(len(groups) - 1):
        first = groups[group]
        words = shifted[: offsets[first + 1] - offsets[first]]
        for text in range(first + 1, groups[group + 1]):
            gold = ids[offsets[text] : offsets[text + 1]]
            if len(words) == 0 or len(gold) == 0:
                edits[text - group - 1] = len(words) + len(gold)
                continue
            for at in range(len(words)):
                words[at] = ids[offsets[first] + at]
            edits[text - group - 1] = _search(words, gold, spare, tables, alignment)


@inline
def _search(
    words: Numbers, gold: Numbers, spare: Numbers, tables: _Tables, alignment: _Alignment
) -> int:
    """Make the best shift until none helps, or the trials run out."""
    _lay_out(len(words), len(gold), tables)
    shifts = trials = int64(0)
    changed_from, changed_to = int64(0), len(words)
    while True:
        _fill_prefixes(words, gold, changed_from, len(words), tables, tables.prefixes)
        _fill_suffixes(words, gold, changed_to, tables)
        _align(words, gold, tables, alignment)
        distance = tables.prefixes[tables.origin[len(words)] + len(gold)]
        best, trials = _best_shift(words, gold, spare, tables, alignment, trials)
        if trials >= MOST_TRIALS or best[0] >= distance:
            return int(shifts + distance)
        changed_from, changed_to = _shift(words, best[2], -best[1], best[3], spare)
        for at in range(changed_from, changed_to):
            words[at] = spare[at]
        shifts += 1


@inline
def _lay_out(rows: int, columns: int, tables: _Tables) -> None:
    """Place the band, and fill in the first row of the prefixes and the last of the suffixes."""
    slope = columns / rows
    beam = BEAM + (columns + 2 * rows - 1) // (2 * rows) if slope / 2 > BEAM else BEAM
    size = margin = columns // rows + 2
    for row in range(rows + 1):
        low = max(int(row * slope) - beam, 0)
        high = min(int(max(row, 1) * slope) + beam, columns + 1)
        tables.low[row], tables.high[row], tables.origin[row] = low, high, size - low
        size += high - low + margin
    for cell in range(size):
        at = uint64(cell)
        tables.prefixes[at] = tables.suffixes[at] = tables.trial[at] = _UNREACHABLE
    for column in range(tables.high[0]):
        tables.prefixes[tables.origin[0] + column] = column
    for column in range(tables.low[rows], columns + 1):
        tables.suffixes[tables.origin[rows] + column] = columns - column


@inline
def _fill_prefixes(
    words: Numbers, gold: Numbers, first: int, last: int, tables: _Tables, table: Numbers
) -> None:
    """Fill the rows of `table` after `first` up to and with `last`, from the prefixes' row."""
    above = tables.prefixes
    for row in range(first + 1, last + 1):
        word, here, up = words[row - 1], tables.origin[row], tables.origin[row - 1]
        cost = _UNREACHABLE
        for column in range(tables.low[row], tables.high[row]):
            differs = word != gold[uint64(max(column - 1, 0))]
            step = min(above[uint64(up + column - 1)] + differs, above[uint64(up + column)] + 1)
            cost = min(step, cost + 1)
            table[uint64(here + column)] = cost
        above = table


@inline
def _fill_suffixes(words: Numbers, gold: Numbers, last: int, tables: _Tables) -> None:
    """Fill the rows before `last`."""
    table = tables.suffixes
    for row in range(last - 1, 0, -1):
        word, here, down = words[row], tables.origin[row], tables.origin[row + 1]
        cost = _UNREACHABLE
        for column in range(tables.high[row] - 1, tables.low[row] - 1, -1):
            differs = word != gold[uint64(min(column, len(gold) - 1))]
            step = min(table[uint64(down + column + 1)] + differs, table[uint64(down + column)] + 1)
            cost = min(step, cost + 1)
            table[uint64(here + column)] = cost


@inline
def _align(words: Numbers, gold: Numbers, tables: _Tables, alignment: _Alignment) -> None:
    """Walk back along a cheapest path: by a pair of words if it can, else by the prediction's."""
    place, wrong, missed = alignment
    row, column = len(words), len(gold)
    place[0] = wrong[row] = missed[column] = 0
    while row or column:
        cost = tables.prefixes[tables.origin[row] + column]
        above = tables.origin[max(row - 1, 0)] + column
        differs = row == 0 or column == 0 or words[row - 1] != gold[column - 1]
        takes_both = row > 0 and tables.prefixes[above - 1] + differs == cost
        takes_word = takes_both or (row > 0 and tables.prefixes[above] + 1 == cost)
        is_error = differs or not takes_both
        if takes_both or not takes_word:
            place[column], missed[column - 1] = row, missed[column] + is_error
            column -= 1
        if takes_word:
            wrong[row - 1] = wrong[row] + is_error
            row -= 1


@inline
def _best_shift(
    words: Numbers,
    gold: Numbers,
    spare: Numbers,
    tables: _Tables,
    alignment: _Alignment,
    trials: int,
) -> tuple[tuple[int, int, int, int], int]:
    """The least ``(distance, -length, start, target)`` of any shift, and the trials so far.

    A phrase is tried at each place where the reference has it, if both hold an error there.
    """
    place, wrong, missed = alignment
    best = (_UNREACHABLE, 0, 0, 0)
    for start in range(len(words)):
        nearby = range(max(start - FURTHEST_SHIFT, 0), min(start + FURTHEST_SHIFT + 1, len(gold)))
        for home in nearby:
            for length in range(1, min(LONGEST_PHRASE, len(words) - start, len(gold) - home) + 1):
                end = start + length
                if words[uint64(end - 1)] != gold[uint64(home + length - 1)]:
                    break
                is_right = wrong[start] == wrong[end] or missed[home] == missed[home + length]
                if is_right or start < place[home + 1] <= end:
                    continue
                for at in range(home, home + length + 1):
                    if at == home or place[at] != place[at - 1]:
                        first, last = _shift(words, start, length, place[at], spare)
                        distance = _try(spare, gold, first, last, tables)
                        if (distance, -length, start, place[at]) < best:
                            best = (distance, -length, start, place[at])
                        trials += 1
                if trials >= MOST_TRIALS:
                    return best, trials
    return best, trials


@inline
def _shift(words: Numbers, start: int, length: int, target: int, into: Numbers) -> tuple[int, int]:
    """Move a phrase to before `target`. Only the stretch that changes is written, and returned."""
    if target < start:
        first, pivot, last = target, start, start + length
    else:
        # A target within the phrase counts words from after it.
        last = target if target > start + length else min(target + length, len(words))
        first, pivot = start, start + length
    for at in range(pivot, last):
        into[uint64(at - pivot + first)] = words[uint64(at)]
    for at in range(first, pivot):
        into[uint64(at + last - pivot)] = words[uint64(at)]
    return first, last


@inline
def _try(changed: Numbers, gold: Numbers, first: int, last: int, tables: _Tables) -> int:
    """The distance once a stretch has changed. The rows before and after it still hold."""
    _fill_prefixes(changed, gold, first, last, tables, tables.trial)
    distance, origin = _UNREACHABLE, tables.origin[last]
    for cell in range(origin + tables.low[last], origin + tables.high[last]):
        distance = min(distance, tables.trial[uint64(cell)] + tables.suffixes[uint64(cell)])
    return distance
