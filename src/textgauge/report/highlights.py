"""A passage as stretches that do not overlap, short enough for a page."""

from itertools import groupby, pairwise
from typing import NamedTuple

from textgauge.core.diagnosis import Mark, Passage

MOST_CHARACTERS = 400
_MOST_MARKS = 40
_LEAD_IN = 60


class Stretch(NamedTuple):
    text: str
    kind: str = ""
    label: str = ""


def stretches(passage: Passage) -> list[Stretch]:
    """A long passage is cut to begin just before its first fault. A fault shows over a match."""
    text = passage.text
    first = min(passage.marks, key=_rank, default=None)
    start = max(min((first.start if first else 0) - _LEAD_IN, len(text) - MOST_CHARACTERS), 0)
    end = min(start + MOST_CHARACTERS, len(text))
    marks = [mark for mark in passage.marks if mark.start < end and mark.end > start]
    if len(marks) > _MOST_MARKS:
        marks, end = marks[:_MOST_MARKS], max(marks[_MOST_MARKS].start, start + 1)
    edges = {start, end, *(edge for m in marks for edge in (m.start, m.end) if start < edge < end)}

    def shown_over(piece: tuple[int, int]) -> Mark | None:
        return min((m for m in marks if m.start <= piece[0] < m.end), key=_rank, default=None)

    found = [Stretch("…")] if start else []
    for mark, group in groupby(pairwise(sorted(edges)), shown_over):
        pieces = list(group)
        part = text[pieces[0][0] : pieces[-1][1]]
        found.append(Stretch(part, mark.kind, mark.label) if mark else Stretch(part))
    return [*found, Stretch("…")] if end < len(text) else found


def _rank(mark: Mark) -> int:
    return {"differs": 1, "correct": 2}.get(mark.kind, 0)
