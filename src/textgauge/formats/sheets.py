"""Writing a table for people. Their text stays text: no cell ever becomes a formula."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.formats.atomic import replacing

SUFFIXES = (".xlsx", ".csv", ".tsv", ".jsonl")
MOST_SHEET_ROWS = 1_048_575
MOST_CELL_CHARACTERS = 32_767
WIDEST_COLUMN = 60

_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_NUMBER = r"^[+-]?\d+(\.\d+)?([eE][+-]?\d+)?$"
_LONGEST_INLINE_LIST = 255

Choices = Mapping[str, Sequence[str] | Sequence[int]]


def write_table(
    frame: pl.DataFrame,
    path: str | PathLike[str],
    *,
    choices: Choices | None = None,
    guide: Sequence[str] = (),
    sheet: str = "data",
    guide_sheet: str = "guide",
) -> None:
    """Write `frame` in the format that the suffix of `path` names.

    In a workbook, each column in `choices` gets a drop-down, and the lines of `guide` stand on a
    second sheet. In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            "the name does not say which format to write",
            f"End it with one of {', '.join(SUFFIXES)}.",
            file=path,
        )
    with replacing(path) as stream:
        if suffix == ".jsonl":
            frame.write_ndjson(stream)
        elif suffix == ".xlsx":
            frame = _flatten(frame)
            _check_fits(frame, path)
            stream.write(_workbook(frame, choices or {}, guide, sheet, guide_sheet))
        else:
            # Without the byte-order mark, Excel garbles Chinese.
            separator = "," if suffix == ".csv" else "\t"
            _disarm(_flatten(frame)).write_csv(stream, separator=separator, include_bom=True)


def _flatten(frame: pl.DataFrame) -> pl.DataFrame:
    """Only numbers, booleans and text. A list or a record becomes its JSON."""

    def flat(column: pl.Series) -> pl.Series:
        if column.dtype.is_nested():
            cells = [
                cell if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
                for cell in column.to_list()
            ]
            return pl.Series(column.name, cells, pl.String)
        plain = column.dtype.is_numeric() or column.dtype == pl.Boolean
        return column if plain else column.cast(pl.String)

    return pl.DataFrame([flat(column) for column in frame])


def _disarm(frame: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    disarmed = pl.when(runs).then("'" + text).otherwise(text).name.keep()
    names = pl.DataFrame({"name": frame.columns}, {"name": pl.String}).select(disarmed)["name"]
    return frame.with_columns(disarmed).rename(dict(zip(frame.columns, names, strict=True)))


def _check_fits(frame: pl.DataFrame, path: Path) -> None:
    remedy = "Write a .csv or .jsonl file instead."
    if frame.height > MOST_SHEET_ROWS:
        problem = f"{frame.height:,} rows are more than the {MOST_SHEET_ROWS:,} of a sheet"
        raise InputError(problem, remedy, file=path)
    for column in frame.select(pl.col(pl.String)):
        if len(too_long := (column.str.len_chars() > MOST_CELL_CHARACTERS).arg_true()):
            raise InputError(
                f"{column.name} of row {too_long[0] + 1} is longer than "
                f"the {MOST_CELL_CHARACTERS:,} characters of a cell",
                remedy,
                file=path,
            )


def _workbook(
    frame: pl.DataFrame, choices: Choices, guide: Sequence[str], name: str, guide_name: str
) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        # With a fixed date, the same table gives the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        heading = book.add_format({"bold": True, "bg_color": "#E8EDF3", "bottom": 1})
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        to_fill = book.add_format({"valign": "top", "bg_color": "#FFFBE6", "border": 7})
        sheet = book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, max(frame.width - 1, 0))
        if guide:
            page = book.add_worksheet(guide_name)
            page.set_column(0, 0, 2 * WIDEST_COLUMN)
            _write_column(page, 0, 0, guide, wrapped)
        for position, column in enumerate(frame):
            allowed = list(choices.get(column.name, ()))
            sheet.set_column(position, position, _width(column, allowed))
            _write_column(sheet, 0, position, [column.name], heading)
            _write_column(sheet, 1, position, column.to_list(), to_fill if allowed else wrapped)
            if allowed:
                rule = {"validate": "list", "source": _list_source(book, allowed)}
                sheet.data_validation(1, position, max(frame.height, 1), position, rule)
    return content.getvalue()


def _write_column(sheet: Any, top: int, column: int, cells: Sequence[Any], style: Any) -> None:
    for row, cell in enumerate(cells, top):
        if cell is None or (not isinstance(cell, str) and math.isfinite(cell)):
            sheet.write(row, column, cell, style)
        elif (text := str(cell)).startswith("<r>"):
            # XlsxWriter would take it for markup of its own.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
        else:
            sheet.write_string(row, column, text, style)


def _list_source(book: Any, allowed: Sequence[object]) -> list[str] | str:
    """A drop-down's entries: inline where Excel's syntax allows, else on a hidden sheet."""
    texts = list(map(str, allowed))
    plain = all(text.replace("_", "").replace(" ", "").isalnum() for text in texts)
    if plain and len(",".join(texts)) <= _LONGEST_INLINE_LIST:
        return texts
    hidden = book.add_worksheet(f"choices{len(book.worksheets())}")
    hidden.hide()
    _write_column(hidden, 0, 0, allowed, None)
    return f"={hidden.name}!$A$1:$A${len(allowed)}"


def _width(column: pl.Series, allowed: Sequence[object]) -> int:
    """In Latin letters. A Chinese character takes two of them, and three bytes."""
    texts = [column.name, *allowed, *column.head(200).drop_nulls()]
    widest = max((len(text) + len(text.encode())) // 2 for text in map(str, texts))
    return min(widest + 4, WIDEST_COLUMN)
