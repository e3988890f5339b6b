"""Finds the place of entities that came without offsets."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from textgauge.formats.sequences.entities import Entity

# Two letters or digits of a script that writes spaces, so the middle of a word.
INSIDE_WORD = re.compile(r"(?:(?=\w)[0-\u052f]){2}")


def nowhere(entity: Entity) -> Entity:
    """An entity that ends at 0, where it can match nothing."""
    return entity._replace(start=-len(entity.mention or "?"), end=0)


def place(entities: Sequence[Entity], text: str) -> list[Entity]:
    """A repeated mention takes successive occurrences.

    Whole words come before parts of words, and free text before the inside of a longer mention.
    """
    placed = [entity for entity in entities if entity.start is not None]
    by_mention = defaultdict(list)
    for entity in entities:
        if entity.start is None:
            by_mention[entity.mention or ""].append(entity)
    taken = bytearray(len(text))
    for entity in placed:
        _take(taken, entity)
    for mention in sorted(by_mention, key=len, reverse=True):
        places = _occurrences(mention, text, taken)
        for index, entity in enumerate(by_mention[mention]):
            if not places:
                placed.append(nowhere(entity))
                continue
            start, end = places[index % len(places)]
            placed.append(entity._replace(start=start, end=end))
            _take(taken, placed[-1])
    return placed


def place_like(entities: Sequence[Entity], reference: Sequence[Entity]) -> list[Entity]:
    """Where the reference had no offsets either, an equal mention of its lends its place."""
    equals = defaultdict(list)
    for entity in reversed(reference):
        equals[entity.mention, entity.label].append(entity)
    return [
        twins.pop() if one.start is None and (twins := equals[one.mention, one.label]) else one
        for one in entities
    ]


def _take(taken: bytearray, entity: Entity) -> None:
    stretch = slice(max(entity.start or 0, 0), entity.end)
    taken[stretch] = b"\1" * len(taken[stretch])


def _occurrences(mention: str, text: str, taken: bytearray) -> list[tuple[int, int]]:
    found = mention if mention in text else _respelled(mention, text)
    places, start = [], text.find(found) if found else -1
    while start >= 0:
        places.append((start, start + len(found)))
        start = text.find(found, start + len(found))

    def drawbacks(place: tuple[int, int]) -> tuple[bool, bool]:
        splits_word = any(edge and INSIDE_WORD.match(text, edge - 1) for edge in place)
        return splits_word, 1 in taken[place[0] : place[1]]

    return sorted(places, key=drawbacks) if len(places) > 1 else places


def _respelled(mention: str, text: str) -> str:
    """The mention in the text's Unicode form, or less the spaces that a tokenizer put in."""
    forms = [unicodedata.normalize(form, mention) for form in ("NFC", "NFD")]
    return next((form for form in (*forms, mention.replace(" ", "")) if form in text), "")
