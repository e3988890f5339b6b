"""Entities as spans over one text, whatever each side came with."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from textgauge.core.notes import Note
from textgauge.formats.sequences.entities import Entity
from textgauge.formats.sequences.marks import Marks
from textgauge.formats.sequences.mentions import place, place_like
from textgauge.formats.sequences.offsets import carry_over, check_offsets, is_respelling
from textgauge.text.lists import nest, with_nulls
from textgauge.text.placement import lay_out, locate_tokens, tokens_of

Rows = list[list[Entity] | None]
Texts = list[str | None]

MOST_MENTIONS = 10_000
"""In one text, which is searched once for each."""

_GIVE_TEXT = "Add a column named text to one of the files."


def as_spans(sides: dict[str, Marks], texts: Texts) -> tuple[dict[str, pl.Series], list[Note]]:
    """A column of `SPANS` for each side with entities, and the ``text`` that they point into.

    If some predicted mentions are not in their text, ``unfound`` lists them in their spans' order.
    """
    texts, notes = list(texts), []
    spanned = {role: marks for role, marks in sides.items() if marks.entities is not None}
    for marks in sides.values():
        if marks.entities is None:
            _fit_tokens(marks, next(iter(spanned.values())), texts)
    rows = {}
    for role, marks in spanned.items():
        rows[role], found = _checked(marks, texts)
        notes += found
    if "prediction" in rows:
        _place_all(rows.get("reference"), rows["prediction"], texts, spanned["prediction"])
    else:
        _place_all(rows["reference"], [None] * len(texts), texts, spanned["reference"])
    columns = {role: _column(entities) for role, entities in rows.items()}
    predicted = rows.get("prediction", [])
    if unfound := [entity for row in predicted for entity in row or () if entity.end == 0]:
        lists = [[one.mention or "" for one in row or () if one.end == 0] for row in predicted]
        columns["unfound"] = pl.Series(lists, dtype=pl.List(pl.String))
        notes.append(_unfound_note(unfound))
    if any(texts):
        columns["text"] = pl.Series(texts, dtype=pl.String)
    return columns, notes


def _checked(marks: Marks, texts: Texts) -> tuple[Rows, list[Note]]:
    """A side's offsets point into its own copy of the text, if it has one."""
    own = [
        mine if mine and text and mine != text and is_respelling(mine, text) else text
        for mine, text in zip(marks.values("text"), texts, strict=True)
    ]
    rows, notes = check_offsets(marks, own)
    for row, (mine, text) in enumerate(zip(own, texts, strict=True)):
        if not (entities := rows[row]) or not mine or not text:
            continue
        # Carried over, an entity also loses the spaces at its ends.
        is_padded = marks.by_pipeline and any(mine[one.start or 0].isspace() for one in entities)
        if mine is not text or is_padded:
            rows[row] = carry_over(entities, mine, text)
    return rows, notes


def _fit_tokens(tagged: Marks, spanned: Marks, texts: Texts) -> None:
    """Tags meet character spans only where each token's place in the text is known."""
    lengths = tagged.tags.list.len().fill_null(0)
    given = zip(lengths, tagged.values("tokens"), spanned.entities or (), strict=True)
    for row, (length, tokens, entities) in enumerate(given):
        if not length:
            continue
        if (text := texts[row]) is not None:
            if not locate_tokens(tokens or tokens_of(text, length) or [], text):
                what = "tokens do not spell" if tokens else f"{length} tags do not fit the words of"
                problem = f"the {what} the text {text[:60]!r}, so they cannot be matched with spans"
                raise tagged.error(problem, "Give the tokens as they stand in the text.", row)
            continue
        # Offsets cannot be trusted in a text whose spaces are our guess.
        has_offsets = any(entity.start is not None for entity in entities or ())
        texts[row] = lay_out(tokens)[0] if tokens else None
        if not tokens or (has_offsets and texts[row] != "".join(tokens)):
            problem = f"the {tagged.role} is tags and the {spanned.role} is spans, with no text"
            raise tagged.error(problem, f"{_GIVE_TEXT} Or give both sides alike.", row)


def _place_all(reference: Rows | None, prediction: Rows, texts: Texts, marks: Marks) -> None:
    for row, predicted in enumerate(prediction):
        wanted = (reference[row] if reference else None) or []
        if not (unplaced := _mentions([*wanted, *(predicted or ())])):
            continue
        if len(set(unplaced)) > MOST_MENTIONS:
            problem = f"one text has more than {MOST_MENTIONS:,} different mentions without offsets"
            raise marks.error(problem, "Split the text, or give offsets.", row)
        if reference and (mentions := _mentions(wanted)):
            # A reference is never dropped: what the text lacks is written after it.
            known = texts[row] or ""
            lacking = (mention for mention in mentions if mention not in known)
            texts[row] = text = "\n".join(filter(None, [known, *lacking]))
            reference[row] = wanted = place(wanted, text)
            predicted = predicted and place_like(predicted, wanted)
        if predicted and _mentions(predicted):
            if texts[row] is None and (wanted or reference is None):
                problem = "the entities have no offsets, and there is no text to find them in"
                raise marks.error(problem, _GIVE_TEXT, row)
            predicted = place(predicted, texts[row] or "")
        prediction[row] = predicted


def _mentions(entities: Sequence[Entity]) -> list[str]:
    return [entity.mention or "" for entity in entities if entity.start is None]


def _unfound_note(unfound: Sequence[Entity]) -> Note:
    return Note(
        "{count:predicted entity is not in the text, and is a false positive|predicted entities "
        "are not in the text, and are false positives} (first: {first!r})",
        "{count:,} 个预测实体不在原文中，按误识别计（首个：{first!r}）",
        count=len(unfound),
        first=(unfound[0].mention or unfound[0].label)[:60],
    )


def _column(rows: Rows) -> pl.Series:
    flat = [entity for row in rows for entity in row or ()]
    fields = {
        "start": pl.Series([entity.start for entity in flat], dtype=pl.Int64),
        "end": pl.Series([entity.end for entity in flat], dtype=pl.Int64),
        "label": pl.Series([entity.label for entity in flat], dtype=pl.String),
    }
    lists = nest(pl.DataFrame(fields).to_struct(), np.array([len(row or ()) for row in rows]))
    return with_nulls(lists, pl.Series([row is None for row in rows]))
