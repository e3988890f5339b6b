"""The output of a Hugging Face pipeline for token classification."""

from collections.abc import Sequence
from typing import Any

from textgauge.formats.labels.spelling import numbered
from textgauge.formats.sequences.entities import Entity, LayoutError, entities_in
from textgauge.formats.sequences.mentions import INSIDE_WORD
from textgauge.text.tags import OUTSIDE, parse_tag

Token = dict[str, Any]


def claims(cell: Any) -> bool:
    return (
        isinstance(cell, list)
        and bool(cell)
        and all(isinstance(token, dict) and "word" in token and "start" in token for token in cell)
        and all(isinstance(_tag_of(token), str) for token in cell)
    )


def entities_of(tokens: Sequence[Token], labels: Sequence[str] | None) -> list[Entity]:
    """A model that does not know its tags' names cannot group them, even if it was asked to."""
    names = numbered(set(map(_tag_of, tokens)), labels or ())
    if not names and all(token.get("entity_group") for token in tokens):
        return [entity for entity in entities_in(tokens) if entity.label != OUTSIDE]
    return _grouped(
        [token | {"entity": names.get(_tag_of(token), _tag_of(token))} for token in tokens]
    )


def _tag_of(token: Token) -> Any:
    return token.get("entity_group") or token.get("entity")


def _grouped(tokens: Sequence[Token]) -> list[Entity]:
    """The pipeline leaves out tokens tagged O, so a gap in their `index` ends an entity."""
    if any(token["start"] is None for token in tokens):
        raise LayoutError(tokens[0], "has no offsets, which need a fast tokenizer")
    entities: list[Entity] = []
    is_open = False
    for before, token in zip([tokens[0], *tokens], tokens, strict=False):
        [piece] = entities_in([(token["start"], token.get("end"), token["entity"])])
        if piece.label == OUTSIDE:
            is_open = False
            continue
        tag = parse_tag(piece.label)
        goes_on = not (tag.opens or parse_tag(before["entity"]).closes)
        # The later pieces of a word take the type of its first.
        if (
            is_open
            and _follows(token, before)
            and (_continues_word(token, before) or (goes_on and tag.label == entities[-1].label))
        ):
            entities[-1] = entities[-1]._replace(end=piece.end)
        else:
            entities.append(piece._replace(label=tag.label))
        is_open = True
    return entities


def _continues_word(token: Token, before: Token) -> bool:
    """WordPiece marks a later piece. Other tokenizers mark the first, with Ġ or ▁."""
    word = str(token["word"])
    touches = token["start"] == before["end"] and not word.startswith("Ġ")
    return word.startswith("##") or (
        touches and bool(INSIDE_WORD.match(str(before["word"])[-1:] + word))
    )


def _follows(token: Token, before: Token) -> bool:
    if isinstance(token.get("index"), int) and isinstance(before.get("index"), int):
        return bool(token["index"] == before["index"] + 1)
    return float(token["start"]) - float(before["end"]) <= 1
