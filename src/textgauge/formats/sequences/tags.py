"""Lists of tags: reading them from cells, and refusing those that would be misread."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.formats.cells import as_text, key_of, lists_in
from textgauge.formats.sequences.marks import Marks
from textgauge.formats.table import Table, first_true
from textgauge.formats.tables.memory import column_of
from textgauge.text.lists import flatten, nest, place_of, with_nulls
from textgauge.text.tags import OUTSIDE, is_entity_tag, parse_tag

IGNORED = "-100"
"""What Hugging Face's trainers put in a reference at padding and at a word's later pieces."""

_FIRST_ROWS = 50
_GLUE = "\x1f"
_NUMBERED = r"(?:LABEL_)?(\d{1,9})"
_WORD_AND_TAG = (r"^(.+)/([^/]+)$", r"^(.+)_([^_a-z]+)$")
_CLASHES = [{"I", "M"}, *map(set, product("LU", "ESM")), *({"", mark} for mark in "BIMELSU")]


def quick_column(value: Any) -> Any:
    """Lists of texts as a column, ten times faster than Polars builds one. Else the value."""
    if not (isinstance(value, list) and value and set(map(type, value)) <= {list, tuple}):
        return value
    try:
        joined = pl.Series(list(map(_GLUE.join, value)), dtype=pl.String)
    except (TypeError, ValueError):
        return value
    lists = joined.str.split(_GLUE)
    return lists if all(value) else lists.zip_with(joined != "", lists[:1].list.head(0))


def lists_of(table: Table, column: str) -> pl.Series | None:
    """A column's cells as lists of texts, or None if they hold more than that."""
    cells = table[column]
    if table.is_irregular(column):
        if column_of(table.take(slice(_FIRST_ROWS)).values(column)).dtype == pl.Object:
            return None
        cells = column_of(table.values(column))
    if isinstance(cells.dtype, pl.Array):
        cells = cells.arr.to_list()
    if isinstance(cells.dtype, pl.List) and not cells.dtype.inner.is_nested():
        return cells if cells.dtype.inner == pl.String else _changed(cells, as_text)
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        return None
    texts = as_text(cells)
    written = lists_in(texts)
    return texts.str.extract_all(r"\S+") if written is None else written


def look_like_tags(lists: pl.Series) -> bool:
    """Whether texts that were split at spaces are entity tags, and not a model's prose or JSON."""
    words = flatten(lists[:1000])[0].drop_nulls().to_list()
    plain = [word.rpartition("/")[2] for word in words]
    tags = sum(
        is_entity_tag(word) or word.isdecimal() or (word.isalpha() and word.isupper())
        for word in plain
    )
    return not any(word.startswith(("{", "[{", "[[", "[(", "```")) for word in words[:1]) and (
        2 * tags > len(words)
        or not words
        or (OUTSIDE in plain and not any('"' in word for word in plain))
    )


def split_words(lists: pl.Series) -> dict[str, pl.Series] | None:
    """The ``tokens`` and the ``tags``, if every item is written ``word/TAG`` or ``word_TAG``."""
    items, _ = flatten(lists)
    for pattern in _WORD_AND_TAG:
        if all(part.str.contains(pattern).all() for part in (items[:9], items)):
            tokens, tags = (_changed(lists, partial(_part, pattern, group)) for group in (1, 2))
            # Before an underscore, capitals are the start of a tag such as B_PER.
            if (items.str.contains("/") | items.str.contains(r"[^A-Z_]_")).any():
                return {"tokens": tokens, "tags": tags}
    return None


def split_pairs(table: Table, column: str, task: str) -> dict[str, pl.Series] | None:
    """The ``tokens`` and the ``tags``, if every item is a pair of them, as NLTK gives."""

    def is_pair(item: object) -> bool:
        return (
            isinstance(item, list | tuple)
            and [type(part) for part in item] == [str, str]
            and (task == "tagging" or is_entity_tag(item[1]))
        )

    for rows in (slice(_FIRST_ROWS), slice(None)):
        cells = table.take(rows).values(column)
        if not all(isinstance(cell, list | tuple) and all(map(is_pair, cell)) for cell in cells):
            return None
    parts = {"tokens": 0, "tags": 1}
    return {
        n: pl.Series([[p[at] for p in cell] for cell in cells], dtype=pl.List(pl.String))
        for n, at in parts.items()
    }


def _part(pattern: str, group: int, items: pl.Series) -> pl.Series:
    return items.str.extract(pattern, group)


def tidy(marks: Marks, task: str, labels: Sequence[str] | None) -> tuple[Marks, list[str]]:
    """The side with its tags trimmed and its numbered tags named, and its distinct tags."""
    tags = marks.tags.explode(empty_as_null=False, keep_nulls=False)
    distinct = tags.filter(tags.ne_missing(OUTSIDE)).unique(maintain_order=True).to_list()
    spelling = {}
    for tag in distinct:
        if not (name := key_of(tag or "")):
            raise _error_at(marks, tag, "a tag is blank", "Give every token a tag.")
        if labels and (number := re.fullmatch(_NUMBERED, name)):
            if int(number[1]) >= len(labels):
                problem = f"the tag {name} is beyond the {len(labels)} labels given"
                raise _error_at(marks, tag, problem, "Give --labels for each, in order from 0.")
            name = labels[int(number[1])]
        spelling[tag] = OUTSIDE if task == "ner" and name == "o" else name
    marks = respelled(marks, spelling)
    names = [name for name in dict.fromkeys(spelling.values()) if name != IGNORED]
    if task == "ner":
        names = [name for name in names if name != OUTSIDE]
        _check_scheme(marks, names)
    if marks.role == "reference" and names:
        is_bare = task == "ner" and not any(parse_tag(name).mark for name in names)
        if is_bare and not (tags == OUTSIDE).any():
            problem = f"no tag is O or has a prefix such as B-: {listing(map(repr, names[:6]))}"
            remedy = "Tag the other tokens O. Give mentions with their labels, as (text, label)."
            raise marks.error(problem, remedy, 0)
        if names == ["_"]:
            raise marks.error("every tag is _", "Choose another with --reference-column.", 0)
    return marks, names


def respelled(marks: Marks, spelling: Mapping[str, str]) -> Marks:
    if not (changes := {old: new for old, new in spelling.items() if old != new}):
        return marks
    tags = _changed(marks.tags, lambda tags: tags.replace(changes))
    return replace(marks, frame=marks.frame.with_columns(tags=tags))


def _changed(lists: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    items, lengths = flatten(lists)
    return with_nulls(nest(change(items), lengths), lists.is_null())


def _check_scheme(marks: Marks, tags: Sequence[str]) -> None:
    """`tags` are in order of their first use, so the error names the first line that is amiss."""
    first_use: dict[str, str] = {}
    for tag in tags:
        mark, label = parse_tag(tag)
        if re.fullmatch(_NUMBERED, tag):
            remedy = "Name the tags in order from 0 with --labels: O, B-PER, I-PER, ..."
            raise _error_at(marks, tag, f"the tag {tag!r} is a number", remedy)
        if re.search(r"[,;|]" if mark else r"[^\w .:/-]", label):
            remedy = "Check the column, and that spaces or tabs part the columns."
            raise _error_at(marks, tag, f"{tag[:60]!r} is not an entity tag", remedy)
        for earlier, other in first_use.items():
            if {mark, earlier} in _CLASHES:
                raise _error_at(
                    marks,
                    tag,
                    f"the tags mix two schemes: {tag!r} stands here, and {other!r} before it",
                    "Keep to one of IO, BIO, BIOES, BILOU and BMES.",
                )
        first_use.setdefault(mark, tag)


def _error_at(marks: Marks, tag: str | None, problem: str, remedy: str) -> InputError:
    tags, lengths = flatten(marks.tags)
    found = tags.is_null() if tag is None else tags == tag
    return marks.error(problem, remedy, *place_of(first_true(found) or 0, lengths))
