"""A system's answers as suggestions for people to correct, the least confident first."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from textgauge.annotation.items import check_count, labels_of, legible, used
from textgauge.annotation.sheets import Written, counted
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats.labelling import tool_of, write_for_labelling

TOP_DOCUMENTS = 10


def preannotate(
    task: ScoredTask, examples: Examples, path: Path, labels: Sequence[str], limit: int | None
) -> Written:
    """`labels` are offered in the tool, beside those that were predicted."""
    check_count("limit", limit)
    # An item with no answer at all needs a person most.
    doubt = examples.frame.select("confidence", pl.col("prediction").is_not_null()).with_row_index()
    order = doubt.sort("prediction", "confidence", nulls_last=True, maintain_order=True)["index"]
    chosen = legible(examples.take(order[:limit].to_numpy()))
    own = chosen.frame.select(
        pl.selectors.by_name("id", "text", require_all=False),
        *["tokens"] * (task == "tagging" and "tokens" in chosen),
        suggestion=_suggestion(task, chosen.prediction),
        confidence=pl.col("confidence").round(6),
    )
    if "id" not in own:
        own.insert_column(0, (order[:limit] + 1).alias("row"))
    columns = [*own, *chosen.fields.drop(own.columns, strict=False)]
    items = pl.DataFrame([c for c in columns if c.count() or c.name == "suggestion"])
    offered = list(dict.fromkeys([*labels, *used(labels_of(task, examples.prediction))]))
    files = write_for_labelling(task, items, path, labels=offered)
    return Written(
        f"Wrote {len(items):,} of {counted(len(examples), 'item')}, the least confident first",
        files,
        len(items),
        len(examples),
        {x: {"items": n} for x, n in used(labels_of(task, chosen.prediction)).items()},
        [*examples.notes, *_notes(chosen, path)],
    )


def _suggestion(task: str, predictions: pl.Series) -> pl.Series:
    if task == "ner":
        # An entity that a model made up has no place in the text to be shown at.
        return predictions.list.filter(pl.element().struct.field("start") >= 0)
    if task == "ranking":
        found = pl.struct(pl.element().struct.field("document"), grade=pl.lit(1))
        return predictions.list.head(TOP_DOCUMENTS).list.eval(found)
    return predictions


def _notes(chosen: Examples, path: Path) -> Iterator[Note]:
    if unanswered := chosen.prediction.null_count():
        yield Note(
            "{count:item has no suggestion, and comes|items have no suggestion, and come} first",
            "{count:,} 条没有预标注，排在最前",
            count=unanswered,
        )
    if not chosen["confidence"].count():
        yield Note(
            "no confidence was found, so the file's order stands; add a column named confidence",
            "未找到置信度，保持文件原有顺序；可添加名为 confidence 的列",
        )
    elif unsure := int((chosen["confidence"].is_null() & chosen.prediction.is_not_null()).sum()):
        yield Note(
            "{count:answer has no confidence, and comes|answers have no confidence, and come} last",
            "{count:,} 条预测没有置信度，排在最后",
            count=unsure,
        )
    if chosen.task == "ner" and tool_of(path) == "doccano" and _overlap(chosen.prediction):
        yield Note(
            "some entities overlap, and Doccano drops those unless the project allows overlapping",
            "部分实体相互重叠；若项目未允许重叠，Doccano 会将其丢弃",
        )


def _overlap(spans: pl.Series) -> bool:
    start, end = (pl.element().struct.field(part) for part in ("start", "end"))
    return spans.list.sort().list.eval(start < end.shift()).explode(empty_as_null=False).any()
