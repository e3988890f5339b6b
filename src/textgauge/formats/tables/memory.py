"""Python values as a table: lists, arrays, mappings by id, and data frames."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.errors import InputError
from textgauge.formats.cells import text_of
from textgauge.formats.names import USUAL, fold
from textgauge.formats.table import VALUE, Table

MOST_KEYS = 10_000
_TYPES = {
    frozenset(): pl.String(),
    frozenset({str}): pl.String(),
    frozenset({bool}): pl.Boolean(),
    frozenset({int}): pl.Int64(),
    frozenset({float}): pl.Float64(),
    frozenset({int, float}): pl.Float64(),
}
_CONTAINERS = (list, tuple, set, frozenset, dict)
_LAZY = (Iterator, KeysView, ValuesView, deque, range)


def table_of(value: Any, name: str, *, by_column: bool = False) -> Table:
    """With `by_column`, a mapping of lists is a frame even if its keys are no usual names."""
    if isinstance(value, pl.LazyFrame):
        value = value.collect()
    if isinstance(value, pl.DataFrame):
        return Table(name, "frame", value)
    if _is_pandas(value, "DataFrame"):
        return Table(name, "frame", _from_pandas(value))
    if hasattr(value, "column_names") and hasattr(value, "to_polars"):
        return Table(name, "frame", value.to_polars())
    if hasattr(value, "column_names"):
        return Table(name, "frame", pl.DataFrame(value))
    if isinstance(value, Mapping):
        return _from_mapping(value, name, by_column)
    if isinstance(value, Set | bytes) or not isinstance(value, Iterable):
        problem = f"a value of type {type(value).__name__} holds no examples in order"
        raise InputError(problem, "Give a path, or a list with one item an example.", file=name)
    column = column_of(value)
    if column.dtype == pl.Object and _are_records(records := column.to_list()):
        return Table(name, "list", frame_of(records, name))
    return Table(name, "list", column.to_frame(VALUE), headed=False)


def frame_of(records: Sequence[Mapping[Any, Any] | None], name: str) -> pl.DataFrame:
    """A column for each key of any record."""
    filled = [record or {} for record in records]
    keys = dict.fromkeys(chain.from_iterable(filled))
    if len(keys) > MOST_KEYS:
        problem = f"the records have {len(keys):,} different keys, over the limit of {MOST_KEYS:,}"
        raise InputError(
            problem, "Give each record the same keys, and its id as a value.", file=name
        )
    columns = {str(text_of(key)): column_of([row.get(key) for row in filled]) for key in keys}
    return pl.DataFrame(columns or {VALUE: column_of([None] * len(filled))})


def column_of(values: Any) -> pl.Series:
    """Scalars and flat lists get their type, mixed scalars become text, the rest is `pl.Object`."""
    if isinstance(values, pl.Series):
        return values
    if _is_pandas(values, "Series") or _is_pandas(values, "Index"):
        return _pandas_column(values)
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        values = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    if hasattr(values, "toarray"):
        values = values.toarray()
    if isinstance(values, np.ndarray):
        values = np.atleast_1d(np.asarray(values))
        if values.dtype.kind in "biuf" and values.ndim <= 2 and values.size:
            wide = values.dtype.kind == "f" and values.dtype != np.float32
            native = np.float64 if wide else values.dtype.newbyteorder("=")
            column = pl.Series(values.astype(native, copy=False))
            return column if values.ndim == 1 else column.arr.to_list()
        values = values.tolist()
    return _list_column(values if isinstance(values, list) else list(values))


def _list_column(values: list[Any]) -> pl.Series:
    try:
        # Polars checks texts as it copies them, which spares a pass over the types.
        kind = pl.String() if values and type(values[0]) is str else _type_of(values)
        if kind is not None:
            return pl.Series(values, dtype=kind)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    if any(hasattr(value, "tolist") for value in values):
        return _list_column([v.tolist() if hasattr(v, "tolist") else v for v in values])
    if any(isinstance(value, _LAZY) for value in values):
        return _list_column([list(v) if isinstance(v, _LAZY) else v for v in values])
    if any(isinstance(value, _CONTAINERS) for value in values):
        return pl.Series(values, dtype=pl.Object)
    return pl.Series([text_of(value) for value in values], dtype=pl.String)


def _type_of(values: Sequence[Any]) -> pl.DataType | None:
    types = frozenset(map(type, values)) - {NoneType}
    if types and types <= {list, tuple}:
        inner = frozenset(map(type, chain.from_iterable(filter(None, values)))) - {NoneType}
        return pl.List(_TYPES[inner]) if inner in _TYPES else None
    return _TYPES.get(types)


def _are_records(values: Sequence[Any]) -> bool:
    return all(value is None or isinstance(value, Mapping) for value in values)


def _from_mapping(mapping: Mapping[Any, Any], name: str, by_column: bool) -> Table:
    values = list(mapping.values())
    if (by_column or any(fold(str(key)) in USUAL for key in mapping if len(mapping) < 100)) and all(
        hasattr(value, "__len__") and not isinstance(value, str | Mapping) for value in values
    ):
        columns = {str(key): column_of(value) for key, value in mapping.items()}
        if len({len(column) for column in columns.values()}) > 1:
            sizes = ", ".join(f"{key} has {len(column):,}" for key, column in columns.items())
            raise InputError(f"the columns differ in length: {sizes}", "Even them.", file=name)
        return Table(name, "frame", pl.DataFrame(columns))
    ids = column_of(list(mapping))
    if values and _are_records(values):
        return Table(name, "mapping", frame_of(values, name).with_columns(id=ids))
    frame = pl.DataFrame({"id": ids, VALUE: column_of(values)})
    return Table(name, "mapping", frame, headed=False)


def _is_pandas(value: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind, ()))


def _from_pandas(frame: Any) -> pl.DataFrame:
    columns = {str(name): _pandas_column(column) for name, column in frame.items()}
    if len(columns) < frame.shape[1]:
        raise InputError("two columns of the frame have the same name", "Rename one.")
    for level, name in enumerate(frame.index.names):
        if name is not None:
            columns.setdefault(str(name), _pandas_column(frame.index.get_level_values(level)))
    return pl.DataFrame(columns)


def _pandas_column(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        return pl.Series(column.to_numpy())
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(column)
    return _list_column(column.astype(object).to_numpy(na_value=None, copy=True).tolist())
