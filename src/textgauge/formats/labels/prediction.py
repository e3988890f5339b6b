"""A system's labels and scores, read in the light of the reference."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import polars as pl

from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.cells import as_text, key_of
from textgauge.formats.labels import scores, spelling, wide
from textgauge.formats.labels.found import Found, is_indicator, numbers_or_none, read_cells
from textgauge.formats.labels.mistakes import case_problem
from textgauge.formats.labels.reference import Vocabulary
from textgauge.formats.ratings import numbers_in
from textgauge.formats.reasoning import MARK, without_reasoning
from textgauge.formats.request import Reading
from textgauge.formats.side import no_column, other_columns, sole_column, value_column
from textgauge.formats.table import Table

_FRACTION = re.compile(r"\s*[+-]?(\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?|\d+[eE]-\d+|[\d.]+%)\s*")
_SAMPLE = 1000
_NEEDS_THRESHOLD = "Turn them into labels with --threshold 0.5, or ask for -m roc_auc alone."
_CONFIDENCE = Note(
    "each score is read as the confidence in the label beside it, since none is under 0.5",
    "所有分数均不低于 0.5，因此按其所在行预测标签的置信度读取",
)


@dataclass
class Predictions:
    """Reads one system's tables. What the first one settles holds for the rest."""

    reading: Reading
    reference: Vocabulary
    labels_needed: bool
    is_open: bool = False
    """As `Shard.is_open`."""
    labels: set[str] = field(default_factory=set)
    """Those predicted or scored so far."""
    notes: list[Note] = field(default_factory=list)
    """Those of the last table."""
    were_converted: bool = False
    """Whether the reference's labels went into reading them, as they do for scores."""
    _are_scores: bool = False
    _is_confidence: bool | None = None

    def read(
        self, table: Table, *, alone: bool, skip: Collection[str]
    ) -> tuple[dict[str, pl.Series], dict[str, tuple[str, ...]]]:
        """``prediction``, ``scores`` or both, and the columns that gave each."""
        self.notes = []
        first, second = self._find(table, alone, skip)
        labels = None if first.labels is None else self._spelled(first.labels, table)
        scored = first if first.matrix is not None or first.confidence is not None else second
        matrix = self._matrix(scored, labels, table) if scored else None
        origins = {"prediction": first.columns}
        if matrix is None or scored is None:
            if self.reading.threshold is not None or labels is None:
                raise table.error("there are no scores to apply --threshold to", "Leave it out.")
            return {"prediction": labels}, origins
        self.labels.update(matrix.columns)
        self.were_converted = True
        if labels is None and self.reference.is_listed and is_indicator(matrix):
            return {"prediction": scores.reaching(matrix, 1)}, origins
        if labels is None or self.reading.threshold is not None:
            labels, origins = self._decide(matrix, table), {}
        parts = {} if labels is None else {"prediction": labels}
        return parts | {"scores": matrix.to_struct()}, origins | {"scores": scored.columns}

    def _find(self, table: Table, alone: bool, skip: Collection[str]) -> tuple[Found, Found | None]:
        """The predictions, and any scores that stand beside them."""
        reading = self.reading
        column = value_column(
            table, "prediction", reading, names.EITHER_LABEL, alone=alone, skip=skip
        )
        others = other_columns(table, reading, [*skip, column]) if len(table.columns) > 1 else []
        if column is None:
            found = self._wide(table, wide.affixed(table, "prediction", others))
            beside = self._find_scores(table, others or table.columns, skip)
            if first := found or beside:
                return first, None
            column = value_column(table, "prediction", reading, names.EITHER_TEXT, skip=skip)
            if column is None and not (alone and (column := sole_column(table, reading, skip))):
                raise no_column(table, "prediction")
            others = []
        found = read_cells(table, column, reading.label_separator)
        beside = self._find_scores(table, others, [*skip, column], beside_labels=True)
        if found.labels is not None and self._holds_scores(found.labels, beside is None):
            single = replace(table, frame=found.labels.to_frame(column))
            return Found(found.columns, confidence=numbers_in(single, column)), None
        return found, beside

    def _find_scores(
        self, table: Table, others: list[str], skip: Collection[str], *, beside_labels: bool = False
    ) -> Found | None:
        if not others:
            return None
        for columns in (wide.affixed(table, "scores", others), {name: name for name in others}):
            found = self._wide(table, columns)
            # A lone column that bears a label's name may be any field.
            if found and (len(found.columns) > 1 or found.columns[0] not in columns):
                return found
        column = table.find(names.SCORES, option="--prediction-column", skip=skip)
        if column is None:
            return None
        found = read_cells(table, column, None)
        if found.labels is None:
            return found
        numbers = numbers_or_none(table, column) if beside_labels else numbers_in(table, column)
        return None if numbers is None else Found((column,), confidence=numbers)

    def _wide(self, table: Table, columns: dict[str, str]) -> Found | None:
        known = [*self.reference.labels, *(self.reading.labels or ())]
        is_closed = self.reference.columns is not None
        return wide.prediction_matrix(table, columns, known, is_closed=is_closed)

    def _holds_scores(self, cells: pl.Series, has_no_other: bool) -> bool:
        """Fractions are scores, unless the reference has such labels. With --threshold, or for a
        metric of scores, whole numbers are too."""
        if self._are_scores or spelling.is_listed(cells):
            return self._are_scores
        known = self.reference.labels
        strays = [t for t in as_text(cells.head(_SAMPLE)).to_list() if t and t not in known]
        if cells.dtype.is_float() and not strays:
            strays = as_text(cells.filter(cells != cells.round()).drop_nans().head(1)).to_list()
        fractions = sum(bool(_FRACTION.fullmatch(text)) for text in strays)
        are_numbers = all(text.strip().lstrip("-").replace(".", "").isdecimal() for text in strays)
        if 2 * fractions > len(strays) or (fractions and are_numbers):
            self._are_scores = not any(map(_FRACTION.fullmatch, known))
        if are_numbers and has_no_other and self.reading.threshold is not None:
            self._are_scores = cells.dtype.is_numeric() or bool(strays)
        elif are_numbers and has_no_other and strays and not self.labels_needed:
            self._are_scores = True
        return self._are_scores

    def _spelled(self, cells: pl.Series, table: Table) -> pl.Series:
        labels, written = spelling.spelled(cells)
        may_reason = not (self.reading.keep_reasoning or spelling.is_listed(labels))
        if may_reason and any(MARK in label for label in written):
            labels, notes = without_reasoning(labels)
            labels, written = spelling.spelled(labels)
            self.notes += notes
        keys = self._keys(written)
        if not self.reading.ignore_case:
            twins = spelling.case_twins(set(filter(None, keys.values())), self.reference.labels)
            if twins:
                rows = {
                    spelling.first_row_with(labels, w): k for w, k in keys.items() if k in twins
                }
                row, key = min(rows.items())
                raise table.error(*case_problem(key, twins[key]), row=row)
        self.labels.update(filter(None, keys.values()))
        return spelling.respell(labels, keys)

    def _keys(self, written: Collection[str], *, any_case: bool = False) -> dict[str, str | None]:
        keys = {label: key_of(label) for label in written}
        known = self.reference.labels
        labels = set(filter(None, keys.values()))
        if labels <= known.keys():
            return keys
        changes = spelling.equivalents(labels, known)
        changes |= spelling.numbered(labels - known.keys(), self.reading.labels or ())
        if any_case or self.reading.ignore_case:
            changes |= spelling.case_twins(labels, known)
        self.were_converted |= bool(changes)
        return {label: key and changes.get(key, key) for label, key in keys.items()}

    def _matrix(self, found: Found, labels: pl.Series | None, table: Table) -> pl.DataFrame | None:
        if found.confidence is not None:
            return self._single(found.confidence, labels, table)
        if found.matrix is None:
            return None
        known = self.reference.labels
        if not found.is_named:
            order = self.reading.labels or self.reference.columns
            return scores.name_columns(found.matrix, order, known, table)
        keys = self._keys(found.matrix.columns, any_case=True)
        order = [key or label for label, key in keys.items()]
        return scores.name_columns(found.matrix, order, known, table)

    def _single(
        self, column: pl.Series, labels: pl.Series | None, table: Table
    ) -> pl.DataFrame | None:
        """One score a row, for the positive label. Beside labels it may be just a field."""
        known = self.reference.labels
        positive = scores.positive_label(known, self.reading, table)
        is_wanted = labels is None or self.reading.threshold is not None or not self.labels_needed
        if labels is not None and 0 < len(known) <= 2 and not spelling.is_listed(labels):
            if self._is_confidence is None:
                # A probability of the positive label would be low beside some other label.
                if not column.is_between(0.5, 1).all():
                    self._is_confidence = False
                elif positive is None or (labels != positive).any():
                    self._is_confidence = True
            if self._is_confidence and (positive or len(known) == 2):
                self.notes.append(_CONFIDENCE)
                return pl.DataFrame(
                    {
                        label: column.zip_with((labels == label).fill_null(True), 1 - column)
                        for label in ([positive] if positive else known)
                    }
                )
        if positive is not None:
            return column.to_frame(positive)
        if not is_wanted:
            return None
        also = " and a --threshold" if self.labels_needed and self.reading.threshold is None else ""
        raise table.error(
            "the predictions are one column of scores, and nothing says for which label",
            f"Give --positive-label{also}, or a column of scores for each label.",
        )

    def _decide(self, matrix: pl.DataFrame, table: Table) -> pl.Series | None:
        threshold, known = self.reading.threshold, self.reference.labels
        if threshold is None:
            if matrix.width > 1 and not self.reference.is_multi_label:
                return scores.largest(matrix)
            if self.labels_needed:
                raise table.error("the predictions are scores, not labels", _NEEDS_THRESHOLD)
            return None
        if self.reference.is_multi_label or (self.reference.is_listed and matrix.width > 1):
            return scores.reaching(matrix, threshold)
        labels = list(dict.fromkeys([*known, *matrix.columns, *(self.reading.labels or ())]))
        positive = (
            matrix.columns[0]
            if matrix.width == 1
            else scores.positive_label(labels, self.reading, table)
        )
        if positive not in matrix.columns:
            problem = "--threshold needs two labels, and to know which is the positive one"
            raise table.error(problem, "Give --positive-label, or leave --threshold out.")
        negative = scores.other_label(positive, labels, table)
        if negative is None and self.is_open and (matrix[positive] < threshold).any():
            problem = f"so far the only label is {positive!r}, so a low score names none"
            raise table.error(problem, "Name both labels with labels=.")
        return scores.split_at(matrix[positive], threshold, positive, negative or f"not {positive}")
