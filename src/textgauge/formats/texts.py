"""Generated texts, answers and their references."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.align import missing_note
from textgauge.formats.cells import as_text, holds, listed, lists_in, text_of
from textgauge.formats.layouts.calls import content_of
from textgauge.formats.reasoning import without_reasoning
from textgauge.formats.request import Reading
from textgauge.formats.side import Reader, Side, no_column, side_of, sole_column, value_column
from textgauge.formats.table import SHEETS, Table, first_true
from textgauge.text.normalize import nfc

_SAMPLE = 20
_BLANK = r"^\s*$"
_TEXTS = pl.List(pl.String)
# A data set's ``answers``, as pandas writes them to a cell.
_SQUAD_ANSWERS = r"""(?s)^\{.*?['"]text['"]: (?:array\()?(\[.*?['"\[]\]|\[\])[,)}].*$"""
_TEXT_KEYS = ("generated_text", "summary_text", "translation_text", "answer", "text", "content")


class TextReader(Reader):
    def read_side(self, table: Table, roles: Sequence[str], reading: Reading) -> Side:
        parts: dict[str, pl.Series] = {}
        origins: dict[str, str] = {}
        used: list[str] = []
        notes: list[Note] = []
        for role in roles:
            columns = _columns(table, role, reading, alone=len(roles) == 1, skip=used)
            used += columns
            origins[role] = ", ".join(columns)
            if role == "reference":
                parts[role] = _references(table, columns, reading, notes)
            else:
                parts[role] = _bare(_predictions(table, columns[0]), role, reading, notes)
        return side_of(table, roles[-1], reading, parts, origins, used=used, notes=notes)

    def finish(self, examples: Examples) -> Examples:
        """Refuses a blank reference for generation, and counts the predictions with no text."""
        if "reference" in examples and examples.task != "qa":
            _check_references(examples)
        if "prediction" not in examples:
            return examples
        prediction = examples.prediction
        notes = missing_note(examples, prediction.is_null()) if prediction.null_count() else ()
        return replace(examples, notes=(*examples.notes, *notes, *_empty_note(examples)))


def _check_references(examples: Examples) -> None:
    remedy = "Fill it in, or remove the example from the files."
    if (row := first_true(examples.reference.list.len() == 0)) is not None:
        raise examples.error_at(row, "the reference is blank", remedy)
    if "prediction" in examples and _are_tokens(examples):
        remedy = "Give each reference as one text. Several references are a list of texts."
        raise examples.error_at(0, "the reference is a list of tokens", remedy)


def _empty_note(examples: Examples) -> tuple[Note, ...]:
    if not holds(examples.prediction, _BLANK):
        return ()
    empty = examples.prediction.str.contains(_BLANK)
    if "reference" in examples:
        empty &= examples.reference.list.len() > 0
    if (row := first_true(empty)) is None:
        return ()
    note = Note(
        "{count:prediction is empty and counts|predictions are empty and count} as wrong "
        "(first: {first})",
        "{count:,} 条预测为空，按错误计（首条：{first}）",
        count=int(empty.sum()),
        first=examples.name_of(row),
    )
    return (note,)


def _columns(
    table: Table, role: str, reading: Reading, *, alone: bool, skip: Sequence[str]
) -> list[str]:
    if role == "reference" and reading.reference_column is None:
        numbered = [c for c in table.columns if names.NUMBERED_REFERENCE.fullmatch(names.fold(c))]
        if numbered:
            first = table.find(names.REFERENCE[:1], option="--reference-column", skip=numbered)
            return [first, *numbered] if first else numbered
    if role == "reference" and not alone and reading.prediction_column is not None:
        skip = [*skip, table.named(reading.prediction_column) or ""]
    if column := value_column(table, role, reading, names.EITHER_TEXT, alone=alone, skip=skip):
        return [column]
    if alone and (column := sole_column(table, reading)):
        return [column]
    raise no_column(table, role)


def _predictions(table: Table, column: str) -> pl.Series:
    if not table.is_nested(column):
        return nfc(as_text(table[column]))
    answers = []
    for row, cell in enumerate(table.values(column)):
        texts = _texts_in(cell, table, row)
        if len(texts) > 1 and not isinstance(cell[0] if isinstance(cell, list) else cell, dict):
            problem = f"the prediction is a list of {len(texts)} values"
            raise table.error(problem, "Give one text for each example, not its tokens.", row=row)
        answers.append(texts[0] if texts else None)
    return nfc(pl.Series(answers, dtype=pl.String))


def _bare(texts: pl.Series, role: str, reading: Reading, notes: list[Note]) -> pl.Series:
    if not reading.keep_reasoning:
        texts, removed = without_reasoning(texts, role)
        notes += removed
    return texts


def _references(
    table: Table, columns: Sequence[str], reading: Reading, notes: list[Note]
) -> pl.Series:
    lists = [_lists_of_texts(table, column, reading, notes) for column in columns]
    return lists[0] if len(lists) == 1 else pl.select(pl.concat_list(lists)).to_series()


def _lists_of_texts(table: Table, column: str, reading: Reading, notes: list[Note]) -> pl.Series:
    cells = table[column]
    if not table.is_nested(column):
        # LLaMA-Factory's label holds the empty block of a model's chat template.
        texts = _bare(as_text(cells), "reference", reading, notes)
        written = _written_lists(texts) if table.format in SHEETS else None
        if written is None:
            texts = nfc(texts)
            if not (texts.null_count() or holds(texts, _BLANK)):
                return listed(texts)
        cells = listed(texts) if written is None else written
    elif cells.dtype != pl.List(pl.String):
        values = enumerate(table.values(column))
        cells = pl.Series([_texts_in(cell, table, row) for row, cell in values], dtype=_TEXTS)
    cells = cells.fill_null([]) if cells.null_count() else cells
    flat = cells.explode(empty_as_null=False)
    if flat.null_count() or holds(flat, _BLANK) or not nfc(flat).equals(flat):
        text = pl.element()
        return cells.list.eval(text.filter(text.str.contains(r"\S")).str.normalize("NFC"))
    return cells


def _written_lists(texts: pl.Series) -> pl.Series | None:
    is_squad = "answer_start" in (texts[0] or "")
    return lists_in(texts.str.replace(_SQUAD_ANSWERS, "$1") if is_squad else texts)


def _texts_in(cell: Any, table: Table, row: int) -> list[str]:
    """The texts of a cell, which may be wrapped as Hugging Face's pipelines and data sets do."""
    if isinstance(cell, set | frozenset):
        return sorted(_texts_in(list(cell), table, row))
    if isinstance(cell, list | tuple):
        if cell and isinstance(cell[-1], dict) and "role" in cell[-1]:
            return _texts_in(content_of(cell[-1].get("content")), table, row)
        return [text for entry in cell for text in _texts_in(entry, table, row)]
    if not isinstance(cell, dict):
        return [] if (text := text_of(cell)) is None else [text]
    if (key := next((key for key in _TEXT_KEYS if key in cell), None)) is None:
        problem = "the cell is an object with no text in it"
        raise table.error(problem, f"Give a text, or one of: {', '.join(_TEXT_KEYS)}.", row=row)
    return _texts_in(cell[key], table, row)


def _are_tokens(examples: Examples) -> bool:
    """Whether single words stand as the references of predictions that have several."""
    lists = examples.reference[:_SAMPLE].to_list()
    if sum(map(len, lists)) <= 2 * len(lists) or any(" " in t for texts in lists for t in texts):
        return False
    words = sum(len((text or "").split()) for text in examples.prediction.head(_SAMPLE))
    return words > 2 * len(lists)
