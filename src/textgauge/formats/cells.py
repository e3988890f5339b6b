"""Cells of any type as text, as labels and as numbers."""

import ast
import json
import math
import re
import unicodedata
from typing import Any

import numpy as np
import polars as pl

from textgauge.text.normalize import nfc

_EXACT_INTEGERS = 2**53
_NUMBER = r"^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(?:分|星|stars?|points?|pts?)?$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(,\d{3})+"
_ENTRY = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?[0-9][0-9.e+-]*"""
# NumPy writes an array's entries with no commas between them.
_WRITTEN_LIST = rf"^(?:[\[{{]\s*(?:(?:{_ENTRY})[,\s]*)*[\]}}]|set\(\))$"
_INVISIBLE = "\ufeff\u200b"
_SAMPLE = 100
_BLANK_TYPES = {"NoneType", "NAType", "NaTType"}


def text_of(value: Any) -> str | None:
    """One spelling for a typed value: 1 and 1.0 are ``1``, True is ``true``, NaN is missing."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if type(value).__name__ in _BLANK_TYPES or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        return str(int(value))
    if isinstance(value, bool | list | tuple | dict):
        return text_of(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
    return str(value)


def as_text(cells: pl.Series) -> pl.Series:
    """The cells as `text_of` spells them."""
    kind = cells.dtype
    if kind == pl.String:
        return cells
    if kind.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(cells.name, [text_of(cell) for cell in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def as_keys(cells: pl.Series) -> pl.Series:
    """Ids or labels: text, trimmed and in NFC. A blank is null."""
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    return nfc(as_text(cells).str.strip_chars()).replace("", None)


def key_of(text: str) -> str | None:
    """`as_keys`, for one text."""
    return unicodedata.normalize("NFC", text.strip().strip(_INVISIBLE).strip()) or None


def holds(texts: pl.Series, pattern: str) -> bool:
    """Whether some text matches. Starting a Polars query takes longer than searching a few."""
    if len(texts) > _SAMPLE:
        return texts.str.contains(pattern).any()
    return any(re.search(pattern, text) for text in texts.to_list() if text is not None)


def filled_length(cells: pl.Series) -> int:
    """How many cells there are, less the blank ones and empty lists at the end."""
    if cells.dtype == pl.List:
        filled = cells.list.len() > 0
    elif cells.dtype == pl.String:
        filled = cells.str.contains(r"\S")
    else:
        filled = cells.is_not_null()
    rows = filled.arg_true()
    return int(rows[-1]) + 1 if len(rows) else 0


def as_numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Numbers as people type them (``4分``, ``５``, ``4,5``, ``80%``), and which cells hold none.

    A blank is null and is not marked. ``1,234`` is marked, unless other cells show whether the
    comma is a decimal one.
    """
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        numbers = cells.cast(pl.Float64).fill_nan(None)
    else:
        cells = as_text(cells)
        numbers = cells.cast(pl.Float64, strict=False).fill_nan(None)
        if numbers.null_count() > cells.null_count():
            return _typed_numbers(cells)
    return numbers, numbers.is_infinite().fill_null(False)


def _typed_numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    texts = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    texts = texts.str.replace_many(["−", "。", "true", "false"], ["-", ".", "1", "0"])
    texts = texts.str.replace_all(r"(\d)[ '](\d{3})", "${1}${2}")
    grouped = texts.str.contains(_GROUPED + r"($|[^\d])")
    if (texts.str.contains(r"\d,\d") & ~grouped).any():
        texts = texts.str.replace_all(r"\.(\d{3}[.,])", "${1}").str.replace(",", ".", literal=True)
    elif texts.str.contains(r"\d\.\d|,\d{3},").any():
        texts = texts.str.replace_all(",", "", literal=True)
    numbers = texts.str.strip_suffix("%").str.extract(_NUMBER).cast(pl.Float64, strict=False)
    numbers = numbers.zip_with(~texts.str.ends_with("%").fill_null(False), numbers / 100)
    blank = texts.is_in(["", "nan", "na", "n/a", "#n/a", "null", "none", "-"]).fill_null(True)
    return numbers, ~blank & ~numbers.is_finite().fill_null(False)


def listed(cells: pl.Series) -> pl.Series:
    """Each cell as a list of one."""
    return cells.reshape((-1, 1)).arr.to_list() if len(cells) else cells.implode().clear()


def lists_in(texts: pl.Series) -> pl.Series | None:
    """The lists, if most texts spell one as JSON or pandas would: ``['a', 'b']``.

    Any other text is then a list of one.
    """
    filled = texts.drop_nulls() if texts.null_count() else texts
    sample = filled[:_SAMPLE].to_list()
    if 2 * sum(text.startswith(("[", "{", "set()")) for text in sample) <= len(sample):
        return None
    if 2 * texts.str.contains(_WRITTEN_LIST).sum() <= texts.count():
        return None
    distinct = filled.unique()
    lists = [
        list(map(_unquote, re.findall(_ENTRY, text))) if is_list else [text]
        for text, is_list in zip(distinct, distinct.str.contains(_WRITTEN_LIST), strict=True)
    ]
    position = texts.cast(pl.Enum(distinct)).to_physical()
    return pl.Series(texts.name, lists, pl.List(pl.String)).gather(position)


def _unquote(entry: str) -> str | None:
    if entry[0] not in "'\"":
        return entry
    try:
        return text_of(json.loads(entry) if entry[0] == '"' else ast.literal_eval(entry))
    except (ValueError, SyntaxError):
        return entry[1:-1]
