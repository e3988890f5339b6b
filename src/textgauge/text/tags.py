"""Entity tags, such as ``B-PER``, and the chunks that they spell."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Ints, factorize, offsets_of
from textgauge.text.lists import flatten

Scheme = Literal["io", "bio", "bioes"]
"""What a well-formed chunk must mark: nothing (IO, IOB1), its start, or both of its ends."""

OUTSIDE = "O"
UNTYPED = "entity"

_PREFIXED = re.compile(r"(?P<mark>[BIMELSU])(?:[-_](?P<label>.+))?", re.IGNORECASE | re.DOTALL)
_SUFFIXED = re.compile(r"(?P<label>.+)-(?P<mark>[BIMELSU])", re.DOTALL)


class Tag(NamedTuple):
    mark: str
    """The scheme's letter, or nothing for a bare type such as ``PER``."""
    label: str

    @property
    def opens(self) -> bool:
        return self.mark in {"B", "S", "U"}

    @property
    def closes(self) -> bool:
        return self.mark in {"E", "L", "S", "U"}


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> Tag:
    """Any tag but `OUTSIDE`."""
    found = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    return Tag(found["mark"].upper(), found["label"] or UNTYPED) if found else Tag("", tag)


def is_entity_tag(text: str) -> bool:
    """Whether a text is plainly a tag. A bare type could be any word."""
    return text == OUTSIDE or (text[:1].isupper() and bool(parse_tag(text).mark))


@dataclass(frozen=True, eq=False)
class Chunks:
    """Runs of tokens ``[start, end)``, in order. `label` is a position in `labels`."""

    row: Ints
    start: Ints
    end: Ints
    label: Ints
    labels: pl.Series
    opened: Bools
    """Whether the first tag marks a start."""
    closed: Bools
    """Whether the last tag marks an end."""

    def well_formed(self, scheme: Scheme) -> Bools:
        if scheme == "io":
            return np.ones_like(self.opened)
        return self.opened & self.closed if scheme == "bioes" else self.opened

    def scheme(self) -> Scheme:
        # IOB1 marks a start only to part two neighbours of one type.
        parts_neighbours = np.zeros_like(self.opened)
        parts_neighbours[1:] = (
            (self.start[1:] == self.end[:-1])
            & (self.row[1:] == self.row[:-1])
            & (self.label[1:] == self.label[:-1])
        )
        if len(self.row) and not (self.opened & ~parts_neighbours).any():
            return "io"
        return "bioes" if self.closed.any() else "bio"


def decode(sentences: pl.Series) -> Chunks:
    """The chunks of lists of tags, by conlleval's rule, which needs no scheme.

    A chunk goes on while the type stays the same and no tag marks a start or an end.
    """
    tags, lengths = flatten(sentences)
    inside = tags != OUTSIDE
    position = np.flatnonzero(inside.to_numpy())
    distinct, (code,) = factorize(tags.filter(inside))
    parsed = [parse_tag(tag) for tag in distinct]
    labels, label_of = np.unique(np.array([t.label for t in parsed], object), return_inverse=True)
    label = label_of[code]
    opens = np.array([tag.opens for tag in parsed], bool)[code]
    closes = np.array([tag.closes for tag in parsed], bool)[code]

    offsets = offsets_of(lengths)
    row = np.repeat(np.arange(len(lengths)), np.diff(np.searchsorted(position, offsets)))
    breaks = np.ones(len(position) + 1, bool)
    breaks[1:-1] = (
        opens[1:]
        | closes[:-1]
        | (label[1:] != label[:-1])
        | (position[1:] != position[:-1] + 1)
        | (row[1:] != row[:-1])
    )
    edges = np.flatnonzero(breaks)
    first, last = edges[:-1], edges[1:] - 1
    row = row[first]
    return Chunks(
        row=row,
        start=position[first] - offsets[row],
        end=position[last] + 1 - offsets[row],
        label=label[first],
        labels=pl.Series(labels.tolist(), dtype=pl.String),
        opened=opens[first],
        closed=closes[last],
    )
