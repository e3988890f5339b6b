"""Joins the inputs into examples: by id when both have one, otherwise by row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import Task
from textgauge.formats.mismatch import check_numbering, check_order, check_texts
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Side, side_of
from textgauge.formats.table import Table, first_true
from textgauge.formats.tables import read_table

SEVERAL_REFERENCES = ("generation", "qa")
EXTRA_PREDICTIONS = (
    "{count:prediction is not in the reference and is|predictions are not in the reference "
    "and are} ignored (first: id {first!r})"
)


def align(
    task: Task,
    prediction: Side,
    references: Sequence[Side] = (),
    meta: Side | None = None,
    *,
    is_part: bool = False,
) -> Examples:
    """One row per example of the first reference, or with none of the prediction.

    A column that several sides have comes from the first of: references, prediction, meta.
    The notes count the predictions that the reference lacks, but not the missing ones.
    When the sides are only a part of the inputs, ids that all go unmatched are no error.
    """
    if len(references) > 1 and task not in SEVERAL_REFERENCES:
        raise InputError(f"{task} takes one reference, not {len(references)}", "Give -r once.")
    base, *others = [side for side in (*references, prediction, meta) if side is not None]
    check_filled(base)
    check_ids(base)
    columns = base.frame.to_dict()
    fields = base.fields.to_dict()
    inputs, notes = [base.input], list(base.notes)
    for other in others:
        if "id" not in base and "id" in columns:
            base = replace(base, frame=base.frame.with_columns(columns["id"]))
        joined = join(base, other, is_part=is_part)
        inputs.append(joined.input)
        notes += joined.notes
        own = joined.frame.to_dict()
        own.pop("line", None)
        if other.input.role == "reference":
            columns["reference"] = _both(columns["reference"], own["reference"])
        columns = columns | own | columns
        fields = fields | joined.fields.to_dict() | fields
    inputs.sort(key=lambda source: source.role != "prediction")
    return Examples(task, pl.DataFrame(columns), pl.DataFrame(fields), tuple(inputs), tuple(notes))


def read_meta(request: Request) -> Side | None:
    if request.meta is None:
        return None
    table = read_table(request.meta, "meta", request.reading, fields=request.fields)
    return meta_side(table, request.reading)


def add_meta(examples: Examples, meta: object) -> Examples:
    """Examples that were read already, with more fields."""
    own = Side(examples.frame, examples.fields, examples.inputs[0])
    joined = join(own, meta_side(read_table(meta, "meta", Reading()), Reading()))
    return replace(
        examples,
        fields=pl.DataFrame(examples.fields.to_dict() | joined.fields.to_dict()),
        inputs=(*examples.inputs, joined.input),
        notes=(*examples.notes, *joined.notes),
    )


def meta_side(table: Table, reading: Reading) -> Side:
    """A file of fields need not have the id that the option names."""
    has_id = reading.id_column is not None and table.named(reading.id_column) is not None
    return side_of(table, "meta", reading if has_id else replace(reading, id_column=None), {}, {})


def join(base: Side, other: Side, *, is_part: bool = False) -> Side:
    """`other`, with a row for each row of `base`: nulls where it has none."""
    by_id = "id" in base and "id" in other
    if by_id:
        other = _join_by_id(base, other, is_part)
    elif len(base) != len(other):
        raise unequal_rows(base, other, len(base), len(other))
    else:
        check_ids(other)
        check_order(base, other)
    check_texts(base, other, by_id)
    return replace(other, input=replace(other.input, join="id" if by_id else "row"))


def unequal_rows(base: Side, other: Side, base_rows: int, other_rows: int) -> InputError:
    remedy = (
        "Without an id in both they are joined by row. Give both an id, or a row for each example."
    )
    is_listed = base.input.format == "list" and base.frame.schema.get("reference") == pl.List
    if is_listed and other_rows > 1 and (base["reference"].list.len() == other_rows).all():
        remedy += " Several references are one list per example, not one per reference."
    return InputError(
        f"{other.input.name} has {other_rows:,} row{'s' * (other_rows != 1)}, "
        f"but {base.input.name} has {base_rows:,}",
        remedy,
    )


def no_shared_id(base: Side, other: Side) -> InputError:
    ours, theirs = (listing(map(repr, side["id"][:4]), 3) for side in (base, other))
    return other.error(
        f"it has no id in common with {base.input.name}: its ids are {theirs}, against {ours}",
        "Ids are compared as text. Check the files, or choose the column with --id-column.",
    )


def check_filled(rows: Side | Table) -> None:
    if not len(rows):
        raise rows.error("it holds no examples", "Check that it was written in full.")


def check_ids(side: Side) -> None:
    if "id" not in side or not len(repeated(side["id"].hash().to_numpy(writable=True))):
        return
    ids = side["id"]
    if (row := first_true(~ids.is_first_distinct())) is None:
        return
    first = first_true(ids == ids[row]) or 0
    where = f"on line {side['line'][first]}" if "line" in side else f"at example {first + 1}"
    raise side.error(
        f"the id {ids[row]!r} already stands {where}",
        "Keep one of the rows, or name a column of unique ids with --id-column.",
        row=row,
    )


def repeated(hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Sorts the hashes in place, which is several times faster than a table of the ids."""
    hashes.sort()
    return np.compress(hashes[1:] == hashes[:-1], hashes[1:])


def missing_note(examples: Examples, missing: pl.Series) -> tuple[Note, ...]:
    """The note for the examples that have no prediction, if there are any."""
    if (row := first_true(missing)) is None:
        return ()
    note = Note(
        "{count:prediction is missing and counts|predictions are missing and count} as wrong "
        "(first: {first})",
        "{count:,} 条预测缺失，按错误计（首条：{first}）",
        count=int(missing.sum()),
        first=examples.name_of(row),
    )
    return (note,)


def _join_by_id(base: Side, other: Side, is_part: bool) -> Side:
    ids, others = base["id"], other["id"]
    if ids.equals(others):
        return other
    check_ids(other)
    rows = _rows_of(ids, others)
    shared = len(rows) - rows.null_count()
    if not shared and not is_part:
        raise no_shared_id(base, other)
    if shared == len(ids) - 1:
        check_numbering(base, other)
    notes = other.notes
    if shared < len(other) and other.input.role != "meta":
        extra = others.filter(~others.is_in(ids.implode()))
        notes += (extra_note(other, len(extra), extra[0]),)
    if shared < len(ids) and other.input.role == "meta":
        lacking = Note(
            "{count:example is|examples are} not in the file of fields (first: id {first!r})",
            "{count:,} 条样本不在字段文件中（首条：id {first!r}）",
            count=len(ids) - shared,
            first=ids.filter(rows.is_null())[0],
        )
        notes += (lacking,)
    return replace(other.take(rows), notes=notes)


def _rows_of(ids: pl.Series, others: pl.Series) -> pl.Series:
    """Where each id stands among the `others`, or null."""
    found = others.to_frame("id").with_row_index("row")
    return ids.to_frame("id").join(found, "id", "left", maintain_order="left")["row"]


def extra_note(side: Side, count: int, first: str) -> Note:
    if side.input.role == "reference":
        return Note(
            "{count:further reference has an id|further references have ids} that the first "
            "lacks, and went unused (first: id {first!r})",
            "{count:,} 条附加参考的 id 不在第一份参考中，未使用（首条：id {first!r}）",
            count=count,
            first=first,
        )
    return Note(
        EXTRA_PREDICTIONS,
        "{count:,} 条预测不在参考中，已忽略（首条：id {first!r}）",
        count=count,
        first=first,
    )


def _both(first: pl.Series, second: pl.Series) -> pl.Series:
    lists = (pl.lit(texts).fill_null([]) for texts in (first, second))
    return pl.select(pl.concat_list(lists)).to_series()
