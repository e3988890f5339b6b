"""Whole JSON documents."""

from dataclasses import replace
from typing import Any

from textgauge.formats.json_text import parse_json
from textgauge.formats.names import USUAL, fold
from textgauge.formats.source import Source
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import table_of

_WRAPPERS = ("data", "examples", "predictions", "results", "items", "records", "rows")


def read_document(source: Source) -> Any:
    return parse_json(source.read().decode() or "[]", source.name)


def document_table(document: Any, source: Source) -> Table:
    """A list of examples, bare or under a key such as ``data``; columns; or a mapping by id."""
    if isinstance(document, dict):
        document = _unwrapped(document)
    if not isinstance(document, list | dict):
        document = [document]
    return replace(table_of(document, source.name), format="json", notes=source.notes)


def _unwrapped(document: dict[str, Any]) -> Any:
    nested = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    if len(nested) == 1 and (key := next(iter(nested))) in _WRAPPERS:
        return nested[key]
    usual = [key for key in document if fold(key) in USUAL] if len(document) < 100 else []
    if not usual:
        return document
    if not nested.keys() >= set(usual):
        return [document] if len(usual) > 1 else document
    # Columns. pandas writes each as a mapping from the row's number.
    model = nested[usual[0]]
    return {
        key: list(cells.values() if isinstance(cells, dict) else cells)
        for key, cells in nested.items()
        if key in usual or (type(cells) is type(model) and len(cells) == len(model))
    }
