"""Checks that two sides' tags stand on the same tokens."""

from dataclasses import replace

import numpy as np
import polars as pl

from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats.sequences.marks import Marks
from textgauge.formats.sequences.tags import IGNORED
from textgauge.formats.table import first_true
from textgauge.text.lists import flatten, lengths_of, nest, place_of, with_nulls


def check_lengths(reference: Marks, prediction: Marks) -> None:
    """Over the sentences that both have. An empty prediction is a wrong one, and no mismatch."""
    size = min(len(reference.tags), len(prediction.tags))
    wanted, given = (lengths_of(side.tags)[:size] for side in (reference, prediction))
    if not (unequal := (wanted != given) & (given > 0)).any():
        return
    row = int(unequal.argmax())
    where = f" (line {reference.frame['line'][row]})" if "line" in reference.frame else ""
    problem = f"the sentence has {given[row]} tokens, but {wanted[row]} in {reference.file}{where}"
    token = 0
    if "tokens" in reference.frame and "tokens" in prediction.frame:
        ours, theirs = (
            side.frame["tokens"][row : row + 1].to_list()[0] or []
            for side in (reference, prediction)
        )
        pairs = enumerate(zip(ours, theirs, strict=False))
        if differing := next(((at, a, b) for at, (a, b) in pairs if a != b), None):
            token = differing[0]
            problem += f"; {differing[2]!r} stands here for {differing[1]!r}"
    remedy = "Tag the reference's tokens, without cutting long sentences, or score character spans."
    raise prediction.error(problem, remedy, row, token)


def check_tokens(marks: Marks) -> None:
    if "tokens" not in marks.frame:
        return
    tokens, tags = marks.frame["tokens"].list.len(), marks.tags.list.len()
    if (row := first_true((tokens != tags) & (tags > 0))) is not None:
        problem = f"there are {tokens[row]} tokens, but the {marks.role} has {tags[row]} tags"
        raise marks.error(problem, "Give each token one tag.", row)


def spelling_note(examples: Examples, reference: Marks, prediction: Marks) -> list[Note]:
    """Tokens may be spelled otherwise, but not be those of another sentence."""
    if "tokens" not in reference.frame or "tokens" not in prediction.frame:
        return []
    wanted, given = reference.frame["tokens"], prediction.frame["tokens"]
    rows = ((wanted != given) & (wanted.list.len() == given.list.len())).arg_true()
    if rows.is_empty():
        return []
    (ours, lengths), (theirs, _) = flatten(wanted[rows]), flatten(given[rows])
    differs = ours.str.normalize("NFC").ne_missing(theirs.str.normalize("NFC"))
    if (first := first_true(differs)) is None:
        return []
    mostly = nest(differs, lengths).list.mean() > 0.5
    elsewhere = given[rows].list.join(" ").is_in(wanted.list.join(" ").implode())
    if (moved := first_true(mostly & elsewhere & pl.Series(lengths > 1))) is not None:
        problem = f"this sentence stands at another place in {reference.file}"
        raise prediction.error(problem, "Put the sentences in the same order.", rows[moved])
    _check_same_words(reference, prediction, rows, ours, theirs)
    note = Note(
        "{count:token is|tokens are} spelled otherwise in the prediction "
        "(first: {theirs!r} for {ours!r}, {first})",
        "{count:,} 个词元在预测中的写法不同（首个：{ours!r} 写作 {theirs!r}，{first}）",
        count=int(differs.sum()),
        ours=ours[first],
        theirs=theirs[first],
        first=examples.name_of(rows[place_of(first, lengths)[0]]),
    )
    return [note]


def _check_same_words(
    reference: Marks, prediction: Marks, rows: pl.Series, ours: pl.Series, theirs: pl.Series
) -> None:
    """`ours` and `theirs` are the tokens of the `rows` in which some differ."""
    wanted, given = (side.frame["tokens"][rows] for side in (reference, prediction))
    if (row := first_true(wanted.list.join("") == given.list.join(""))) is not None:
        problem = f"the sentence is cut into other tokens than in {reference.file}"
        raise prediction.error(problem, "Tag the reference's tokens, or score spans.", rows[row])
    differs = ours.str.to_lowercase() != theirs.str.to_lowercase()
    if differs.sum() > max(reference.frame["tokens"].list.len().sum() / 2, 2):
        problem = f"most tokens differ from those of {reference.file}"
        raise prediction.error(problem, "Check that both hold the same sentences.", rows[0])


def scored_tokens(reference: Marks, prediction: Marks) -> dict[str, Marks]:
    """Both sides less the tokens that the reference ignores. An empty prediction is missing."""
    tags, lengths = flatten(reference.tags)
    if (is_empty := (lengths_of(prediction.tags) == 0) & (lengths > 0)).any():
        given = with_nulls(prediction.tags, pl.Series(is_empty))
        prediction = replace(prediction, frame=prediction.frame.with_columns(tags=given))
    sides = {"reference": reference, "prediction": prediction}
    if (scored := tags != IGNORED).all():
        return sides
    row = np.repeat(np.arange(len(lengths)), lengths)
    left = np.bincount(row[scored.to_numpy()], minlength=len(lengths))

    def shortened(lists: pl.Series) -> pl.Series:
        items, own = flatten(lists)
        kept = items.filter(scored.filter((own > 0)[row]))
        return with_nulls(nest(kept, left * (own > 0)), lists.is_null())

    def side(marks: Marks) -> Marks:
        lists = {n: shortened(marks.frame[n]) for n in ("tags", "tokens") if n in marks.frame}
        return replace(marks, frame=marks.frame.with_columns(**lists))

    return {role: side(marks) for role, marks in sides.items()}
