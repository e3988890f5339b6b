"""What went wrong in each example, and the evidence for it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from textgauge.core.diagnosis import Diagnosis, Kind, Mark, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.metrics.classification.matching import Sets, is_multi_label, match

KINDS = {
    "wrong_label": Kind(
        Note("wrong label", "标签错误"),
        Note(
            "Read the most costly confusions. Sharpen the definitions of those labels, and add "
            "examples that tell them apart.",
            "查看代价最高的混淆，明确这些标签的定义，并补充能区分它们的样本。",
        ),
    ),
    "missed": Kind(
        Note("missed label", "漏标"),
        Note(
            "Lower the threshold of the labels most often missed, or add examples of them.",
            "降低最常漏标的标签的阈值，或补充这些标签的样本。",
        ),
    ),
    "spurious": Kind(
        Note("spurious label", "多标"),
        Note(
            "Raise the threshold of these labels, and check that the reference is complete.",
            "提高这些标签的阈值，并检查参考答案是否有遗漏。",
        ),
    ),
    "unanswered": Kind(
        Note("no answer", "未作答"),
        Note(
            "Find out why the calls failed or could not be read, and run them again.",
            "查明调用失败或输出无法解析的原因，然后重新运行。",
        ),
    ),
}
_SEPARATOR = ", "


def diagnose(examples: Examples, metric: Metric) -> Diagnosis:
    if "prediction" not in examples:
        # Without a threshold, no example is right or wrong.
        perfect = examples.with_columns(prediction=examples.reference)
        return Diagnosis(KINDS, _faults(perfect), partial(_repair, perfect))
    return Diagnosis(KINDS, _faults(examples), partial(_repair, examples))


def evidence(examples: Examples, metric: Metric) -> Sequence[Sequence[Passage]]:
    return [_passages(example) for example in examples.frame.iter_rows(named=True)]


def _faults(examples: Examples) -> pl.DataFrame:
    matched = match(examples)
    wrong = np.flatnonzero(matched.reference != matched.prediction)
    names = matched.labels.extend_constant(None, 1)  # So that position -1 is null.
    faults = pl.DataFrame(
        {
            "row": matched.row[wrong],
            "label": names.gather(matched.reference[wrong]),
            "predicted": names.gather(matched.prediction[wrong]),
        }
    )
    label, predicted = pl.col("label"), pl.col("predicted")
    if not isinstance(matched, Sets):
        return faults.select("row", _kind("unanswered", "wrong_label"), label, predicted)
    of_answers = faults.filter(matched.answered[matched.row[wrong]]).select(
        "row", _kind("missed", "spurious"), pl.coalesce(label, predicted), predicted
    )
    silent = pl.select(row=pl.Series(np.flatnonzero(~matched.answered)), kind=pl.lit("unanswered"))
    return pl.concat([of_answers, silent], how="diagonal").sort("row", maintain_order=True)


def _kind(if_nothing_predicted: str, otherwise: str) -> pl.Expr:
    nothing = pl.when(pl.col("predicted").is_null()).then(pl.lit(if_nothing_predicted))
    return nothing.otherwise(pl.lit(otherwise)).alias("kind")


def _repair(examples: Examples, faults: pl.DataFrame) -> Examples:
    kind, label = pl.col("kind"), pl.col("label")
    changes = (
        faults.group_by("row")
        .agg(missed=label.filter(kind == "missed"), spurious=label.filter(kind == "spurious"))
        .sort("row")
    )
    faulty = examples.take(changes["row"].to_numpy())
    if not is_multi_label(examples):
        return faulty.with_columns(prediction=faulty.reference)
    mended = faulty.prediction.list.set_difference(changes["spurious"])
    mended = mended.list.set_union(changes["missed"])
    return faulty.with_columns(
        prediction=mended.zip_with(faulty.prediction.is_not_null(), faulty.reference)
    )


def _passages(example: dict[str, object]) -> list[Passage]:
    reference, prediction = _labels(example["reference"]), _labels(example.get("prediction"))
    is_set = isinstance(example["reference"], list)
    lacking, surplus = ("missed", "spurious") if is_set else ("wrong_label", "wrong_label")
    if example.get("prediction") is None:
        lacking = "unanswered"
    shown = [Passage("input", str(example["text"]))] if example.get("text") else []
    if "prediction" not in example:
        return [*shown, Passage("reference", _SEPARATOR.join(reference)), _scores(example)]
    return [
        *shown,
        Passage("reference", *_marked(reference, prediction, lacking)),
        Passage("prediction", *_marked(prediction, reference, surplus)),
    ]


def _labels(value: object) -> list[str]:
    labels = value if isinstance(value, list) else [value]
    return [str(label) for label in dict.fromkeys(labels) if label is not None]


def _marked(labels: list[str], others: list[str], fault: str) -> tuple[str, tuple[Mark, ...]]:
    marks, start = [], 0
    for label in labels:
        marks.append(Mark(start, start + len(label), "correct" if label in others else fault))
        start += len(label) + len(_SEPARATOR)
    return _SEPARATOR.join(labels), tuple(marks)


def _scores(example: dict[str, object]) -> Passage:
    scores = example["scores"] if isinstance(example["scores"], dict) else {}
    given = (f"{label} {score:.3g}" for label, score in scores.items() if score is not None)
    return Passage("prediction", _SEPARATOR.join(given))
