"""Offsets, checked against the text that they point into."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, repeat

from textgauge.core.notes import Note
from textgauge.formats.sequences.entities import Entity
from textgauge.formats.sequences.marks import Marks
from textgauge.formats.sequences.mentions import nowhere

Entities = list[Entity]


def check_offsets(
    marks: Marks, texts: Sequence[str | None]
) -> tuple[list[Entities | None], list[Note]]:
    """The entities, with offsets that count code points and leave out the end."""
    checked = list(marks.entities or ())
    pairs = enumerate(zip(checked, texts, strict=True))
    rows = [(row, entities, text) for row, (entities, text) in pairs if entities]
    unfit = {row for row, entities, text in rows if not _all_fit(entities, text)}
    # One example that can only be in UTF-16 speaks for those that could be either.
    in_utf16 = any(
        row in unfit and text and _all_fit(_from_utf16(entities, text), text)
        for row, entities, text in rows
    )
    converted: Counter[Conversion] = Counter()
    for row, entities, text in rows:
        if row not in unfit and not in_utf16:
            continue
        for convert in (_from_utf16, _from_inclusive) if text else ():
            if (moved := convert(entities, text or "")) != entities and _all_fit(moved, text):
                checked[row] = moved
                converted[convert] += 1
                break
        else:
            checked[row] = [_fitting(entity, text, marks, row) for entity in entities]
    return checked, [Note(*_NOTES[how], count=count) for how, count in converted.items()]


def is_respelling(text: str, other: str) -> bool:
    """Whether two texts differ in no more than their spaces and their Unicode form."""
    return _letters(text) == _letters(other)


def carry_over(entities: Entities, source: str, target: str) -> Entities:
    """The entities of a text, at their places in a respelling of it."""
    before, after = ([0, *accumulate(len(_letters(c)) for c in t)] for t in (source, target))
    moved = []
    for entity in entities:
        start, end = entity.start, entity.end
        if start is not None and end is not None and start >= 0 and before[start] < before[end]:
            start, end = bisect_right(after, before[start]) - 1, bisect_left(after, before[end])
        moved.append(entity._replace(start=start, end=end))
    return moved


def _letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKD", text).split())


def _fits(entity: Entity, text: str | None) -> bool:
    start, end, _, mention = entity
    if start is None or end is None:
        return True
    if text is None or not start < end <= len(text):
        return text is None and start < end
    found = text[start:end]
    # Label Studio stores a line break in a mention as a backslash and an n.
    return mention in (None, found) or is_respelling(
        *(one.replace("\\n", "") for one in (found, mention or ""))
    )


def _all_fit(entities: Entities, text: str | None) -> bool:
    return all(map(_fits, entities, repeat(text)))


def _fitting(entity: Entity, text: str | None, marks: Marks, row: int) -> Entity:
    start, end, label, mention = entity
    if start is None or end is None or _fits(entity, text):
        return entity
    if marks.generated:
        return Entity(None, None, label, mention) if mention else nowhere(entity)
    if start >= end:
        problem = "is empty"
    elif end > len(text or ""):
        problem = f"ends past the text, which has {len(text or ''):,} characters"
    else:
        problem = (
            f"holds {(text or '')[start:end][:60]!r}, but is stored as {(mention or '')[:60]!r}"
        )
    remedy = "Offsets count from 0 and leave out the end. Check that the text was not changed."
    raise marks.error(f"the span [{start}, {end}) of {label!r} {problem}", remedy, row)


def _from_utf16(entities: Entities, text: str) -> Entities:
    if text.isascii() or max(text) <= "\uffff":
        return entities
    units = [0, *accumulate(1 + (letter > "\uffff") for letter in text)]
    return [
        entity
        if entity.start is None or entity.end is None
        else entity._replace(
            start=bisect_left(units, entity.start), end=bisect_left(units, entity.end)
        )
        for entity in entities
    ]


def _from_inclusive(entities: Entities, text: str) -> Entities:
    """Only a stored mention can show that an end is inclusive."""
    return [
        entity._replace(end=entity.end + 1)
        if entity.end is not None and entity.mention and not _fits(entity, text)
        else entity
        for entity in entities
    ]


Conversion = Callable[[Entities, str], Entities]
_NOTES: dict[Conversion, tuple[str, str]] = {
    _from_utf16: (
        "the offsets of {count:example|examples} count UTF-16 units, and were converted",
        "{count:,} 条样本的偏移量按 UTF-16 编码单元计数，已换算",
    ),
    _from_inclusive: (
        "the stored mentions of {count:example|examples} show that the ends are inclusive",
        "{count:,} 条样本保存的实体文本表明结束位置包含在内，已换算",
    ),
}
