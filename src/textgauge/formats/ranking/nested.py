"""A value per query that holds all its documents: JSON runs, Python dicts and lists, RAG logs."""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, offsets_of
from textgauge.core.errors import listing
from textgauge.formats.cells import as_keys, as_numbers
from textgauge.formats.json_text import parse_cell
from textgauge.formats.names import fold, names
from textgauge.formats.ranking import columns
from textgauge.formats.ranking.listing import Entries, Listing, Meaning
from textgauge.formats.side import Side
from textgauge.formats.tables.memory import column_of

BATCH_ROWS = 2**17

_ENOUGH_RANKS = 20
_RECORD_ID = (columns.DOCUMENT[0], names("id _id"), columns.DOCUMENT[1])
_SEPARATOR = re.compile(r"[,;|，；、\n]")
_QUOTED = re.compile(r"""'[^'\\]*'|"[^"\\]*"|[^\s,'"]+""")
_SHAPES = "Give each query a list of document ids, best first, or {document: number}."


class _Documents(NamedTuple):
    ids: Collection[Any]
    values: Iterable[Any]
    meaning: Meaning


class _ShapeError(Exception):
    pass


def read_nested(queries: Side, cells: Sequence[Any], role: str) -> Listing:
    """`cells` holds the documents of each of the `queries`."""
    ids_of, holders, meaning_of = _parsed(queries, cells, role)
    # Dicts hold their own values.
    values_in: Callable[[Any], Iterable[Any]] = dict.values if holders is cells else iter
    lengths = np.fromiter(map(len, ids_of), np.int64, len(cells))
    meanings = set(compress(meaning_of, lengths.tolist()))
    is_telling = meanings == {"score"} and lengths.sum() >= _ENOUGH_RANKS
    if is_telling and all(map(_counts_up, map(values_in, holders))):
        problem = "each query's scores are 1, 2, 3, ..., so they seem to be ranks"
        raise queries.error(problem, "Give lists of ids, best first; or write scores as 1.0.")
    # Among scored queries, one that is only in order gets its ranks, negated, as scores.
    is_mixed = len(meanings) > 1
    meaning: Meaning = "score" if is_mixed or not meanings else meanings.pop()
    lines = queries["line"].to_numpy() if "line" in queries else np.zeros(len(cells), np.uint8)
    starts = offsets_of(lengths)
    edges = [*np.unique(np.searchsorted(starts, range(0, starts[-1] or 1, BATCH_ROWS))), len(cells)]
    batches = []
    for first, end in pairwise(edges):
        query = np.repeat(np.arange(first, end, dtype=np.int32), lengths[first:end])
        ids = column_of(list(chain.from_iterable(ids_of[first:end])))
        value = _numbers(list(chain.from_iterable(map(values_in, holders[first:end]))))
        if is_mixed:
            value = value * np.array([1 if one == "score" else -1 for one in meaning_of])[query]
        _check_ids(queries, ids, query)
        batches.append(Entries(query, as_keys(ids), value, lines[query]))
    return Listing(
        queries, len(cells), batches, meaning, np.array([cell is None for cell in cells], bool)
    )


def _parsed(
    queries: Side, cells: Sequence[Any], role: str
) -> tuple[Sequence[Collection[Any]], Sequence[Iterable[Any]], Sequence[Meaning]]:
    """The parts of each query's `_Documents`, side by side."""
    if set(map(type, cells)) <= {dict}:
        # The usual case. Keeping an object for each query would wake the garbage collector.
        return cells, cells, [_meaning_of_numbers(role)] * len(cells)
    parsed = []
    for row, cell in enumerate(cells):
        try:
            parsed.append(_documents_of(cell, role))
        except _ShapeError as error:
            subject = f"query {queries['id'][row]!r}" if "id" in queries else "the query"
            raise queries.error(f"{subject} has {error}", _SHAPES, row=row) from None
    ids, values, meanings = zip(*parsed, strict=True)
    return ids, values, meanings


def _meaning_of_numbers(role: str) -> Meaning:
    return "grade" if role == "reference" else "score"


def is_keyed_series(value: Any) -> bool:
    """A pandas Series whose index holds ids, as `groupby` leaves it, and not just row numbers."""
    return (
        hasattr(value, "iloc")
        and value.ndim == 1
        and value.index.is_unique
        and (value.index.name is not None or value.index.inferred_type == "string")
    )


def split_cell(cell: Any) -> Any:
    """The documents that a spreadsheet's cell spells: as JSON or Python would, or with commas."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if not isinstance(value := parse_cell(text), str):
        return value
    if text[:1] + text[-1:] in {"[]", "()", "{}"}:
        # NumPy prints a list with no commas, which Python would read as one long text.
        if not re.search(r"[\[({:]", text[1:]):
            return [token.strip("'\"") for token in _QUOTED.findall(text[1:-1])]
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return text
    parts = _SEPARATOR.split(text)
    if len(parts) == 1 and all(re.search(r"\d", word) for word in text.split()):
        parts = text.split()
    return [part for part in parts if part.strip()] or None


def _documents_of(cell: Any, role: str) -> _Documents:
    valued = _meaning_of_numbers(role)
    if is_keyed_series(cell) and not columns.is_among(cell.index.name, columns.QUERY):
        cell = dict(cell.items()) if cell.dtype.kind in "biuf" else cell
    if isinstance(cell, Mapping):
        return _Documents(cell.keys(), cell.values(), valued)
    items = _items_of(cell, role)
    if items and isinstance(items[0], Mapping):
        return _from_records(items, role)
    if items and all(isinstance(item, list | tuple) and len(item) == 2 for item in items):
        return _Documents([pair[0] for pair in items], [pair[1] for pair in items], valued)
    return _in_order(items, role)


def _counts_up(scores: Iterable[Any]) -> bool:
    values = list(scores)
    ranks = (list(range(first, first + len(values))) for first in (0, 1))
    return len(values) != 1 and all(type(value) is int for value in values) and values in ranks


def _items_of(cell: Any, role: str) -> Sequence[Any]:
    if isinstance(cell, list | tuple):
        return cell
    if isinstance(cell, Set) and role == "prediction":
        raise _ShapeError("a set of documents, which has no order")
    if isinstance(cell, Set):
        return sorted(cell, key=str)
    if hasattr(cell, "tolist"):
        return _items_of(cell.tolist(), role)
    if isinstance(cell, str | bytes) or not isinstance(cell, Iterable):
        return () if cell is None else (cell,)
    return list(cell)


def _in_order(ids: Sequence[Any], role: str) -> _Documents:
    if role == "reference":
        return _Documents(ids, [1] * len(ids), "grade")
    return _Documents(ids, range(1, len(ids) + 1), "rank")


def _from_records(records: Sequence[Any], role: str) -> _Documents:
    if not all(isinstance(record, Mapping) for record in records):
        raise _ShapeError("both records and bare ids")
    filled = tuple(key for key, value in records[0].items() if value is not None)
    if (id_key := _key_among(filled, _RECORD_ID)) is None:
        raise _ShapeError(f"records with no document id, only {listing(map(repr, filled))}")
    ids = [record.get(id_key) for record in records]
    for meaning, usual in columns.VALUES[role].items():
        if (key := _key_among(filled, usual)) is not None:
            return _Documents(ids, [record.get(key) for record in records], meaning)
    return _in_order(ids, role)


@lru_cache(maxsize=256)
def _key_among(keys: tuple[Any, ...], usual: columns.Names) -> Any:
    return next((key for group in usual for key in keys if fold(str(key)) in group), None)


def _numbers(values: list[Any]) -> Floats:
    """NaN stands for anything that is not a number."""
    try:
        return np.fromiter(values, np.float64, len(values))
    except (TypeError, ValueError, OverflowError):
        return as_numbers(column_of(values))[0].to_numpy()


def _check_ids(queries: Side, ids: pl.Series, query: Ints) -> None:
    """A matrix of scores, or deeper nesting, must not pass for document ids."""
    if ids.dtype.is_float() or ids.dtype.is_nested() or ids.dtype in (pl.Object, pl.Boolean):
        for row, found in zip(query, ids.to_list(), strict=True):
            if isinstance(found, bool | list | tuple | dict | set) or (
                isinstance(found, float) and found % 1 > 0
            ):
                problem = f"{repr(found)[:60]} stands where a document id should"
                raise queries.error(problem, _SHAPES, row=int(row))
