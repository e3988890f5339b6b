"""Examples as people see them: a text, with entities placed by its characters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import SPANS, Examples
from textgauge.formats.align import meta_side
from textgauge.formats.cells import listed
from textgauge.formats.raters.spans import decoded
from textgauge.formats.request import Reading
from textgauge.formats.side import Side
from textgauge.formats.table import VALUE, Table
from textgauge.text.placement import Places, lay_out, tokens_of

Span = Mapping[str, Any]

_TAGS = pl.List(pl.String)


def labels_of(task: str, answers: pl.Series) -> pl.Series:
    """The list of labels in each answer. Only classes, tags and entities have any."""
    if task == "ner":
        spans = decoded(answers) if answers.dtype == _TAGS else answers
        return spans.list.eval(pl.element().struct.field("label")).fill_null([])
    if task not in {"classification", "tagging"}:
        return pl.Series(dtype=_TAGS).clear(len(answers)).fill_null([])
    return (
        (answers if answers.dtype == pl.List else listed(answers)).list.drop_nulls().fill_null([])
    )


def used(lists: pl.Series) -> dict[str, int]:
    """In how many of the lists each label stands, the commonest first."""
    labels = lists.list.unique().explode(empty_as_null=False, keep_nulls=False).alias("label")
    return dict(labels.value_counts().sort("count", "label", descending=[True, False]).rows())


def text_side(table: Table, reading: Reading) -> Side:
    """A table's ids, texts, tokens and fields. A bare list, or a file of lines, is texts."""
    side = meta_side(table, reading)
    parts = {"tokens": "tokens"} if side.fields.schema.get("tokens") == _TAGS else {}
    parts |= {"text": VALUE} if not table.headed and VALUE in side.fields else {}
    frame = side.frame.to_dict() | {part: side.fields[name] for part, name in parts.items()}
    return replace(side, frame=pl.DataFrame(frame), fields=side.fields.drop(parts.values()))


def legible(examples: Examples) -> Examples:
    """The examples with a ``text``, and with spans in place of entity tags."""
    schema = examples.frame.schema
    tagged = [role for role in ("reference", "prediction") if schema.get(role) == _TAGS]
    if examples.task == "ner" and tagged:
        return _with_spans(examples, tagged)
    if "text" in examples and (examples["text"].str.len_bytes().sum() or not len(examples)):
        return examples.with_columns(text=pl.col("text").fill_null(""))
    if "tokens" in examples and SPANS not in schema.values():
        texts = [lay_out(tokens or [])[0] for tokens in examples["tokens"].to_list()]
        return examples.with_columns(text=pl.Series(texts, dtype=pl.String))
    if examples.task == "ranking" and "id" in examples:
        return examples.with_columns(text=pl.col("id"))
    remedy = "Name its column with --text-column, or add a file of ids and texts with --meta."
    raise InputError("there is no text for people to read", remedy, file=examples.inputs[0].name)


def _with_spans(examples: Examples, roles: Sequence[str]) -> Examples:
    items = examples.frame.with_columns(tags=pl.col(roles[0]).list.len()).to_dicts()
    laid = [laid_out(examples, row, item) for row, item in enumerate(items)]
    columns = {"text": pl.Series([text for text, _ in laid], dtype=pl.String)}
    for role in roles:
        spans = map(by_character, decoded(examples[role]).to_list(), (at for _, at in laid))
        columns[role] = pl.Series(list(spans), dtype=SPANS)
    return examples.with_columns(**columns)


def laid_out(examples: Examples, row: int, item: Mapping[str, Any]) -> tuple[str, Places]:
    """The text of an `item` that has a count of ``tags``, and where the token of each stands."""
    text = item.get("text")
    tokens = item.get("tokens") or tokens_of(text or "", item["tags"] or 0)
    if tokens is None and item["tags"]:
        raise examples.error_at(row, "its tags have no tokens", "Add a column named tokens.")
    return lay_out(tokens, text) if tokens else (text or "", [])


def by_character(spans: Sequence[Span], places: Places) -> list[Span]:
    """Spans that count tokens, given where each token stands."""
    return [{**s, "start": places[s["start"]][0], "end": places[s["end"] - 1][1]} for s in spans]


def mentions(spans: Sequence[Span], text: str) -> str:
    shown = (
        f"{text[s['start'] : s['end']]} [{s['label']} {s['start']}-{s['end']}]"
        if s["start"] >= 0
        else f"(not in the text) [{s['label']}]"
        for s in spans
    )
    return "; ".join(shown) or "(none)"


def in_words(answer: Any, text: str, tokens: Sequence[str] | None = None) -> str:
    """Any task's answer, for a person to read."""
    match answer:
        case None:
            return "(no answer)"
        case [] | [{"start": _}, *_]:
            return mentions(answer, text)
        case [{"document": _}, *_]:
            return ", ".join(one["document"] for one in answer[:10])
        case [*tags] if tokens:
            return " ".join(map("/".join, zip(tokens, tags, strict=False)))
        case [*several]:
            return "; ".join(several)
    return str(answer)


def check_count(option: str, count: int | None) -> None:
    if count is not None and count < 1:
        raise InputError(f"the {option} cannot be {count}", "Give 1 or more.")
