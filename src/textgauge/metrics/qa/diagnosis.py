"""Why an answer is not an exact match."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.diagnosis import Diagnosis, Kind, Mark, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.metrics.qa.matching import Matches, match, nearest_answers
from textgauge.metrics.qa.scores import AnswerScore
from textgauge.text.differences import differences
from textgauge.text.tokens import Tokenizer

KINDS = {
    "missing": Kind(
        Note("no prediction", "缺少预测"),
        Note("Find the calls that failed, and run them again.", "找出失败的调用并重新运行。"),
    ),
    "wrongly_answered": Kind(
        Note("answered the unanswerable", "不该答而作答"),
        Note(
            "Lower the bar for abstaining, or train with unanswerable questions.",
            "降低拒答门槛，或在训练数据中加入无答案的问题。",
        ),
    ),
    "wrongly_abstained": Kind(
        Note("wrongly abstained", "该答而未答"),
        Note(
            "Raise the bar for abstaining, and check that the passage reaches the model whole.",
            "提高拒答门槛，并检查输入的文章是否被截断。",
        ),
    ),
    "too_long": Kind(
        Note("too long", "答案过长"),
        Note(
            "Ask for the shortest span that answers, with no sentence around it.",
            "要求模型只给出能回答问题的最短片段，不要写成整句。",
        ),
    ),
    "too_short": Kind(
        Note("too short", "答案过短"),
        Note(
            "Check the limit on answer length, and accept the short form where it is right too.",
            "检查答案长度上限；若简称也正确，请将其加入参考答案。",
        ),
    ),
    "wrong": Kind(
        Note("wrong answer", "答案错误"),
        Note(
            "Read the cases: check that the answer is in the passage, then add similar questions "
            "to the training data.",
            "查看样例：先确认文章中确有答案，再在训练数据中补充同类问题。",
        ),
    ),
}


def diagnose(examples: Examples, metric: Metric) -> Diagnosis:
    matches = _match(examples, metric)
    faults = pl.DataFrame(
        {"row": np.arange(len(examples)), "kind": _kinds(examples, matches)}
    ).with_columns(label=pl.lit(None, pl.String), predicted=pl.lit(None, pl.String))
    mended = examples.with_columns(prediction=nearest_answers(examples, matches))
    return Diagnosis(
        KINDS,
        faults.filter(~matches.exact),
        lambda chosen: mended.take(np.unique(chosen["row"].to_numpy())),
    )


def evidence(examples: Examples, metric: Metric) -> Sequence[Sequence[Passage]]:
    matches = _match(examples, metric)
    rows = examples.frame.iter_rows(named=True)
    return [
        _passages(row, nearest, kind)
        for row, nearest, kind in zip(rows, matches.nearest, _kinds(examples, matches), strict=True)
    ]


def _match(examples: Examples, metric: Metric) -> Matches:
    return match(examples, metric.normalize if isinstance(metric, AnswerScore) else "unicode")


def _kinds(examples: Examples, matches: Matches) -> pl.Series:
    """For each question, the first of these that holds."""
    _, _, _, predicted, gold, shared = matches
    tests = {
        "correct": matches.exact,
        "missing": examples.prediction.is_null().to_numpy(),
        "wrongly_answered": gold == 0,
        "wrongly_abstained": predicted == 0,
        "too_long": (shared == gold) & (predicted > gold),
        "too_short": (shared == predicted) & (predicted < gold),
        "wrong": ~matches.exact,
    }
    return pl.Series(list(tests)).gather(np.argmax(list(tests.values()), axis=0))


def _passages(row: dict[str, Any], nearest: int, kind: str) -> list[Passage]:
    prediction, answers = row["prediction"] or "", row["reference"] or [""]
    if kind != "correct":
        surplus, lacking = differences(prediction, answers[nearest], Tokenizer("words+char"))
    else:
        surplus, lacking = [(0, len(prediction))] if prediction else [], []
    marks = {nearest: tuple(Mark(*stretch, kind) for stretch in lacking)}
    return [
        *([Passage("input", row["text"])] if row.get("text") else []),
        *(
            Passage("reference", answer, marks.get(position, ()))
            for position, answer in enumerate(answers)
            if answer not in answers[:position]
        ),
        Passage("prediction", prediction, tuple(Mark(*stretch, kind) for stretch in surplus)),
    ]
