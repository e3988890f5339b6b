"""Finding the column that the user named."""

import polars as pl

from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples

_OWN_COLUMNS = ("id", "text", "reference")


def find_field(examples: Examples, name: str) -> pl.Series | None:
    """A field, or one of the examples' own columns under its own or its file's name."""
    if name in examples.fields:
        return examples.fields[name]
    own = {role: role for role in _OWN_COLUMNS if role in examples}
    for source in examples.inputs:
        own |= {given: role for role, given in source.columns.items() if role in own.values()}
    wanted = name.strip().casefold()
    for column in examples.fields.columns:
        if column.strip().casefold() == wanted:
            return examples.fields[column]
    return next((examples[r] for given, r in own.items() if given.casefold() == wanted), None)


def require_field(examples: Examples, name: str, others: tuple[str, ...] = ()) -> pl.Series:
    column = find_field(examples, name)
    if column is None:
        known = [*examples.fields.columns, *others]
        hint = "--meta FILE adds fields."
        raise InputError(f"there is no field {name!r}", f"{suggest(name, known)} {hint}")
    return column


def as_text(column: pl.Series) -> pl.Series:
    """A field's values as trimmed text, with null for a blank."""
    if column.dtype == pl.List:
        column = column.list.eval(pl.element().cast(pl.String)).list.sort().list.join(", ")
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"the field {column.name!r} holds no plain values", "Name another.")
    elif column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    elif column.dtype == pl.Datetime:
        column = column.cast(pl.String).str.replace(r"( 00:00:00)?\.0+$", "")
    return column.cast(pl.String).str.strip_chars().replace("", None)
