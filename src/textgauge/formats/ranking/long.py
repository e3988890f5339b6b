"""Tables with a row per query and document: BEIR's judgments, CSV and Parquet exports, frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from textgauge.core.errors import listing
from textgauge.formats.cells import as_keys, as_numbers, as_text
from textgauge.formats.ranking import columns
from textgauge.formats.ranking.listing import Batch, Listing, Meaning, batch_of, collect
from textgauge.formats.request import Reading
from textgauge.formats.side import side_of
from textgauge.formats.table import Table, first_true

_ID = "\0id"


@dataclass(frozen=True)
class _Columns:
    query: str
    document: str | None
    """None only where the rows hold both scores and grades, and so need no matching."""
    value: str | None
    meaning: Meaning
    rank: str | None


def read_long(
    first: Table, rest: Iterable[Table], role: str, reading: Reading, *, both: bool
) -> Listing:
    """With `both`, the table holds grades and scores: a blank is unjudged, or not retrieved."""
    found = _columns_of(first, role, reading, both)
    used = {found.query, found.document, found.value, found.rank}
    described: list[pl.DataFrame] = []

    def batches() -> Iterator[Batch]:
        for table in chain([first], rest):
            query = as_keys(table[found.query])
            if query.null_count():
                row = first_true(query.is_null())
                raise table.error("the query is blank", "Name the query in every row.", row=row)
            others = [c for c in table.columns if c not in used and not table.is_irregular(c)]
            if others:
                described.append(_query_fields(table.frame[others], query))
            yield _batch(table, query, found, both)

    ids, entries, notes = collect(batches())
    table = replace(first, frame=_merged_fields(described, ids), lines=None)
    origins = {"id": found.query, "document": found.document, found.meaning: found.value}
    queries = side_of(table, role, reading, {"id": ids}, origins, used=[_ID], notes=notes)
    if found.value is None and role == "prediction":
        counts = np.zeros(len(ids))
        for batch in entries:
            above = np.arange(len(batch)) - batch.query.searchsorted(batch.query)
            batch.value[:] += counts[batch.query] + above
            counts += np.bincount(batch.query, minlength=len(ids))
    return Listing(queries, len(ids), entries, found.meaning)


def _columns_of(table: Table, role: str, reading: Reading, both: bool) -> _Columns:
    query = table.find(columns.QUERY, reading.id_column, option="--id-column")
    document = table.find(columns.DOCUMENT, option="a clearer name", skip=[query])
    option, chosen = f"--{role}-column", reading.column_of(role)
    meanings = columns.VALUES[role]
    skip = [query, document]
    if both and role == "reference":
        skip.append(_columns_of(table, "prediction", reading, both).value)
    if chosen is None:
        values = {m: table.find(usual, option=option, skip=skip) for m, usual in meanings.items()}
    else:
        value = table.find((), chosen, option=option)
        named = (m for m, usual in meanings.items() if columns.is_among(str(value), usual))
        values = {next(named, next(iter(meanings))): value}
    plain: Meaning = "rank" if role == "prediction" else "grade"
    meaning = next((m for m, column in values.items() if column), plain)
    value = values.get(meaning)
    if query is None or (document is None and not both):
        raise table.error(
            f"no column names the {'document' if query else 'query'}: the columns are "
            f"{listing(table.columns, 12)}",
            f"Call them query_id and doc_id, or choose a column of lists with {option}.",
        )
    if value is None and (
        both or any(_is_numeric(table[c]) for c in table.columns if c not in skip)
    ):
        raise table.error(
            f"no column is called {' or '.join(meanings)}: the columns are "
            f"{listing(table.columns, 12)}",
            f"Choose it with {option}" + (", or give the judgments with -r." if both else "."),
        )
    return _Columns(query, document, value, meaning, values.get("rank"))


def _is_numeric(cells: pl.Series) -> bool:
    numbers, invalid = as_numbers(cells[:100])
    return not invalid.any() and numbers.n_unique() > 1


def _batch(table: Table, query: pl.Series, found: _Columns, both: bool) -> Batch:
    size = len(table)
    line = np.zeros(size, np.uint8) if table.lines is None else table.lines.to_numpy()
    document = as_keys(table[found.document] if found.document else pl.Series(range(1, size + 1)))
    if found.value is None:
        return batch_of(query, document, np.ones(size), line)
    cells = table[found.value]
    numbers, invalid = as_numbers(cells)
    if (row := first_true(invalid & numbers.is_null())) is not None:
        raise table.error(
            f"the {found.meaning} of document {document[row]!r} of query {query[row]!r} is "
            f"{as_text(cells)[row]!r}, not a number",
            "Write it as a number.",
            row=row,
        )
    value = numbers.to_numpy()
    if both and numbers.null_count():
        given = numbers.is_not_null() if found.meaning == "grade" else cells.is_not_null()
        rows = np.flatnonzero(given.to_numpy())
        return batch_of(query[rows], document[rows], value[rows], line[rows])
    has_rank = found.rank is not None and found.meaning == "score"
    rank = as_numbers(table[found.rank or ""])[0].to_numpy() if has_rank else None
    return batch_of(query, document, value, line, rank)


def _query_fields(others: pl.DataFrame, query: pl.Series) -> pl.DataFrame:
    """A row per query, of the columns that never differ within one."""
    groups = others.hstack([query.alias(_ID)]).group_by(_ID)
    varies = groups.agg(pl.all().n_unique() > 1).drop(_ID)
    return groups.first().drop(pl.selectors.by_name([c.name for c in varies if c.any()]))


def _merged_fields(parts: list[pl.DataFrame], ids: pl.Series) -> pl.DataFrame:
    frame = ids.to_frame(_ID)
    shared = [c for c in parts[0].columns if all(c in part for part in parts)] if parts else []
    if len(shared) < 2:
        return frame
    stacked = pl.concat([part[shared] for part in parts], how="vertical_relaxed")
    fields = _query_fields(stacked.drop(_ID), stacked[_ID])
    return frame.join(fields, on=_ID, how="left", maintain_order="left")
