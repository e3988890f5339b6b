"""Tables with a row per token, per entity or per key, gathered into a row per example."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from textgauge.formats.cells import as_keys, as_text
from textgauge.formats.names import fold
from textgauge.formats.request import Reading
from textgauge.formats.sequences.columns import DOCUMENT_ID, SENTENCE, tokens_column
from textgauge.formats.sequences.conll import DOCUMENT
from textgauge.formats.sequences.entities import keys_among
from textgauge.formats.side import id_column, text_column
from textgauge.formats.table import VALUE, Table
from textgauge.formats.tables.memory import column_of, frame_of
from textgauge.text.lists import nest
from textgauge.text.tags import is_entity_tag

_SINGLE_TAG = r"^\s*[^\s\[{]\S*\s*$"


def has_token_rows(table: Table, task: str, marks: Mapping[str, str], reading: Reading) -> bool:
    if table.format.startswith("conll"):
        return True
    if any(map(table.is_nested, marks.values())):
        return False
    cells = [as_text(table[column]).drop_nulls() for column in marks.values()]
    if not all(len(tags) and tags.str.contains(_SINGLE_TAG).all() for tags in cells):
        return False
    ids, text = id_column(table, reading), text_column(table, reading)
    if text is None and (ids is None or as_keys(table[ids]).n_unique() < len(table)):
        return True
    # With an id or a text in each row, the cells might yet be a model's short answers.
    has_tags = task == "ner" and any(map(is_entity_tag, cells[0].unique()))
    return bool(tokens_column(table, marks)) or (has_tags and text is not None)


def gather_tokens(table: Table, listed: Collection[str], reading: Reading) -> Table:
    """The `listed` columns as a list per sentence. The others keep its first token's value."""
    named = (c for c in table.columns if c not in listed)
    keys = [c for c in named if fold(c) in SENTENCE | DOCUMENT_ID]
    opens = pl.int_range(len(table), eager=True) == 0
    is_conll = table.format.startswith("conll")
    if table.headed and not is_conll and (ids := id_column(table, reading)):
        numbers = as_keys(table[ids]).cast(pl.Int64, strict=False)
        if len(table) > 1 and not numbers.null_count() and not (numbers.diff() == 0).any():
            # These number the tokens, and may start again with each sentence.
            opens |= numbers.diff().fill_null(0) < 0
            table = replace(table, frame=table.frame.drop(ids))
        else:
            keys.append(ids)
    for key in keys:
        opens |= as_keys(table[key]).fill_null(strategy="forward").rle_id().diff().fill_null(0) != 0
    if table.lines is not None and all(fold(key) in DOCUMENT_ID for key in keys):
        opens |= table.lines.diff().fill_null(1) != 1
    starts = opens.arg_true()
    lengths = (starts.shift(-1, fill_value=len(table)) - starts).cast(pl.Int64).to_numpy()
    sentences = table.take(starts)
    frame = sentences.frame.with_columns(**{c: nest(as_text(table[c]), lengths) for c in listed})
    if is_conll:
        frame = frame.select(column for column in frame.columns if column in {*listed, DOCUMENT})
    return replace(sentences, frame=frame)


def has_entity_rows(table: Table) -> bool:
    keys = keys_among(tuple(table.columns))
    return bool(keys.start and keys.end) and not any(map(table.is_nested, table.columns))


def gather_entities(table: Table, reading: Reading) -> Table:
    """The rows of each id as its ``entities``. Rows with no id belong to one example."""
    keys = keys_among(tuple(table.columns))
    named = (
        table.find([DOCUMENT_ID, SENTENCE], option="--id-column")
        if reading.id_column is None
        else None
    )
    key = named or id_column(table, reading)
    if key is None and table.lines is not None:
        problem = "no column says which text each entity belongs to"
        raise table.error(problem, "Name it with --id-column.")
    ids = as_keys(table[key]).to_list() if key else [None] * len(table)
    first_rows: dict[str | None, int] = {}
    entities: dict[str | None, list[object]] = {}
    for row, (example, record) in enumerate(zip(ids, table.records(), strict=True)):
        first_rows.setdefault(example, row)
        found = entities.setdefault(example, [])
        if any(record.get(start) is not None for start in keys.start):
            # Here `text` may be either the mention or the whole text.
            found.append({name: cell for name, cell in record.items() if fold(name) != "text"})
    examples = table.take(list(first_rows.values()))
    frame = pl.DataFrame({"entities": column_of(list(entities.values()))})
    if key:
        frame = frame.with_columns(id=examples[key])
    return replace(examples, frame=frame, headed=True, encoded=frozenset())


def as_records(table: Table) -> Table:
    """spaCy's training pairs, ``(text, {"entities": ...})``, or one record that was read by key."""
    if VALUE not in table.columns or not table.is_irregular(VALUE):
        return table
    cells = table.values(VALUE)
    if "id" in table.columns and "text" in (keys := as_text(table["id"]).to_list()):
        records = [dict(zip(keys, cells, strict=True))]
    elif table.columns == [VALUE] and all(map(_is_training_pair, cells)):
        records = [{"text": text, **annotations} for text, annotations in cells]
    else:
        return table
    return replace(table, frame=frame_of(records, table.name), headed=True, encoded=frozenset())


def _is_training_pair(cell: object) -> bool:
    return isinstance(cell, list | tuple) and [type(part) for part in cell] == [str, dict]
