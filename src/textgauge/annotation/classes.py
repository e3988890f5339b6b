"""Predicted classes with their confidence: from a model's scores, or from the votes of rules."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from textgauge.core.errors import listing
from textgauge.core.examples import Examples
from textgauge.formats.align import align
from textgauge.formats.inputs import Inputs
from textgauge.formats.labels import scores, spelling, wide
from textgauge.formats.labels.found import numbers_or_none
from textgauge.formats.raters import tables
from textgauge.formats.raters.labels import ABSTAIN, clean
from textgauge.formats.raters.marks import RaterReading
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import other_columns
from textgauge.formats.table import Table

_VOTES = ("it looks like the votes of rules, where -1 abstains", "Give --format snorkel.")


def read_classes(table: Table, reading: Reading) -> Examples:
    if reading.format == "snorkel":
        return _by_vote(table, reading.labels or ())
    examples = _as_written(table, reading)
    stated = examples.frame.get_column("prediction", default=None)
    if "scores" in examples:
        matrix = examples["scores"].struct.unnest()
        if all((c % 1 == 0).all() for c in matrix) and matrix.min_horizontal().min() == -1:
            raise table.error(*_VOTES)
        is_stated = matrix.width == 1 or "prediction" in examples.inputs[0].columns
        labels, confidence = _decided(matrix, stated if is_stated else None, reading, table)
        frame = examples.frame.drop("scores").with_columns(prediction=labels, confidence=confidence)
        return replace(examples, frame=frame)
    if reading.threshold is not None:
        raise table.error("there are no scores to apply --threshold to", "Leave it out.")
    labels = examples.prediction
    if spelling.is_listed(labels) and labels.list.contains(ABSTAIN).any():
        raise table.error(*_VOTES)
    if reading.labels and ABSTAIN not in reading.labels:
        labels = spelling.respell(labels, {ABSTAIN: None})
    return examples.with_columns(prediction=labels, confidence=pl.lit(None, pl.Float64))


def _as_written(table: Table, reading: Reading) -> Examples:
    """With no reference to say what the labels are, scores are left for `_decided`."""
    labels = reading.labels or _label_columns(table, reading)
    request = Request(
        task="classification",
        prediction=table,
        labels_needed=reading.threshold is None,
        reading=replace(reading, labels=labels, threshold=None),
    )
    inputs = Inputs(request)
    return align(request.task, inputs.whole(table, ["prediction"]))


def _label_columns(table: Table, reading: Reading) -> list[str] | None:
    """Columns that bear their labels' bare names show it by adding up to one."""
    others = other_columns(table, reading) if table.headed else []
    if len(affixed := wide.affixed(table, "scores", others)) > 1:
        return list(affixed)
    numbers = (numbers_or_none(table, name) for name in others)
    shares = pl.DataFrame([c for c in numbers if c is not None and c.is_between(0, 1).all()])
    adds_up = shares.width > 1 and shares.drop_nulls().sum_horizontal().is_between(0.97, 1.03).all()
    return shares.columns if adds_up else None


def _decided(
    matrix: pl.DataFrame, stated: pl.Series | None, reading: Reading, table: Table
) -> tuple[pl.Series, pl.Series]:
    """The labels, unless they are `stated`, and the probability of each."""
    threshold, known = reading.threshold, reading.labels or matrix.columns
    if threshold is not None and reading.positive_label in matrix.columns:
        matrix = matrix.select(reading.positive_label)
    if matrix.width == 1:
        score = matrix.to_series()
        if threshold is not None:
            other = scores.other_label(score.name, known, table) or f"not {score.name}"
            stated = scores.split_at(score, threshold, score.name, other)
        assert stated is not None  # The reader refuses bare scores that have no threshold.
        return stated, _in_own_label(score, stated)
    are_logits = not all(column.is_between(0, 1).all() for column in matrix)
    if threshold is not None or (stated is not None and spelling.is_listed(stated)):
        # Several labels are as sure as the closest call among them.
        labels = stated if threshold is None else scores.reaching(matrix, threshold)
        share = 1 / (1 + (-pl.all()).exp()) if are_logits else pl.all()
        calls = matrix.select(((share - 0.5).abs() + 0.5).name.keep())
        return pl.Series(labels), calls.min_horizontal()
    top = matrix.max_horizontal()
    if stated is None:
        # Snorkel's label model gives every class the same share where no rule fired.
        is_even = top - matrix.min_horizontal() < 1e-9
        stated = scores.largest(matrix).set(is_even.fill_null(True), None)
    return stated, 1 / matrix.select((pl.all() - top).exp()).sum_horizontal() if are_logits else top


def _in_own_label(score: pl.Series, labels: pl.Series) -> pl.Series:
    """A score that parts two labels is the probability of one of them, not a confidence."""
    if spelling.is_listed(labels) or labels.drop_nulls().n_unique() != 2:
        return score
    lower = labels == labels[score.arg_min() or 0]
    below, above = (score.filter(part).drop_nulls().to_numpy() for part in (lower, ~lower))
    parts = len(below) and len(above) and below.max() <= above.min() and below.min() < 0.5
    return (1 - score).zip_with(lower, score) if parts else score


def _by_vote(table: Table, names: Sequence[str]) -> Examples:
    """The label with the most votes, and none in a tie. Three votes of three beat one of one."""
    reading = RaterReading(format="snorkel")
    marks = tables.read(table, reading, alone=True)
    votes = pl.DataFrame({"row": marks.row, "label": clean([marks], reading).column}).drop_nulls()
    votes = votes.cast({"label": pl.String})
    given = votes["label"].unique().sort()
    renamed = spelling.numbered(given.to_list(), names)
    if strays := [x for x in given if names and x not in renamed and x not in names]:
        problem = f"a rule votes for {listing(strays)}, and there are {len(names)} labels"
        raise table.error(problem, "Name every class with --labels, in order from 0.")
    votes_for = pl.col("len")
    winners = (
        votes.group_by("row", pl.col("label").replace(renamed))
        .len()
        .group_by("row")
        .agg(
            prediction=pl.when((votes_for == votes_for.max()).sum() == 1).then(
                pl.col("label").get(votes_for.arg_max())
            ),
            confidence=(votes_for.max() + 1) / (votes_for.sum() + max(len(names), len(given), 2)),
        )
    )
    frame = marks.rows.frame.join(winners, "row", "left", maintain_order="left").drop("row")
    return align("classification", replace(marks.rows, frame=frame))
