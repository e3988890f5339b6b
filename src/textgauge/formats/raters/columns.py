"""Which column of a table holds the item, the rater and the label."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.core.errors import MOST_CHOICES_SHOWN, listing
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.cells import as_keys, lists_in
from textgauge.formats.raters.labels import as_set, distinct_cells, spelled_alike, unspelled
from textgauge.formats.raters.marks import RaterReading
from textgauge.formats.raters.spans import holds_spans, spans_in, tag_counts
from textgauge.formats.request import Reading
from textgauge.formats.side import Side, side_of, text_column
from textgauge.formats.table import Table, first_true

ITEM = (
    names.names("item item_id 条目 条目编号 题目 题号 盲码"),
    *names.ID,
    names.names("task task_id unit unit_id case case_id example sample 样本 任务"),
    names.names("doc_id document_id text_id sentence_id subject subject_id index idx no 序号"),
)
RATER = (
    names.names(
        "rater rater_id annotator annotator_id coder coder_id worker worker_id labeler labeller "
        "completed_by 标注员 标注者 标注人 标注人员 评分员 评分者 评分人 评审员 打分人"
    ),
    names.names("user user_id username judge reviewer evaluator 评审 评委 用户"),
)
LABEL = (
    names.EITHER_LABEL[0],
    names.RATING[0],
    names.names("entities ents spans ner_tags tags 实体"),
    names.names("annotation answer choice judgement judgment vote code 标注结果 结果"),
    names.EITHER_LABEL[1] | names.RATING[1] | names.names("sentiment tag"),
)
HEADER_NAMES = frozenset().union(*ITEM, *RATER, *LABEL)

_BOOKKEEPING = names.names(
    "annotation_id created_at updated_at lead_time annotation_approver meta comment comments note "
    "notes relations time date timestamp 备注 时间 日期"
)
_DERIVED = re.compile(
    r"(?<![a-z])(final|gold|truth|consensus|majority|adjudicat[a-z]+|agree[a-z]*|mean|average|avg"
    r"|median|total|sum|std|batch|split|pred|predict[a-z]+|suggestion|confidence)(?![a-z])"
    r"|最终|仲裁|裁定|多数|金标|标准|一致|平均|均值|总分|合计|方差|批次|预测|预标|置信度"
)

SAMPLE_ROWS = 5000


def are_columns(mapping: Mapping[Any, Any]) -> bool:
    """Whether a mapping is a table by columns, rather than each rater's labels by name."""
    return any(names.fold(str(key)) in group for key in mapping for group in (*ITEM, RATER[0]))


def item_columns(table: Table, reading: RaterReading) -> list[str]:
    if reading.item_column:
        return [table.find((), name, option="") or "" for name in reading.item_column]
    found = table.find(ITEM, option="--item-column") if len(table.columns) > 1 else None
    # An id that is left blank throughout names nothing.
    return [found] if found and table[found].null_count() < len(table) else []


def label_column(table: Table, reading: RaterReading, skip: Collection[str | None]) -> str | None:
    return table.find(LABEL, reading.label_column, option="--label-column", skip=skip)


def answer_column(table: Table) -> str | None:
    """That of a sheet sent for labelling. Beside a system's output, a reference is no rating."""
    has_output = any(names.fold(c) in group for c in table.columns for group in names.PREDICTION)
    return None if has_output else table.named("reference")


def free_columns(table: Table, reading: RaterReading, skip: Collection[str | None]) -> list[str]:
    """The columns that could hold ratings: no id, text, field or tool's record, and not empty."""
    taken = {*skip, *map(table.named, reading.fields), text_column(table, Reading(), skip)}
    if table.headed and len(table.columns) > 2 and table.columns[0] in {"1", "Unnamed: 0"}:
        taken.add(table.columns[0] if table[table.columns[0]].is_unique().all() else None)
    known = _BOOKKEEPING.union(*ITEM)
    return [
        column
        for column in table.columns
        if column not in taken
        and names.fold(column) not in known
        and table[column].null_count() < len(table)
    ]


def is_derived(column: str) -> bool:
    """Whether it is named for what a team adds to people's ratings: a ruling, a mean, a model's."""
    return not names.fold(column).startswith("lf") and bool(_DERIVED.search(column.lower()))


def labels_used(table: Table, column: str) -> pl.Series:
    texts, _ = distinct_cells(cells_of(table.take(slice(SAMPLE_ROWS)), column))
    return spelled_alike(texts.drop_nulls().str.to_lowercase()).unique()


def check_unrivalled(table: Table, label: str, free: list[str]) -> None:
    """The usual name may hold what every rater was sent, and another column their own work."""
    others = [c for c in free if c != label and not is_derived(c) and not table.is_nested(c)]
    if not others or table.is_nested(label):
        return
    own = set(labels_used(table, label))
    for other in others:
        theirs = set(labels_used(table, other))
        if 2 * len(own & theirs) > len(own | theirs):
            problem = f"more than one column could hold the labels: {listing([label, other])}"
            raise table.error(problem, "Choose one with --label-column.")


def only_column(table: Table, candidates: list[str]) -> str:
    if len(candidates) != 1:
        found = listing(table.columns, MOST_CHOICES_SHOWN)
        problem = f"no column is known to hold the labels: its columns are {found}"
        raise table.error(problem, "Name one with --label-column.")
    return candidates[0]


def cells_of(table: Table, column: str) -> pl.Series:
    """A column's labels or spans. Several labels in one cell are one answer."""
    if holds_spans(table, column):
        return spans_in(table, column)
    if not table.is_nested(column):
        return _with_written_sets(table[column])
    answers = [cell if isinstance(cell, list | tuple) else [cell] for cell in table.values(column)]
    for row, answer in enumerate(answers):
        if len(set(map(str, answer))) < len(answer):
            problem = f"{column} repeats a label, so it holds a tag for each token and no set"
            raise table.error(problem, "Give a row for each token.", row=row)
    return pl.Series(list(map(as_set, answers)), dtype=pl.String)


def _with_written_sets(cells: pl.Series) -> pl.Series:
    """In a sheet, people write a list only where they choose several labels."""
    if cells.dtype != pl.String:
        return cells
    written = cells.filter(cells.str.starts_with("[")).unique()
    lists = lists_in(written)
    return cells if lists is None else cells.replace(written, list(map(as_set, lists.to_list())))


def rows_of(
    table: Table,
    items: list[str],
    origins: Mapping[str, str],
    used: Collection[str] = (),
    notes: Collection[Note] = (),
) -> Side:
    """Each row's item, text and fields. The columns in `origins` and `used` hold ratings."""
    parts = {"row": pl.int_range(len(table), dtype=pl.UInt32, eager=True)}
    # Whole numbers become text once the rows are gathered into items, which are fewer.
    cells = map(unspelled, table.frame.select(items))
    keys = pl.DataFrame([c if c.dtype.is_integer() else as_keys(c) for c in cells])
    if items:
        joined = pl.concat_str(pl.all(), separator=" / ") if len(items) > 1 else pl.first()
        parts["id"] = keys.select(joined).to_series()
        if (row := first_true(parts["id"].is_null())) is not None:
            remedy = "Name the item on every row. A merged cell fills only its first."
            raise table.error("the item is blank", remedy, row=row)
    label = origins.get("label")
    if label in table.columns and (counts := tag_counts(table, label)) is not None:
        parts["tags"] = counts
    named = {"id": " / ".join(items), **origins}
    rows = side_of(table, "ratings", Reading(), parts, named, used=used, notes=notes)
    # The parts of a composite item stay fields, to slice and to cluster by.
    return (
        replace(rows, fields=pl.DataFrame([*rows.fields.drop(items, strict=False), *keys]))
        if len(items) > 1
        else rows
    )
