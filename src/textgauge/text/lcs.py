"""Longest common subsequences, 64 tokens at a time (Crochemore et al., 2001; Hyyrö, 2004)."""

import numpy as np
from numpy import uint64

from textgauge.core.arrays import Ints, Numbers
from textgauge.text.compiled import inline, int64, kernel
from textgauge.text.tokens import Tokens

WORD = 64


def lcs_lengths(tokens: Tokens) -> Ints:
    """For each pair, the length of a longest common subsequence. Memory is linear."""
    found = np.empty(len(tokens.references), np.int64)
    masks, carries = np.zeros((2, tokens.largest_group), np.uint64)
    _lengths(tokens.ids, tokens.offsets, tokens.groups, masks, carries, found)
    return found


def union_lcs_lengths(tokens: Tokens) -> Ints:
    """For each pair, Lin's summary-level count, from tokens that were encoded by sentence.

    It is the number of the reference's tokens that lie on the common subsequence of their sentence
    and any predicted one, with no token counted more often than the prediction has it.
    """
    found = np.empty(len(tokens.references), np.int64)
    longest = int(np.diff(tokens.sentence_offsets).max(initial=0))
    masks, carries, spare = np.zeros((3, tokens.largest_group), np.uint64)
    _union_lengths(
        tokens.ids,
        tokens.sentence_offsets,
        tokens.first_sentences,
        tokens.groups,
        masks,
        carries,
        np.empty(longest * (longest // WORD + 1), np.uint64),
        spare,
        np.zeros(len(tokens.ids), np.bool_),
        found,
    )
    return found


@inline
def _sweep(
    rows: Numbers, columns: Numbers, masks: Numbers, carries: Numbers, table: Numbers
) -> int:
    """The LCS length of two runs of ids. `masks` must be zero, and is left so.

    A column of the classic table is a bit per row, which is 0 where the length grows. Unless it is
    empty, `table` keeps every column: a stripe of 64 rows after another.
    """
    length = 0
    for stripe in range((len(rows) + WORD - 1) // WORD):
        top = stripe * WORD
        height = min(WORD, len(rows) - top)
        for row in range(height):
            masks[rows[uint64(top + row)]] |= uint64(1) << uint64(row)
        column = ~uint64(0)
        for at in range(len(columns)):
            matched = column & masks[columns[uint64(at)]]
            partial = column + matched
            total = partial + (carries[uint64(at)] if stripe else uint64(0))
            carries[uint64(at)] = (partial < column) | (total < partial)
            column = total | (column ^ matched)
            if len(table):
                table[uint64(stripe * len(columns) + at)] = column
        for row in range(height):
            masks[rows[uint64(top + row)]] = 0
            length += int64(~column >> uint64(row) & uint64(1))
    return length


@kernel
def _lengths(
    ids: Numbers,
    offsets: Numbers,
    groups: Numbers,
    masks: Numbers,
    carries: Numbers,
    found: Numbers,
) -> None:
    for group in range(len(groups) - 1):
        first = groups[group]
        predicted = ids[offsets[first] : offsets[first + 1]]
        for text in range(first + 1, groups[group + 1]):
            gold = ids[offsets[text] : offsets[text + 1]]
            found[text - group - 1] = _sweep(gold, predicted, masks, carries, masks[:0])


@inline
def _trace(rows: Numbers, columns: Numbers, table: Numbers, marks: Numbers) -> None:
    """Mark the rows of one subsequence. Of several as long, it is the one rouge-score takes."""
    row, at = len(rows) - 1, len(columns) - 1
    while row >= 0 and at >= 0:
        equal = rows[uint64(row)] == columns[uint64(at)]
        flat = table[uint64(row // WORD * len(columns) + at)] >> uint64(row % WORD) & uint64(1) != 0
        marks[uint64(row)] |= equal
        row -= equal | flat
        at -= equal | (not flat)


@kernel
def _union_lengths(
    ids: Numbers,
    offsets: Numbers,
    firsts: Numbers,
    groups: Numbers,
    masks: Numbers,
    carries: Numbers,
    table: Numbers,
    spare: Numbers,
    marks: Numbers,
    found: Numbers,
) -> None:
    """`offsets` divides `ids` into sentences, and `firsts` the sentences into texts."""
    for group in range(len(groups) - 1):
        own, own_end = firsts[groups[group]], firsts[groups[group] + 1]
        for text in range(groups[group] + 1, groups[group + 1]):
            for sentence in range(firsts[text], firsts[text + 1]):
                start, end = offsets[sentence], offsets[sentence + 1]
                for other in range(own, own_end):
                    predicted = ids[offsets[other] : offsets[other + 1]]
                    if _sweep(ids[start:end], predicted, masks, carries, table):
                        _trace(ids[start:end], predicted, table, marks[start:end])

            hits = 0
            for at in range(offsets[own], offsets[own_end]):
                spare[ids[at]] += uint64(1)
            for at in range(offsets[firsts[text]], offsets[firsts[text + 1]]):
                hit = marks[at] & (spare[ids[at]] != 0)
                spare[ids[at]] -= uint64(hit)
                hits += hit
            for at in range(offsets[own], offsets[own_end]):
                spare[ids[at]] = 0
            found[text - group - 1] = hits
