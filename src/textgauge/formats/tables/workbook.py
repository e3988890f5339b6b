"""A sheet of an Excel or WPS workbook."""

import io
import zipfile

import polars as pl

from textgauge.core.errors import listing, suggest
from textgauge.formats.source import Source
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.tables.header import Expected, Header, data_rows, find_header

_SAMPLE_ROWS = 100


def read_workbook(source: Source, expected: Expected, sheet: str | None) -> Table:
    """The named sheet, or else the only one that holds a table with the usual columns."""
    sheets = _read_sheets(source, sheet)
    headers = {name: _header_of(cells, expected) for name, cells in sheets.items()}
    names = [name for name in sheets if headers[name].known] or list(sheets)
    if not names:
        raise source.error("the workbook is empty", "Check that it was saved.")
    if len(names) > 1:
        problem = f"more than one sheet could be meant: {listing(names)}"
        raise source.error(problem, "Choose one with --sheet.")
    header = headers[names[0]]
    start = header.end
    frame = sheets[names[0]][start:]
    frame.columns = header.columns
    frame, lines = data_rows(frame, line_numbers(start + 1, frame.height), header)
    return Table(source.name, "xlsx", frame, lines, header.present)


def _read_sheets(source: Source, sheet: str | None) -> dict[str, pl.DataFrame]:
    import fastexcel

    data = source.binary()
    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            source.check_expansion(sum(member.file_size for member in members))
        book = fastexcel.read_excel(data)
        if sheet is not None and sheet not in book.sheet_names:
            raise source.error(f"there is no sheet {sheet!r}", suggest(sheet, book.sheet_names))
        loaded = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in ([sheet] if sheet else book.sheet_names)
        ]
        return {
            one.name: one.to_polars()
            for one in loaded
            if one.height and (sheet or one.visible == "visible")
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, NotImplementedError, UnicodeError):
        remedy = "Save it again as .xlsx, with no password."
        raise source.error("this is not a workbook that can be opened", remedy) from None


def _header_of(cells: pl.DataFrame, expected: Expected) -> Header:
    rows = [list(row) for row in cells.head(_SAMPLE_ROWS).fill_null("").iter_rows()]
    header = find_header(rows, expected)
    return header if len(header.cells) == cells.width else Header(0, rows[0], present=False)
