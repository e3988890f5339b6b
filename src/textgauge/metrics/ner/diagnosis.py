"""The kinds of error in NER, and the marked texts that show them."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints
from textgauge.core.diagnosis import Diagnosis, Kind, Mark, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.metrics.ner.entities import Side, in_characters, is_tagged, layouts, optional_column
from textgauge.metrics.ner.outcomes import CORRECT, OUTCOMES, Outcomes, find_outcomes
from textgauge.metrics.ner.scores import EntityScore
from textgauge.metrics.spans.table import Spans, concatenate
from textgauge.text.placement import lay_out

KINDS = {
    "boundary": Kind(
        Note("right type, wrong boundary", "类型正确，边界错误"),
        Note(
            "State in the guidelines where such entities start and end, and check that the "
            "training data follows them.",
            "在标注规范中写明此类实体的起止位置，并检查训练数据是否一致。",
        ),
    ),
    "wrong_label": Kind(
        Note("wrong type", "类型错误"),
        Note(
            "Add examples that tell the confused types apart, or merge types that people confuse.",
            "补充能区分易混类型的样本；人也难以区分的类型可考虑合并。",
        ),
    ),
    "missed": Kind(
        Note("missed", "漏识别"),
        Note(
            "Add training examples of the missed wordings, and check that long texts are not cut.",
            "补充漏识别表述的训练样本，并检查长文本是否被截断。",
        ),
    ),
    "spurious": Kind(
        Note("spurious", "误识别"),
        Note(
            "Check that the reference did not overlook these, then train on such texts.",
            "先确认参考答案没有漏标，再将此类文本作为负例加入训练。",
        ),
    ),
}


def diagnose(examples: Examples, metric: Metric) -> Diagnosis:
    outcomes = _outcomes(examples, metric)
    # Position -1, which is no span, takes the null at the end.
    labels = outcomes.gold.labels.extend_constant(None, 1)
    wanted = labels.gather(outcomes.of_gold(outcomes.gold.label))
    offered = labels.gather(outcomes.of_predicted(outcomes.predicted.label))
    table = pl.DataFrame(
        {
            "row": outcomes.row,
            "kind": pl.Series(OUTCOMES).gather(outcomes.kind),
            "label": wanted.fill_null(offered),
            "predicted": offered,
            "gold_span": outcomes.pairs.reference,
            "predicted_span": outcomes.pairs.prediction,
        }
    )
    faults = table.filter(outcomes.kind != CORRECT).sort("row", maintain_order=True)
    return Diagnosis(KINDS, faults, partial(_repair, examples, outcomes))


def evidence(examples: Examples, metric: Metric) -> list[list[Passage]]:
    outcomes = _outcomes(examples, metric)
    references = _passages(examples, "reference", outcomes.gold, outcomes.pairs.reference, outcomes)
    predictions = _passages(
        examples, "prediction", outcomes.predicted, outcomes.pairs.prediction, outcomes
    )
    return [list(pair) for pair in zip(references, predictions, strict=True)]


def _outcomes(examples: Examples, metric: Metric) -> Outcomes:
    """Errors are told of whole entities, even where the score counts tokens."""
    score = metric if isinstance(metric, EntityScore) else EntityScore().settle(examples)
    counts = score.statistic
    return find_outcomes(
        examples, replace(counts, match="exact") if counts.match == "token" else counts
    )


def _repair(examples: Examples, outcomes: Outcomes, faults: pl.DataFrame) -> Examples:
    """Both sides come back as spans, since mended entities may overlap, which tags cannot."""
    rows = np.unique(faults["row"].to_numpy())
    added, removed = (faults[name].to_numpy() for name in ("gold_span", "predicted_span"))
    kept = np.delete(np.arange(len(outcomes.predicted)), removed[removed >= 0])
    mended = concatenate([outcomes.predicted.take(kept), outcomes.gold.take(added[added >= 0])])

    def column(spans: Spans) -> pl.Series:
        spans = spans.take(np.isin(spans.row, rows))
        return replace(spans, row=np.searchsorted(rows, spans.row)).to_column(len(rows))

    return examples.take(rows).with_columns(
        reference=column(outcomes.gold), prediction=column(mended)
    )


def _passages(
    examples: Examples, side: Side, spans: Spans, involved: Ints, outcomes: Outcomes
) -> list[Passage]:
    texts = optional_column(examples, "text")
    if is_tagged(examples, "reference") and is_tagged(examples, "prediction"):
        # Tags that came without words stand in for them.
        laid_out = [
            lay_out(tags or []) if layout[0] is None else layout
            for layout, tags in zip(
                layouts(examples, "reference"), examples[side].to_list(), strict=True
            )
        ]
        texts, spans = [text for text, _ in laid_out], in_characters(spans, laid_out)
    kind = np.empty(len(spans), np.int64)
    kind[involved[involved >= 0]] = outcomes.kind[involved >= 0]
    marks: list[list[Mark]] = [[] for _ in texts]
    columns = (spans.row.tolist(), spans.start.tolist(), spans.end.tolist(), kind, spans.names)
    for row, start, end, outcome, label in zip(*columns, strict=True):
        marks[row].append(Mark(start, end, OUTCOMES[outcome], label))
    unfound = optional_column(examples, "unfound")
    return [_passage(side, *parts) for parts in zip(texts, marks, unfound, strict=True)]


def _passage(side: Side, text: str | None, marks: list[Mark], unfound: list[str] | None) -> Passage:
    """Entities that cannot be shown in the text are written out after it."""
    mentions = iter(unfound or ())
    apart = [
        (mark, f"{next(mentions, '')} (not in the text)".lstrip())
        for mark in marks
        if mark.start < 0
    ]
    shown = sorted((mark for mark in marks if mark.start >= 0), key=astuple)
    if not text:
        apart, shown = apart + [(mark, f"[{mark.start}, {mark.end})") for mark in shown], []
    written = text or ""
    for mark, place in apart:
        written += f" {place}" if written else place
        shown.append(replace(mark, start=len(written) - len(place), end=len(written)))
    return Passage(side, written, tuple(shown))
