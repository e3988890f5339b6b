"""The results of calls to a language model: OpenAI-style batches and bare completions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.notes import Note
from textgauge.formats.layouts.annotations import objects_in
from textgauge.formats.request import Reading
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import column_of

_ENVELOPE = ("id", "response", "result", "error", "choices", "object", "created", "usage")
_CUT_OFF = ("length", "max_tokens", "max_output_tokens")


def claims(table: Table) -> bool:
    columns = table.columns
    if "custom_id" in columns:
        bodies = [column for column in ("response", "result") if column in columns]
        return any(table.is_nested(body) or table[body].is_null().all() for body in bodies)
    if "choices" not in columns:
        return False
    choices = objects_in(next(filter(None, table.take(slice(100)).values("choices")), None))
    return any("message" in choice or "finish_reason" in choice for choice in choices)


def answers_table(table: Table) -> Table:
    """The table with each answer's text as ``prediction``; a failed call's is null."""
    bodies = list(map(_body, table.records()))
    answers = list(map(_answer, bodies))
    notes = list(table.notes)
    if failed := answers.count(None):
        notes.append(
            Note(
                "{count:call to the model|calls to the model} failed, and gave no prediction",
                "{count:,} 次模型调用失败，没有给出预测",
                count=failed,
            )
        )
    if cut := sum(map(_is_cut_off, bodies)):
        notes.append(
            Note(
                "{count:answer was|answers were} cut off at the limit of tokens",
                "{count:,} 条回答因达到词元上限而被截断",
                count=cut,
            )
        )
    frame = table.frame.drop(_ENVELOPE, strict=False).to_dict()
    return replace(
        table,
        format="openai-batch",
        frame=pl.DataFrame({**frame, "prediction": column_of(answers)}),
        notes=tuple(notes),
    )


def flatten(table: Table, task: str, roles: Sequence[str], reading: Reading) -> Table:
    return answers_table(table)


def content_of(content: Any) -> str | None:
    """A message's text, which may come in parts."""
    if isinstance(content, list):
        parts = [part.get("text") for part in objects_in(content)]
        texts = [part for part in parts if isinstance(part, str)]
        return "".join(texts) if texts else None
    return content if isinstance(content, str) else None


def _at(value: Any, *path: str) -> Any:
    """What lies under the keys, taking the first entry of any list on the way."""
    for key in path:
        value = value[0] if isinstance(value, list) and value else value
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _body(record: dict[str, Any]) -> Any:
    if record.get("error") or _at(record, "response", "status_code") not in (None, 200):
        return None
    response = record.get("response")
    return _at(response, "body") or _at(record, "result", "message") or response or record


def _answer(body: Any) -> str | None:
    messages = [one for one in objects_in(_at(body, "output")) if one.get("type") == "message"]
    places = (
        _at(body, "choices", "message", "content"),
        _at(body, "choices", "text"),
        _at(messages, "content"),
        _at(body, "content"),
    )
    return next((text for text in map(content_of, places) if text is not None), None)


def _is_cut_off(body: Any) -> bool:
    reason = _at(body, "choices", "finish_reason") or _at(body, "incomplete_details", "reason")
    return (reason or _at(body, "stop_reason")) in _CUT_OFF
