"""The output of a Hugging Face pipeline that was not asked to group its tokens."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from textgauge.formats.sequences.entities import Entity, entities_in
from textgauge.text.tags import OUTSIDE, decode, parse_tag


def is_per_token(cell: Any) -> bool:
    return (
        isinstance(cell, list)
        and bool(cell)
        and all(isinstance(token, dict) and isinstance(token.get("entity"), str) for token in cell)
        and all("word" in token and "start" in token for token in cell)
    )


def grouped(tokens: Sequence[dict[str, Any]]) -> list[Entity]:
    """The pipeline leaves out tokens tagged O, so a gap in their `index` ends an entity."""
    tags: list[str] = []
    pieces: list[Entity] = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        [piece] = entities_in([{key: token.get(key) for key in ("start", "end", "entity")}])
        tag = piece.label
        if before and not _follows(token, before):
            tags.append(OUTSIDE)
            pieces.append(piece)
        elif before and str(token["word"]).startswith("##") and OUTSIDE not in (tag, tags[-1]):
            # The later pieces of a word take the type of its first.
            tag = f"I-{parse_tag(tags[-1]).label}"
        tags.append(tag)
        pieces.append(piece)
    chunks = decode(pl.Series(tags).implode())
    return [
        Entity(pieces[first].start, pieces[end - 1].end, chunks.labels[int(label)])
        for first, end, label in zip(chunks.start, chunks.end, chunks.label, strict=True)
    ]


def _follows(token: dict[str, Any], before: dict[str, Any]) -> bool:
    if isinstance(token.get("index"), int) and isinstance(before.get("index"), int):
        return bool(token["index"] == before["index"] + 1)
    return int(token["start"]) - int(before["end"]) <= 1
