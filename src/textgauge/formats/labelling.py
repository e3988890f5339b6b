"""Examples on their way to the people who label them, and back: xlsx, Doccano or Label Studio."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.tasks import ScoredTask
from textgauge.formats import names
from textgauge.formats.atomic import replacing
from textgauge.formats.cells import as_text, text_of
from textgauge.formats.layouts import flatten, label_studio
from textgauge.formats.request import Reading
from textgauge.formats.sheets import write_table
from textgauge.formats.table import Table

TOOLS = {".xlsx": "xlsx", ".csv": "csv", ".jsonl": "doccano", ".json": "label-studio"}

_OWN_COLUMNS = ("id", "text", "tokens", "suggestion", "confidence")
_RESERVED = names.names("data annotations predictions label labels tokens confidence").union(
    *names.ID[:2], names.TEXT[0], *names.REFERENCE, names.RATING[0]
)
_TYPED_IN = ("tagging", "ranking")
"""The tools have no control for these, so their answers are typed as in a spreadsheet."""
_GUIDES = {
    "classification": (
        'Choose the label. Write several as ["a", "b"].',
        '请选择标签。多个标签写作 ["a", "b"]。',
    ),
    "tagging": (
        "Write a tag for each token, with spaces between them.",
        "请为每个词写一个标签，用空格分隔。",
    ),
    "ner": (
        'List the entities as {"LABEL": ["mention", ...]} or [[start, end, "LABEL"], ...], '
        "and none as [].",
        '实体写作 {"类型": ["实体", ...]} 或 [[起点, 终点, "类型"], ...]；没有实体写作 []。',
    ),
    "qa": (
        'Write the answer; several as ["a", "b"], and none as [].',
        '请填写答案。多个答案写作 ["a", "b"]；无法回答写作 []。',
    ),
    "generation": ("Write the text that a good system would give.", "请填写理想的输出。"),
    "ranking": (
        'List the ids of the relevant documents with commas, or grade them as {"id": 2}.',
        '请列出相关文档的编号，用逗号分隔；带等级写作 {"编号": 2}。',
    ),
    "ratings": ("Write a number.", "请填写分数。"),
}


def write_for_labelling(
    task: ScoredTask, items: pl.DataFrame, path: str | PathLike[str], *, labels: Sequence[str] = ()
) -> list[Path]:
    """Write `items` for the tool that the suffix of `path` names, and return the files written.

    `items` has ``id`` and ``text``, and may have ``tokens``, a ``suggestion`` and its
    ``confidence``. A suggestion has the shape of the task's reference in `Examples` (spans, for
    ner), or is one text. Other columns are fields. Label Studio's layout goes beside its tasks.
    """
    path = Path(path)
    tool = tool_of(path)
    taken = [c for c in items.columns if c not in _OWN_COLUMNS and names.fold(c) in _RESERVED]
    items = items.rename({column: f"meta_{column}" for column in taken})
    if task == "tagging" and "tokens" in items:
        items = items.with_columns(pl.col("tokens").list.join(" "))
    data = items.drop("suggestion", strict=False)
    suggested = items["suggestion"].to_list() if "suggestion" in items else [None] * len(items)
    is_multiple = items.schema.get("suggestion") == pl.List
    if tool in {"xlsx", "csv"}:
        _write_sheet(task, data, suggested, path, labels, is_multiple)
        return [path]
    # Doccano refuses a file whose rows differ in their keys, and neither tool has dates.
    records = data.with_columns(pl.selectors.temporal().cast(pl.String)).fill_nan(None).to_dicts()
    pairs = list(zip(records, suggested, strict=True))
    if tool == "doccano":
        rows = ({**record, "label": _doccano_label(task, one)} for record, one in pairs)
        # In ASCII, since Doccano guesses a file's encoding, and can take UTF-8 for another.
        _write_text(path, "".join(f"{json.dumps(row, default=str)}\n" for row in rows))
        return [path]
    tasks = (_json(_label_studio_task(task, record, one)) for record, one in pairs)
    _write_text(path, "[\n{}\n]\n".format(",\n".join(tasks)))
    _write_text(layout := path.with_suffix(".xml"), _layout(task, labels, data, is_multiple))
    return [path, layout]


def tool_of(path: Path) -> str:
    if (tool := TOOLS.get(path.suffix.lower())) is None:
        remedy = "End it with .xlsx or .csv, with .jsonl for Doccano, or .json for Label Studio."
        raise InputError("the name does not say which format to write", remedy, file=path)
    return tool


def labelled_rows(task: ScoredTask, table: Table) -> Table:
    """The rows of a file that came back from labelling, less those that were left blank.

    Doccano exports a text without entities just as one that nobody opened, so there all count.
    """
    if task in (*_TYPED_IN, "ratings") and label_studio.claims(table):
        kind = "generation" if task in _TYPED_IN else task
        table, _ = flatten(table, kind, ["reference"], Reading())
        frame = table.frame.rename({"reference": _answer_column(task)})
        return replace(table, frame=frame, format="xlsx")
    column = table.named("reference") or table.named("rating") or table.named("label")
    if column is None or label_studio.claims(table):
        return table
    is_doccano = table.is_nested(column) and column == "label"
    cells = table.values(column)
    if is_doccano and task in (*_TYPED_IN, "ratings"):
        cells = [text_of(cell[0]) if cell else None for cell in cells]
        answers = {_answer_column(task): pl.Series(cells, dtype=pl.String)}
        frame = table.frame.drop(column).with_columns(**answers)
        table = replace(table, frame=frame, format="xlsx")
    blanks: list[Any] = [None, "", *([[]] if is_doccano and task != "ner" else [])]
    stripped = (cell.strip() if isinstance(cell, str) else cell for cell in cells)
    table = table.take([row for row, cell in enumerate(stripped) if cell not in blanks])
    return _with_even_lists(table, column) if task in {"classification", "qa"} else table


def _with_even_lists(table: Table, column: str) -> Table:
    """People write a list only where they have several answers, or none."""
    if table.is_nested(column):
        return table
    cells = as_text(table[column]).str.strip_chars()
    is_list = cells.str.contains(r"""^\[\s*(["'].*["']\s*)?\]$""")
    if not is_list.any():
        return table
    lists = cells.zip_with(is_list, pl.Series([_json([cell]) for cell in cells]))
    return replace(table, frame=table.frame.with_columns(lists))


def _answer_column(task: str) -> str:
    return "rating" if task == "ratings" else "reference"


def _write_sheet(
    task: str,
    data: pl.DataFrame,
    suggested: Sequence[Any],
    path: Path,
    labels: Sequence[str],
    is_multiple: bool,
) -> None:
    if task not in _GUIDES:
        write_table(data, path)
        return
    column = _answer_column(task)
    answers = pl.Series(column, [_typed(task, one) for one in suggested], pl.String)
    shown = data.select(pl.selectors.by_name("id", "text", "tokens", require_all=False))
    english, chinese = _GUIDES[task]
    guide = [
        f"Fill in the column {column}. {english} A row that is left blank is not used.",
        f"请填写 {column} 列。{chinese}留空的行不会被采用。",
        *labels,
    ]
    has_one_label = task == "classification" and not is_multiple
    write_table(
        pl.DataFrame([*shown, answers, *data.drop(shown.columns)]),
        path,
        choices={column: labels} if has_one_label else None,
        guide=guide,
    )


def _typed(task: str, suggestion: Any) -> str | None:
    """A suggestion as a person would type it into a cell."""
    if not isinstance(suggestion, list):
        return text_of(suggestion)
    if task == "tagging":
        return " ".join(suggestion)
    if task == "ner":
        return _json(_doccano_label(task, suggestion))
    if task == "ranking":
        return _json({one["document"]: one["grade"] for one in suggestion})
    return suggestion[0] if len(suggestion) == 1 else _json(suggestion)


def _doccano_label(task: str, suggestion: Any) -> list[Any]:
    if suggestion is None:
        return []
    if task == "ner":
        return [[span["start"], span["end"], span["label"]] for span in suggestion]
    is_list = isinstance(suggestion, list) and task not in _TYPED_IN
    return suggestion if is_list else [_typed(task, suggestion)]


def _label_studio_task(task: str, record: Mapping[str, Any], suggestion: Any) -> dict[str, Any]:
    if suggestion is None:
        return {"data": record}
    given = _doccano_label(task, suggestion)
    values: list[dict[str, Any]]
    if task == "ner":
        kind = "labels"
        values = [
            {"start": start, "end": end, "text": record["text"][start:end], "labels": [label]}
            for start, end, label in given
        ]
    elif task == "classification":
        kind, values = "choices", [{"choices": given}]
    elif task == "ratings":
        kind, values = "number", [{"number": suggestion}]
    else:
        kind, values = "textarea", [{"text": given}]
    result = [{"from_name": "label", "to_name": "text", "type": kind, "value": v} for v in values]
    score = {} if record.get("confidence") is None else {"score": record["confidence"]}
    prediction = {"model_version": "textgauge", "result": result, **score}
    return {"data": record, "predictions": [prediction]}


def _layout(task: str, labels: Sequence[str], data: pl.DataFrame, is_multiple: bool) -> str:
    """Label Studio's labeling configuration."""
    choice = "multiple" if is_multiple else "single"
    control, options, entry = {
        "classification": ("Choices", f' choice="{choice}"', "Choice"),
        "ner": ("Labels", "", "Label"),
        "ratings": ("Number", "", ""),
    }.get(task, ("TextArea", ' editable="true" rows="3"', ""))
    shown = "tokens" if task == "tagging" and "tokens" in data else "text"
    lines = [
        "<View>",
        f'  <Text name="text" value="${shown}"/>',
        f'  <{control} name="label" toName="text"{options}>',
        *(f"    <{entry} value={quoteattr(label)}/>" for label in labels if entry),
        f"  </{control}>",
        "</View>\n",
    ]
    return "\n".join(lines)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
