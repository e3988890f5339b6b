"""The spans of many examples, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Ints, factorize, ranges
from textgauge.core.errors import InputError
from textgauge.core.examples import SPANS
from textgauge.text.lists import flatten, nest

MOST_POSITIONS = 100_000_000


@dataclass(frozen=True, eq=False)
class Spans:
    """Span i is ``[start[i], end[i])`` in example ``row[i]``, labelled ``labels[label[i]]``.

    A mention that is nowhere in the text ends at 0, so that it matches nothing.
    """

    row: Ints
    start: Ints
    end: Ints
    label: Ints
    labels: pl.Series

    @classmethod
    def from_column(cls, column: pl.Series) -> "Spans":
        """From a column of `SPANS`. A null holds none."""
        spans, lengths = flatten(column)
        start, end, names = (spans.struct.field(name) for name in ("start", "end", "label"))
        labels, (label,) = factorize(names)
        row = np.repeat(np.arange(len(column)), lengths)
        return cls(row, start.to_numpy(), end.to_numpy(), label, labels)

    def to_column(self, size: int) -> pl.Series:
        """A column of `SPANS` for `size` examples, each one's spans in order."""
        spans = self.take(np.lexsort((self.label, self.end, self.start, self.row)))
        frame = pl.DataFrame({"start": spans.start, "end": spans.end, "label": spans.names})
        return nest(frame.to_struct(), np.bincount(spans.row, minlength=size)).cast(SPANS)

    @property
    def names(self) -> pl.Series:
        return self.labels.gather(self.label)

    def __len__(self) -> int:
        return len(self.row)

    def take(self, chosen: Ints | Bools) -> "Spans":
        parts = (self.row, self.start, self.end, self.label)
        row, start, end, label = (part[chosen] for part in parts)
        return Spans(row, start, end, label, self.labels)

    def unlabelled(self) -> "Spans":
        """The same places under one label, to match by position alone."""
        return replace(self, label=np.zeros_like(self.label))

    def positions(self) -> "Spans":
        """A span of length one for each position that each span covers."""
        lengths = self.end - self.start
        if lengths.sum() > MOST_POSITIONS:
            raise InputError(
                f"the spans cover more than {MOST_POSITIONS:,} positions, too many for match=token",
                "Check the offsets, or use match=overlap.",
            )
        start = ranges(self.start, lengths)
        row, label = np.repeat(self.row, lengths), np.repeat(self.label, lengths)
        return Spans(row, start, start + 1, label, self.labels)


def share_labels(*sides: Spans) -> list[Spans]:
    """The same spans over the sorted union of their labels, as matching needs them."""
    if all(side.labels.equals(sides[0].labels) for side in sides):
        return list(sides)
    labels, positions = factorize(*(side.labels for side in sides))
    return [
        replace(side, label=position[side.label], labels=labels)
        for side, position in zip(sides, positions, strict=True)
    ]


def concatenate(parts: Sequence[Spans]) -> Spans:
    """Spans that share their labels, one part after the other."""
    columns = zip(*((p.row, p.start, p.end, p.label) for p in parts), strict=True)
    row, start, end, label = map(np.concatenate, columns)
    return Spans(row, start, end, label, parts[0].labels)
