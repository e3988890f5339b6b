"""Why a query scored badly: the retriever, the order, or gaps in the judgments."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.diagnosis import Diagnosis, Kind, Mark, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.metrics.ranking.hits import Matching
from textgauge.metrics.ranking.measure import CutMeasure, RelevanceMeasure
from textgauge.metrics.ranking.ndcg import Ndcg

TOP = 10
"""The most results that count as the top of a ranking, and that a person is shown."""

KINDS = {
    "nothing_retrieved": Kind(
        Note("nothing relevant retrieved", "未召回相关文档"),
        Note(
            "Improve the retriever or its index; no reranker can help these queries.",
            "改进召回或索引；重排序对这些查询无济于事。",
        ),
    ),
    "ranked_low": Kind(
        Note("relevant but ranked low", "相关文档排名靠后"),
        Note(
            "Add or improve a reranker; the documents are already retrieved.",
            "增加或改进重排序；相关文档已被召回。",
        ),
    ),
    "unjudged": Kind(
        Note("top results unjudged", "靠前的结果未标注"),
        Note(
            "Judge these results; until then they count as irrelevant.",
            "补充标注这些结果；标注之前它们按不相关计。",
        ),
    ),
}


def diagnose(examples: Examples, metric: Metric) -> Diagnosis:
    measure, hits = _measure_for(metric), Matching(examples).hits
    found, relevant = measure.relevant(hits.found), measure.relevant_count(hits)
    values, top = measure.values(hits), _top_of(measure)
    reranked = measure.values(replace(hits, found=found.best_first()))
    perfect = measure.values(replace(hits, found=hits.ideal))
    # Judgments that list only relevant documents mean that the others are irrelevant.
    pooled = hits.ideal.total(hits.ideal.grade <= 0) > 0
    has_gap = hits.found.top(top).total() < np.minimum(hits.depth, top)
    at_fault = {
        "nothing_retrieved": (relevant > 0) & (found.total() == 0),
        "ranked_low": reranked > values,
        "unjudged": pooled & has_gap & (perfect > values),
    }
    row, kind = np.nonzero(np.column_stack([at_fault[name] for name in KINDS]))
    no_label = pl.lit(None, pl.String)
    faults = pl.DataFrame({"row": row, "kind": pl.Series(list(KINDS)).gather(kind)})
    faults = faults.with_columns(label=no_label, predicted=no_label)
    return Diagnosis(KINDS, faults, partial(_repair, examples, measure))


def _repair(examples: Examples, measure: RelevanceMeasure, faults: pl.DataFrame) -> Examples:
    """Relevant documents go to the top: those retrieved, or all where none was.

    Nobody knows the grades of unjudged results, so they are taken out rather than made relevant.
    """
    rows = np.unique(faults["row"].to_numpy())
    examples = examples.take(rows)
    matching = Matching(examples)

    def has(*kinds: str) -> pl.Expr:
        chosen = faults.filter(pl.col("kind").is_in(kinds))["row"].to_numpy()
        return pl.col("row").is_in(pl.Series(np.searchsorted(rows, chosen)).implode())

    rank, grade, relevant = pl.col("rank"), pl.col("grade"), _is_relevant(measure)
    dropped = has("unjudged") & grade.is_null() & (rank <= _top_of(measure))
    lifted = has("ranked_low", "nothing_retrieved") & relevant
    added = matching.judged.filter(has("nothing_retrieved") & relevant)
    place_at_top = pl.when(lifted).then(grade).rank("ordinal", descending=True)
    shift = lifted.cum_sum(reverse=True).cast(pl.Int64) - dropped.cum_sum()
    mended = (
        pl.concat([matching.ranked, added], how="diagonal")
        .with_columns(rank=pl.coalesce(place_at_top, rank + shift).over("row"), dropped=dropped)
        .filter(dropped=False)
        .sort("row", "rank")
        .group_by("row")
        .agg(prediction=pl.struct("document", "rank", score=pl.lit(None, pl.Float64)))
    )
    every_row = pl.DataFrame({"row": np.arange(len(rows))})
    rankings = every_row.join(mended, on="row", how="left", maintain_order="left")["prediction"]
    return examples.with_columns(prediction=rankings.cast(examples.prediction.dtype))


def evidence(examples: Examples, metric: Metric) -> Sequence[Sequence[Passage]]:
    """Each query, its relevant documents, and its top results with the relevant ones below."""
    measure, matching = _measure_for(metric), Matching(examples)
    relevant, top = _is_relevant(measure), _top_of(measure)
    wanted = matching.judged.filter(relevant).sort("grade", descending=True, maintain_order=True)
    shown = matching.ranked.with_columns(relevant=relevant).filter(
        relevant | (pl.col("rank") <= top)
    )
    wanted_by_row, shown_by_row = (side.rows_by_key("row", named=True) for side in (wanted, shown))

    def passages(row: int) -> Iterable[Passage]:
        if "text" in examples and (query := examples["text"][row]):
            yield Passage("input", query)
        results = shown_by_row[row]
        retrieved = {result["document"] for result in results}
        judgments = [
            (_with_grade(judged), "correct" if judged["document"] in retrieved else "differs")
            for judged in wanted_by_row[row]
        ]
        yield Passage("reference", *_marked_list(judgments, TOP))
        ranking = [
            (f"{result['rank']}. {_with_grade(result)}", _kind_of(result, top))
            for result in results
        ]
        yield Passage("prediction", *_marked_list(ranking, top + TOP // 2))

    return [list(passages(row)) for row in range(len(examples))]


def _with_grade(entry: dict[str, Any]) -> str:
    grade = "?" if entry["grade"] is None else f"{entry['grade']:g}"
    return f"{entry['document']} ({grade})"


def _kind_of(result: dict[str, Any], top: int) -> str | None:
    if result["relevant"]:
        return "correct" if result["rank"] <= top else "ranked_low"
    return "unjudged" if result["grade"] is None else None


def _marked_list(
    entries: Sequence[tuple[str, str | None]], most: int
) -> tuple[str, tuple[Mark, ...]]:
    text, marks = "", []
    for entry, kind in entries[:most]:
        text += f", {entry}" if text else entry
        if kind:
            marks.append(Mark(len(text) - len(entry), len(text), kind))
    return text + (f", … (+{len(entries) - most})" if len(entries) > most else ""), tuple(marks)


def _measure_for(metric: Metric) -> RelevanceMeasure:
    """The metric, or NDCG in place of one that does not say what is relevant."""
    if isinstance(metric, RelevanceMeasure):
        return metric
    return Ndcg(k=metric.k if isinstance(metric, CutMeasure) else TOP)


def _top_of(measure: RelevanceMeasure) -> int:
    return min(measure.k or TOP, TOP) if isinstance(measure, CutMeasure) else TOP


def _is_relevant(measure: RelevanceMeasure) -> pl.Expr:
    return (pl.col("grade") >= measure.lowest_relevant).fill_null(False)
