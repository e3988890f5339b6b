"""Inputs that can be read and joined, but would then give a plausible wrong number."""

import polars as pl

from textgauge.core.errors import listing
from textgauge.core.examples import Examples
from textgauge.formats.cells import as_numbers, as_text
from textgauge.formats.names import SUMMARY, USUAL, fold
from textgauge.formats.side import Side
from textgauge.formats.table import SHEETS, Table, first_true

_SAMPLE = 1000


def check_totals(table: Table) -> None:
    """A sheet's last row may sum up the others."""
    if table.format not in SHEETS or len(table.columns) < 2:
        return
    cells = table.frame.row(-1, named=True)
    column, *numbers = [name for name, cell in cells.items() if cell is not None] or [""]
    if not numbers or fold(str(cells[column]).rstrip(":：")) not in SUMMARY:
        return
    # As a label or a criterion, "average" would stand in other rows too.
    is_alone = (table[column] == cells[column]).sum() == 1
    if is_alone and not as_numbers(pl.Series([cells[name] for name in numbers]))[1].any():
        problem = f"the row {cells[column]!r} sums up the others, and is no example"
        raise table.error(problem, "Remove it.", row=len(table) - 1)


def check_texts(base: Side, other: Side, by_id: bool) -> None:
    """Columns of different names, say a text and its prompt, may differ, but not be shuffled."""
    if "text" not in base or "text" not in other or not (base["text"] != other["text"]).any():
        return
    ours, theirs = (
        side["text"].str.normalize("NFKC").str.replace_all(r"\s+", "").replace("", None)
        for side in (base, other)
    )
    differs = ours != theirs
    if len({fold(side.input.columns.get("text", "text")) for side in (base, other)}) > 1:
        differs &= theirs.is_in(ours.implode())
    if (row := first_true(differs)) is None:
        return
    which = f"id {base['id'][row]!r}" if by_id else "this row"
    raise other.error(
        f"the text of {which} is {_excerpt(other['text'][row])}, but in {base.input.name} it is "
        f"{_excerpt(base['text'][row])}",
        "The files are numbered or ordered differently. To join on the text, name it with "
        "--id-column.",
        row=row,
    )


def check_order(base: Side, other: Side) -> None:
    """Before a join by row: a key under an unusual name may show that the orders differ."""
    for name, ours, theirs in _possible_keys(base, other):
        row = first_true(ours != theirs)
        if row is not None and _are_the_same_keys(ours, theirs):
            raise other.error(
                f"{name} is {theirs[row]!r}, but in that row of {base.input.name} it is "
                f"{ours[row]!r}: the files hold the same examples in different orders",
                f"Join them with --id-column {name}. If the rows do match, remove that column.",
                row=row,
            )


def check_numbering(base: Side, other: Side) -> None:
    """Ids from 0 against ids from 1 match all but once, and pair every example wrongly."""
    ours, theirs = (side["id"].cast(pl.Int64, strict=False) for side in (base, other))
    ends = {(ids.min(), ids.max()) for ids in (ours, theirs) if not ids.null_count()}
    if len(ours) == len(theirs) > 1 and ends == {(0, len(ours) - 1), (1, len(ours))}:
        raise other.error(
            f"its ids count from {theirs.min()!r}, and those of {base.input.name} "
            f"from {ours.min()!r}",
            "Number both alike, or remove the ids to join by row.",
        )


def check_lines(prediction: Side, reference: Side) -> None:
    """Ids in front of each line would be scored as text that the system got right."""
    if {prediction.input.format, reference.input.format} != {"lines"}:
        return
    if "prediction" not in prediction or "\t" not in str(prediction["prediction"][0]):
        return
    ours, theirs = (
        (lines.list.first() if lines.dtype == pl.List else lines).str.extract(r"^([^\t]+)\t")
        for lines in (prediction["prediction"], reference["reference"])
    )
    if _are_the_same_keys(ours, theirs):
        raise prediction.error(
            "every line starts with an id and a tab",
            "Give --id-column 1 --prediction-column 2 --reference-column 2, or --format lines "
            "if it is part of the text.",
        )


def check_copy(examples: Examples, prediction: Side, reference: Side) -> None:
    """A script that adds its answers to the test set leaves the reference's column there."""
    column = prediction.input.columns.get("prediction")
    if column is None or column != reference.input.columns.get("reference"):
        return
    answers, truth = examples.prediction, examples.reference
    rivals = [
        field.name
        for field in prediction.fields
        if field.name not in reference.fields and fold(field.name) not in USUAL
        if _could_answer(field.head(_SAMPLE), examples)
    ]
    if rivals and answers.equals(truth if truth.dtype == answers.dtype else truth.list.first()):
        raise prediction.error(
            f"{column} only repeats the reference, so more than one column could be meant: "
            f"{listing([column, *rivals])}",
            "Choose one with --prediction-column.",
        )


def _possible_keys(base: Side, other: Side) -> list[tuple[str, pl.Series, pl.Series]]:
    """The fields that both have, and one side's id beside each field of the other."""
    found = [(c.name, c, other.fields[c.name]) for c in base.fields if c.name in other.fields]
    if "id" in base:
        found += [(field.name, base["id"], field) for field in other.fields]
    if "id" in other:
        found += [(field.name, field, other["id"]) for field in base.fields]
    return [
        (name, as_text(ours), as_text(theirs))
        for name, ours, theirs in found
        if all(_may_be_a_key(column) for column in (ours, theirs))
    ]


def _may_be_a_key(column: pl.Series) -> bool:
    is_plain = column.dtype == pl.String or column.dtype.is_integer()
    return is_plain and column.head(_SAMPLE).is_unique().all()


def _are_the_same_keys(ours: pl.Series, theirs: pl.Series) -> bool:
    is_key = not ours.null_count() and 1 < len(ours) == ours.n_unique()
    return is_key and ours.hash().sort().equals(theirs.hash().sort())


def _could_answer(cells: pl.Series, examples: Examples) -> bool:
    if examples.task != "classification":
        return as_numbers(cells)[1].any()
    return as_text(cells).is_in(as_text(examples.reference.head(_SAMPLE)).implode()).any()


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
