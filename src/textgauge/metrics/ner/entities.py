"""The entities of both sides, whether they came as tags or as spans."""

from dataclasses import replace
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from textgauge.core.arrays import offsets_of
from textgauge.core.examples import Examples
from textgauge.metrics.spans.table import Spans, share_labels
from textgauge.text.placement import Places, lay_out, tokens_of
from textgauge.text.tags import Chunks, Scheme, decode

Side = Literal["reference", "prediction"]

# Settling, counting and the confusion matrix each need the same tags decoded.
_decoded: WeakKeyDictionary[Examples, dict[Side, Chunks]] = WeakKeyDictionary()


def is_tagged(examples: Examples, side: Side) -> bool:
    return examples[side].dtype == pl.List(pl.String)


def chunks_of(examples: Examples, side: Side) -> Chunks | None:
    """A side's decoded tags, or None if it holds spans."""
    if not is_tagged(examples, side):
        return None
    sides = _decoded.setdefault(examples, {})
    if side not in sides:
        sides[side] = decode(examples[side])
    return sides[side]


def entities(examples: Examples, required: Scheme = "io") -> tuple[Spans, Spans]:
    """The reference's entities, and those predicted that are well formed under `required`.

    They share their labels. Positions count tokens if both sides are tags, else characters.
    """
    sides: dict[Side, Spans] = {
        "reference": _spans(examples, "reference"),
        "prediction": _spans(examples, "prediction", required),
    }
    tagged = [side for side in sides if is_tagged(examples, side)]
    if len(tagged) == 1:
        sides[tagged[0]] = in_characters(sides[tagged[0]], layouts(examples, tagged[0]))
    reference, prediction = share_labels(*sides.values())
    return reference, prediction


def character_spans(examples: Examples, side: Side) -> pl.DataFrame:
    """Each example's `text`, and that side's entities in it as `spans`, a column of `SPANS`.

    Tags that came with tokens and no text get a text made of the tokens. Mentions that are
    not in the text are left out.
    """
    spans = _spans(examples, side)
    if is_tagged(examples, side):
        laid_out = layouts(examples, side)
        texts, spans = [text for text, _ in laid_out], in_characters(spans, laid_out)
    else:
        texts = optional_column(examples, "text")
    if None in texts:
        problem = "the entities come with no text or tokens"
        raise examples.error_at(texts.index(None), problem, "Add a column named text.", role=side)
    column = spans.take(spans.start >= 0).to_column(len(examples))
    return pl.DataFrame({"text": pl.Series(texts, dtype=pl.String), "spans": column})


def layouts(examples: Examples, side: Side) -> list[tuple[str | None, Places]]:
    """For each example of a tagged side, a text and each token's place. With no words, no text."""
    lengths = examples[side].list.len().fill_null(0)
    columns = (optional_column(examples, name) for name in ("tokens", "text"))
    laid_out: list[tuple[str | None, Places]] = []
    for length, given, text in zip(lengths, *columns, strict=True):
        if tokens := given or tokens_of(text or "", length):
            laid_out.append(lay_out(tokens, text))
        else:
            numbered = [(position, position + 1) for position in range(length)]
            laid_out.append((None if length else text or "", numbered))
    return laid_out


def in_characters(spans: Spans, laid_out: list[tuple[str | None, Places]]) -> Spans:
    """Spans of tokens as spans of the characters under them."""
    first = offsets_of([len(places) for _, places in laid_out])[spans.row]
    edges = np.array([p for _, places in laid_out for p in places], np.int64).reshape(-1, 2)
    return replace(spans, start=edges[first + spans.start, 0], end=edges[first + spans.end - 1, 1])


def optional_column(examples: Examples, name: str) -> list[Any]:
    return examples[name].to_list() if name in examples else [None] * len(examples)


def _spans(examples: Examples, side: Side, required: Scheme = "io") -> Spans:
    chunks = chunks_of(examples, side)
    if chunks is None:
        return Spans.from_column(examples[side])
    spans = Spans(chunks.row, chunks.start, chunks.end, chunks.label, chunks.labels)
    return spans if required == "io" else spans.take(chunks.well_formed(required))
