"""Texts as flat arrays of token ids, cut into windows that fit a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textgauge.core.arrays import Bools, Floats, Ints, Numbers, offsets_of, ranges


@dataclass(frozen=True, eq=False)
class Tokens:
    """Several texts' ids, end to end. Each text stands in a frame such as [CLS] ... [SEP]."""

    ids: Ints
    lengths: Ints
    """With the frame."""
    before: int
    after: int
    encoding: Any
    """The tokenizer's own result, which knows words and character offsets."""

    @cached_property
    def starts(self) -> Ints:
        return offsets_of(self.lengths)[:-1]

    @property
    def sizes(self) -> Ints:
        """Each text's length without the frame."""
        return self.lengths - self.before - self.after

    def sum_by_text(self, values: Numbers) -> Floats:
        return sum_runs(values, self.lengths)

    def padded(self, text: Ints, start: Ints, size: Ints, filler: int) -> tuple[Ints, Bools]:
        """A row per window, each in a frame of its own, and which cells are not padding.

        A window is `size` tokens of a `text` from `start`, counted without the frame.
        """
        text, start, size = text[:, None], start[:, None], size[:, None]
        column = np.arange(self.before + size.max() + self.after)
        real = column < self.before + size + self.after
        skipped = np.where(column < self.before + size, start, self.sizes[text] - size)
        position = self.starts[text] + column + np.where(column < self.before, 0, skipped)
        return np.where(real, self.ids[position * real], filler), real


class Windows(NamedTuple):
    text: Ints
    start: Ints
    size: Ints
    overlap: Ints
    """How many of its first tokens the window before it also holds."""


def tokenize(tokenizer: Any, texts: Sequence[str], *, framed: bool = True) -> Tokens:
    # The first text shows where the frame goes.
    encoding = tokenizer(
        ["a", *texts],
        add_special_tokens=framed,
        return_attention_mask=False,
        return_token_type_ids=False,
        return_special_tokens_mask=True,
    )
    frame, rows = encoding["special_tokens_mask"][0], encoding["input_ids"][1:]
    lengths = np.fromiter(map(len, rows), np.int64)
    ids = np.fromiter(chain.from_iterable(rows), np.int64)
    return Tokens(ids, lengths, frame.index(0), frame[::-1].index(0), encoding)


def word_ends(tokens: Tokens) -> Ints:
    """For each token, where in `tokens.ids` its word ends."""
    texts = range(1, len(tokens.lengths) + 1)
    words = np.array([word for text in texts for word in tokens.encoding.word_ids(text)], float)
    # The frame's tokens are NaN, so each is a word of its own.
    ends = np.union1d(np.flatnonzero(np.diff(words)) + 1, tokens.starts + tokens.lengths)
    return ends[np.searchsorted(ends, np.arange(len(words)), "right")]


def character_spans(tokens: Tokens, text: int) -> list[tuple[int, int]]:
    """Where each token of one text stands in it. The frame's tokens are empty."""
    spans = (tokens.encoding.token_to_chars(text + 1, at) for at in range(tokens.lengths[text]))
    return [(span.start, span.end) if span else (0, 0) for span in spans]


def slide(sizes: Ints, window: int, stride: int) -> Windows:
    """Windows that cover each text that has tokens. The last one moves back to be full."""
    excess = np.maximum(sizes - window, 0)
    counts = np.where(sizes > 0, 1 - (-excess // stride), 0)
    text = np.repeat(np.arange(len(sizes)), counts)
    step = ranges(np.zeros_like(counts), counts)
    start = np.minimum(step * stride, excess[text])
    overlap = np.where(step > 0, (step - 1) * stride + window - start, 0)
    return Windows(text, start, np.minimum(sizes, window)[text], overlap)


def sum_runs(values: Numbers, lengths: Ints) -> Floats:
    """The sum of each consecutive run of values, in float64."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return np.bincount(run, values, minlength=len(lengths)).astype(np.float64, copy=False)
