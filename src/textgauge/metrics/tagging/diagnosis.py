"""Which tag was taken for which, and the marked sentences that show it."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.diagnosis import Diagnosis, Kind, Mark, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.metrics.tagging.counts import Tokens, tagged_tokens
from textgauge.text.lists import nest
from textgauge.text.placement import lay_out

KINDS = {
    "wrong_label": Kind(
        Note("wrong tag", "标签错误"),
        Note(
            "Start from the costliest confusions: add sentences that tell those tags apart.",
            "从代价最高的混淆入手，补充能区分这些标签的句子。",
        ),
    ),
    "unanswered": Kind(
        Note("no tag", "未给出标签"),
        Note(
            "Find out why the system left these sentences untagged.", "排查系统为何未标注这些句子。"
        ),
    ),
}


def diagnose(examples: Examples, _: Metric) -> Diagnosis:
    tokens = tagged_tokens(examples)
    wrong = np.flatnonzero(tokens.gold != tokens.predicted)
    names = _names(tokens)
    faults = pl.DataFrame(
        {
            "row": tokens.row[wrong],
            "kind": pl.Series(list(KINDS)).gather((tokens.predicted[wrong] < 0).astype(int)),
            "label": names.gather(tokens.gold[wrong]),
            "predicted": names.gather(tokens.predicted[wrong]),
            "token": wrong,
        }
    )
    return Diagnosis(KINDS, faults, partial(_repair, examples, tokens))


def evidence(examples: Examples, _: Metric) -> list[list[Passage]]:
    return [_passages(example) for example in examples.frame.iter_rows(named=True)]


def _names(tokens: Tokens) -> pl.Series:
    """Position -1, which is no prediction, takes the null at the end."""
    return tokens.labels.extend_constant(None, 1)


def _repair(examples: Examples, tokens: Tokens, faults: pl.DataFrame) -> Examples:
    rows, wrong = np.unique(faults["row"].to_numpy()), faults["token"].to_numpy()
    mended = tokens.predicted.copy()
    mended[wrong] = tokens.gold[wrong]
    sentences = nest(_names(tokens).gather(mended), np.bincount(tokens.row))
    return examples.take(rows).with_columns(prediction=sentences.gather(rows))


def _passages(example: dict[str, Any]) -> list[Passage]:
    wanted = example["reference"]
    offered = example["prediction"] or [None] * len(wanted)
    text, places = lay_out(example.get("tokens") or wanted, example.get("text"))
    faults = [
        (place, "unanswered" if given is None else "wrong_label", gold, given or "")
        for place, gold, given in zip(places, wanted, offered, strict=True)
        if gold != given
    ]
    return [
        Passage("reference", text, tuple(Mark(*at, kind, gold) for at, kind, gold, _ in faults)),
        Passage("prediction", text, tuple(Mark(*at, kind, tag) for at, kind, _, tag in faults)),
    ]
