"""Tables with a row per token or per entity, gathered into a row per example."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from textgauge.formats.cells import as_keys, as_text
from textgauge.formats.names import fold
from textgauge.formats.request import Reading
from textgauge.formats.sequences.columns import SENTENCE
from textgauge.formats.sequences.conll import DOCUMENT
from textgauge.formats.sequences.entities import ENDS, STARTS
from textgauge.formats.side import id_column, text_column
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import column_of
from textgauge.text.lists import nest

_SINGLE_TAG = r"^\s*[^\s\[{]\S*\s*$"


def has_token_rows(table: Table, marks: Mapping[str, str], reading: Reading) -> bool:
    if table.format.startswith("conll"):
        return True
    if any(map(table.is_nested, marks.values())) or text_column(table, reading):
        return False
    cells = [as_text(table[column]).drop_nulls() for column in marks.values()]
    if not all(len(tags) and tags.str.contains(_SINGLE_TAG).all() for tags in cells):
        return False
    ids = id_column(table, reading)
    return ids is None or table[ids].n_unique() < len(table)


def gather_tokens(table: Table, listed: Collection[str], reading: Reading) -> Table:
    """The `listed` columns as a list per sentence. The others keep its first token's value."""
    key = next((column for column in table.columns if fold(column) in SENTENCE), None)
    if table.headed and not table.format.startswith("conll"):
        key = key or id_column(table, reading)
    if key:
        opens = as_keys(table[key]).fill_null(strategy="forward").rle_id().diff() != 0
    elif table.lines is not None:
        opens = table.lines.diff() != 1
    else:
        opens = pl.int_range(len(table), eager=True) == 0
    starts = opens.fill_null(True).arg_true()
    lengths = (starts.shift(-1, fill_value=len(table)) - starts).cast(pl.Int64).to_numpy()
    sentences = table.take(starts)
    frame = sentences.frame.with_columns(**{c: nest(as_text(table[c]), lengths) for c in listed})
    if table.format.startswith("conll"):
        frame = frame.select(column for column in frame.columns if column in {*listed, DOCUMENT})
    return replace(sentences, frame=frame)


def has_entity_rows(table: Table) -> bool:
    return all(any(key in table.columns for key in keys) for keys in (STARTS, ENDS))


def gather_entities(table: Table, reading: Reading) -> Table:
    """The rows of each id as its ``entities``. Rows with no id belong to one example."""
    key = id_column(table, reading)
    ids = as_keys(table[key]).to_list() if key else [None] * len(table)
    first_rows: dict[str | None, int] = {}
    entities: dict[str | None, list[object]] = {}
    for row, (example, record) in enumerate(zip(ids, table.records(), strict=True)):
        first_rows.setdefault(example, row)
        found = entities.setdefault(example, [])
        if any(record.get(start) is not None for start in STARTS):
            # Here `text` may be either the mention or the whole text.
            found.append({name: cell for name, cell in record.items() if name != "text"})
    examples = table.take(list(first_rows.values()))
    frame = pl.DataFrame({"entities": column_of(list(entities.values()))})
    if key:
        frame = frame.with_columns(examples[key])
    return replace(examples, frame=frame, headed=True, encoded=frozenset())
