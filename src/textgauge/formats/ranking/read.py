"""Tells which layout a run or a set of judgments has, and hands it to that reader."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from numbers import Real
from typing import Any

import polars as pl

from textgauge.core.results import Input
from textgauge.formats.cells import as_keys, as_numbers
from textgauge.formats.json_text import parse_cell, parse_json
from textgauge.formats.ranking import columns, trec
from textgauge.formats.ranking.listing import Listing
from textgauge.formats.ranking.long import read_long
from textgauge.formats.ranking.nested import is_keyed_series, read_nested, split_cell
from textgauge.formats.request import Reading
from textgauge.formats.side import Side, side_of
from textgauge.formats.source import MEBIBYTE, Source, is_path, open_source
from textgauge.formats.table import VALUE, Table, first_true
from textgauge.formats.tables import TABLE_FORMATS, detect_format, read_tables
from textgauge.formats.tables.header import Expected
from textgauge.formats.tables.json import document_table, read_document
from textgauge.formats.tables.memory import column_of, table_of

FORMATS = (*trec.FORMATS, "beir")
TABLE_BYTES = 16 * MEBIBYTE

_TYPED_BY_HAND = ("csv", "tsv", "xlsx", "lines")


def read_listing(value: Any, role: str, reading: Reading, *, both: bool = False) -> Listing:
    """A path or values in memory. With `both`, the other role is read from the same input."""
    value = dict(value.items()) if is_keyed_series(value) else value
    described = Input(role, role, "mapping" if isinstance(value, Mapping) else "list")
    queries = Side(pl.DataFrame(), pl.DataFrame(), described, ())
    if is_path(value):
        value = source = open_source(value, reading.encoding)
        found = _format_of(source, role, reading)
        if found in trec.FORMATS:
            return trec.read_trec(source, role, reading.format_of(role))
        queries = replace(queries, input=Input(role, source.name, found), notes=source.notes)
        if found == "jsonl" and _is_one_query(parse_cell(source.head.strip().partition("\n")[0])):
            return _read_by_id(queries, *_keyed_lines(source), role)
        if found == "json":
            value = read_document(source)
            if not _is_by_query(value):
                value = document_table(value, source)
    if isinstance(value, list | tuple) and value:
        value = _as_records(value, role)
    if not _is_by_query(value):
        if isinstance(value, Mapping):
            value = table_of(value, role, by_column=True)
        return _read_table(value, role, reading, both)
    if isinstance(value, Mapping):
        return _read_by_id(queries, list(value), list(value.values()), role)
    if role == "prediction" and len(value) > 1 and all(type(c) in (str, int) for c in value):
        remedy = "Give a list for each query: [[...]] for a single one."
        raise queries.error("this is one flat list of documents", remedy)
    return read_nested(queries, value, role)


def _read_by_id(queries: Side, keys: list[Any], cells: list[Any], role: str) -> Listing:
    ids = as_keys(column_of(keys)).alias("id")
    queries = replace(queries, frame=ids.to_frame())
    if ids.null_count():
        raise queries.error("the query is blank", "Give it an id.", row=first_true(ids.is_null()))
    return read_nested(queries, cells, role)


def _is_one_query(record: Any) -> bool:
    """``{query: documents}``, and not ``{document: score}`` or a record of named columns."""
    cells = list(record.values()) if isinstance(record, dict) else []
    return len(cells) == 1 and isinstance(cells[0], list | dict) and _is_by_query(record)


def _keyed_lines(source: Source) -> tuple[list[Any], list[Any]]:
    merged: list[tuple[str, Any]] = []
    for line, text in enumerate(source.lines(), 1):
        record = parse_json(text, source.name, line) if text.strip() else {}
        if not isinstance(record, dict):
            remedy = "Write each line as the first is: {query: documents}."
            raise source.error("the line names no query", remedy, line=line)
        merged += record.items()
    return [query for query, _ in merged], [cell for _, cell in merged]


def _format_of(source: Source, role: str, reading: Reading) -> str:
    if (given := reading.format_of(role)) in (*TABLE_FORMATS, *trec.FORMATS):
        return given or ""
    found = detect_format(source, Expected(columns.KNOWN))
    if found in {"lines", "csv", "tsv"} and reading.column_of(role) is None:
        return "trec" if found == "lines" or trec.looks_like_trec(source) else found
    return found


def _is_by_query(value: Any) -> bool:
    """True for ``{query: documents}`` and ``[documents, ...]``; false for columns and records."""
    if isinstance(value, Mapping):
        return not _names_columns(value) and list(value)[:2] not in (["data"], ["results"])
    if isinstance(value, list | tuple):
        return not (value and isinstance(value[0], Mapping) and _names_columns(value[0]))
    return False


def _names_columns(record: Mapping[Any, Any]) -> bool:
    if len(record) > 100:
        return False
    kinds = [columns.QUERY, columns.DOCUMENT, *columns.LISTS.values()]
    has_query, has_document, *has_lists = (
        any(columns.is_among(key, usual) for key in record) for usual in kinds
    )
    return any(has_lists) or (has_query and (has_document or _holds_lists(record)))


def _holds_lists(record: Mapping[Any, Any]) -> bool:
    """Whether a record has documents beside its query, as ``{"q": [...]}`` has not."""
    kinds = {isinstance(cell, list | tuple | Mapping | Set) for cell in record.values()}
    return len(kinds) == 2 and any(isinstance(cell, str) for cell in record.values())


def _as_records(rows: Sequence[Any], role: str) -> Sequence[Any]:
    """Named tuples, and ``(query, document, number)``, are the rows of a long table."""
    if all(hasattr(row, "_asdict") for row in rows):
        return [row._asdict() for row in rows]
    if all(
        isinstance(row, tuple | list)
        and len(row) == 3
        and isinstance(row[0], str)
        and isinstance(row[2], Real)
        for row in rows
    ):
        keys = ("query", "document", "score" if role == "prediction" else "grade")
        return [dict(zip(keys, row, strict=True)) for row in rows]
    return rows


def _read_table(value: Any, role: str, reading: Reading, both: bool) -> Listing:
    def tables(size: int | None) -> Iterable[Table]:
        return read_tables(value, role, reading, names=columns.KNOWN, size=size)

    rest = iter(tables(TABLE_BYTES))
    table = next(rest)
    column = _list_column(table, role, reading)
    if column is None:
        if columns.is_among(reading.column_of(role), columns.DOCUMENT):
            reading = replace(reading, **{f"{role}_column": None})  # type: ignore[arg-type]
        return read_long(table, rest, role, reading, both=both)
    if next(rest, None) is not None:
        table = next(iter(tables(None)))
    cells = table.values(column)
    if table.format in _TYPED_BY_HAND or any(type(c) is str and c[:1] == "[" for c in cells[:20]):
        cells = list(map(split_cell, cells))
    other = "reference" if role == "prediction" else "prediction"
    lists = [column, *filter(None, [_list_column(table, other, reading)] if both else [])]
    if reading.id_column is None:
        query = table.find(columns.QUERY_ID, option="--id-column", skip=lists)
        reading = replace(reading, id_column=query)
    queries = side_of(table, role, reading, {}, {role: column}, used=lists)
    return read_nested(queries, cells, role)


def _list_column(table: Table, role: str, reading: Reading) -> str | None:
    """The column that holds a whole query's documents in each cell; None for a long table."""
    if not table.headed and VALUE in table.columns:
        return VALUE
    option = f"--{role}-column"
    document = table.find(columns.DOCUMENT, option=option)
    column = table.find(columns.LISTS[role], reading.column_of(role), option=option) or document
    if column is None or table.is_irregular(column) or table[column].dtype.is_nested():
        return column
    if column == document:
        return None
    if as_numbers(table[column][:100])[1].any():
        return column
    query = table.find(columns.QUERY, reading.id_column, option="--id-column")
    is_long = query is not None and (document is not None or not table[query].is_unique().all())
    return None if is_long else column
