"""Where a prediction and its reference differ, for showing to a person."""

from collections.abc import Sequence

import polars as pl

from textgauge.text.tokens import Tokenizer

# Past this many tokens the rest of a text is left unmarked, since the alignment is quadratic.
MOST_ALIGNED = 20_000

Stretch = tuple[int, int]


def differences(
    prediction: str, reference: str, tokenizer: Tokenizer
) -> tuple[list[Stretch], list[Stretch]]:
    """Each text's runs of tokens outside the longest subsequence that the two have in common."""
    from rapidfuzz.distance import Indel

    ours, theirs = (t[:MOST_ALIGNED] for t in tokenizer.split(pl.Series([prediction, reference])))
    steps = [step for step in Indel.opcodes(ours, theirs) if step.tag != "equal"]
    return (
        stretches(prediction, ours, [(s.src_start, s.src_end) for s in steps]),
        stretches(reference, theirs, [(s.dest_start, s.dest_end) for s in steps]),
    )


def stretches(text: str, tokens: Sequence[str], runs: Sequence[Stretch]) -> list[Stretch]:
    """Runs of tokens as stretches of the text."""
    folded, places, end = _fold(text), [], 0
    for token in map(_fold, tokens):
        # A token that its tokenizer rewrote is not found, and takes no room.
        start = folded.find(token, end)
        start, end = (end, end) if start < 0 else (start, start + len(token))
        places.append((start, end))
    found = [(places[first][0], places[last - 1][1]) for first, last in runs if first < last]
    return [(start, end) for start, end in found if start < end]


def _fold(text: str) -> str:
    """The lower case, with every character in its place."""
    return text.replace("İ", "i").lower().replace("ς", "σ")
