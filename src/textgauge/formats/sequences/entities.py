"""Entities in the JSON layouts of annotation tools, data sets and models."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from textgauge.formats.cells import key_of, text_of
from textgauge.formats.names import fold

FARTHEST_OFFSET = 2**31 - 1

_STARTS = ("start", "start_offset", "start_char", "start_idx", "start_index", "start_pos", "begin")
_ENDS = ("end", "end_offset", "end_char", "end_idx", "end_index", "end_pos")
_LABELS = (
    *("label", "entity_group", "type", "entity_type", "labels", "tag", "category", "class"),
    *("类型", "实体类型", "类别", "标签"),
)
_MENTIONS = (
    *("text", "mention", "entity", "entity_text", "entity_name", "name", "span", "value", "word"),
    *("实体", "实体名称", "文本", "名称", "内容"),
)
_WRAPPERS = ("entities", "ents", "spans", "result", "results", "实体", "实体列表")
# The plain type stands first, as checking an abstract one takes ten times as long.
_RECORD, _ROW = (dict, Mapping), (list, tuple)
_NAME = (str, int, float, np.number)


class Entity(NamedTuple):
    start: int | None
    """None for a mention that came without offsets."""
    end: int | None
    label: str
    mention: str | None = None


class Keys(NamedTuple):
    """A record's keys that may hold each part of an entity, the likeliest first."""

    start: tuple[Any, ...]
    end: tuple[Any, ...]
    label: tuple[Any, ...]
    mention: tuple[Any, ...]
    wrapper: tuple[Any, ...]


class LayoutError(ValueError):
    """A value that is no entity."""

    def __init__(self, value: object, problem: str = "is not an entity") -> None:
        shown = text_of(value) or "null"
        super().__init__(f"{shown if len(shown) < 80 else shown[:77] + '...'} {problem}")


@lru_cache(maxsize=1024)
def keys_among(keys: tuple[Any, ...]) -> Keys:
    folded = {fold(str(key)): key for key in keys}
    usual = (map(fold, names) for names in (_STARTS, _ENDS, _LABELS, _MENTIONS))
    start, end, label, mention = (tuple(folded[n] for n in names if n in folded) for names in usual)
    # With a capital, Result is more likely a label.
    return Keys(start, end, label, mention, tuple(key for key in _WRAPPERS if key in keys))


def entities_in(cell: Any) -> list[Entity]:
    """One example's entities: a list of them, or an object that holds them under their labels."""
    if isinstance(cell, _RECORD):
        return list(_from_object(cell))
    if hasattr(cell, "ents"):
        return [_entity(one.start_char, one.end_char, one.label_) for one in cell.ents]
    if not isinstance(cell, (*_ROW, set, frozenset)):
        raise LayoutError(cell, "is not a list of entities")
    found: list[Entity] = []
    for item in cell:
        if isinstance(item, _ROW):
            found.append(_from_tuple(item))
        elif isinstance(item, _RECORD):
            found += _from_object(item)
        else:
            raise LayoutError(item)
    return found


def _from_tuple(item: list[Any] | tuple[Any, ...]) -> Entity:
    if len(item) == 3 or (len(item) == 4 and isinstance(item[3], str)):
        return _entity(*item)
    if len(item) == 4 and isinstance(item[2], str):
        return _entity(*item[:3])
    if len(item) == 2 and all(isinstance(part, str) for part in item):
        return _entity(None, None, item[1], item[0])
    raise LayoutError(item)


def _from_object(record: Mapping[Any, Any], label: Any = None) -> Iterator[Entity]:
    """One entity, or a wrapper of several, or several by label."""
    keys = keys_among(tuple(record))
    start, end = _first(record, keys.start), _first(record, keys.end)
    own, mention = _first(record, keys.label), _first(record, keys.mention)
    # START may be a label too.
    if start is not None and not (own is None and isinstance(start, (list, dict, str))):
        # Hugging Face respells a `word`, and may call the label `entity`.
        mention = None if mention is record.get("word") else mention
        if own is None and label is None:
            own, mention = record.get("entity"), record.get("text")
        for name in own if isinstance(own, list) else [label if own is None else own]:
            yield _entity(start, end, name, mention if isinstance(mention, str) else None)
    elif isinstance(mention, str) and isinstance(own or label, str):
        if mention.strip():
            yield _entity(None, None, own or label, mention)
    elif label is not None:
        yield from _from_places(record, label)
    elif _wraps(inner := _first(record, keys.wrapper)):
        yield from entities_in(inner)
    else:
        yield from _by_label(record)


def _wraps(value: Any) -> bool:
    return isinstance(value, _RECORD) or (isinstance(value, list) and str not in map(type, value))


def _by_label(record: Mapping[Any, Any]) -> Iterator[Entity]:
    """As PaddleNLP's UIE, CLUENER and many prompts have it."""
    for label, held in record.items():
        for item in held if isinstance(held, _ROW) else [held]:
            if isinstance(item, _RECORD):
                yield from _from_object(item, label)
            elif isinstance(item, _ROW):
                if len(item) != 2:
                    raise LayoutError(item)
                yield _entity(item[0], item[1], label)
            elif item is not None and (mention := text_of(item)) and mention.strip():
                yield _entity(None, None, label, mention)


def _from_places(places: Mapping[Any, Any], label: Any) -> Iterator[Entity]:
    """CLUENER's ``{mention: [[first, last], ...]}``, whose ends are inclusive."""
    for mention, pairs in places.items():
        for pair in pairs if isinstance(pairs, list) else [None]:
            if not isinstance(pair, _ROW) or len(pair) != 2:
                raise LayoutError({label: places})
            yield _entity(pair[0], _offset(pair[1]) + 1, label, str(mention))


def _first(record: Mapping[Any, Any], keys: tuple[Any, ...]) -> Any:
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def _entity(start: Any, end: Any, label: Any, mention: str | None = None) -> Entity:
    if not (isinstance(label, _NAME) and (name := _label(label))):
        raise LayoutError([start, end, label], "has no label")
    if start is None and mention:
        return Entity(None, None, name, mention.strip())
    return Entity(_offset(start), _offset(end), name, mention)


@lru_cache(maxsize=4096, typed=True)
def _label(value: object) -> str | None:
    return key_of(text_of(value) or "")


def _offset(value: Any) -> int:
    if type(value) is int and 0 <= value <= FARTHEST_OFFSET:
        return value
    text = (text_of(value) or "").strip()
    if not (text.isdecimal() and len(text) <= 10 and int(text) <= FARTHEST_OFFSET):
        raise LayoutError(value, f"is not an offset from 0 to {FARTHEST_OFFSET:,}")
    return int(text)
