"""Examples as people see them: a text, with entities placed by its characters."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import SPANS, Examples
from textgauge.formats.cells import listed
from textgauge.formats.raters.spans import decoded
from textgauge.text.placement import lay_out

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


def legible(examples: Examples) -> Examples:
    """The examples with a ``text``, and with spans in place of entity tags."""
    texts = examples["text"].to_list() if "text" in examples else [None] * len(examples)
    if "tokens" in examples:
        laid = [
            lay_out(t or [], text)
            for t, text in zip(examples["tokens"].to_list(), texts, strict=True)
        ]
        examples = examples.with_columns(
            text=pl.Series([text for text, _ in laid], dtype=pl.String)
        )
        for role in ("reference", "prediction"):
            if examples.task == "ner" and examples.frame.schema.get(role) == _TAGS:
                rows = zip(decoded(examples[role]).to_list(), laid, strict=True)
                spans = [by_character(own, places) for own, (_, places) in rows]
                examples = examples.with_columns(**{role: pl.Series(spans, dtype=SPANS)})
    elif "text" not in examples and examples.task == "ranking":
        examples = examples.with_columns(text=pl.col("id"))
    if "text" not in examples:
        raise InputError(
            "there is no text for people to read",
            "Name its column with --text-column, or add a file of ids and texts with --meta.",
            file=examples.inputs[0].name,
        )
    return examples.with_columns(text=pl.col("text").fill_null(""))


def by_character(spans: Sequence[Span], places: Sequence[tuple[int, int]]) -> list[Span]:
    """Spans that count tokens, given where each token stands."""
    return [{**s, "start": places[s["start"]][0], "end": places[s["end"] - 1][1]} for s in spans]


def mentions(spans: Sequence[Span], text: str) -> str:
    shown = (f"{text[s['start'] : s['end']]} [{s['label']} {s['start']}-{s['end']}]" for s in spans)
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
