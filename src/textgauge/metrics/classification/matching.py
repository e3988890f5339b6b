"""Each example's labels set against the reference's. Scores and diagnosis both start here."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Ints, factorize
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples


@dataclass(frozen=True, eq=False)
class Choices:
    """One label per example, as a position among `labels`; -1 is no answer."""

    labels: pl.Series
    reference: Ints
    prediction: Ints

    @property
    def correct(self) -> Bools:
        return np.equal(self.reference, self.prediction)

    @property
    def row(self) -> Ints:
        return np.arange(len(self.reference))


@dataclass(frozen=True, eq=False)
class Sets:
    """Any number of labels per example: an entry for each label that either side gives it.

    The entry's position among `labels` stands on the sides that give it, and -1 on the other.
    """

    labels: pl.Series
    reference: Ints
    prediction: Ints
    row: Ints
    answered: Bools

    @property
    def correct(self) -> Bools:
        correct = self.answered.copy()
        correct[self.row[self.reference != self.prediction]] = False
        return correct


# The counts, the confusions and the diagnosis of one run would each hash every label again.
_matched: WeakKeyDictionary[Examples, Choices | Sets] = WeakKeyDictionary()


def is_multi_label(examples: Examples) -> bool:
    return isinstance(examples.reference.dtype, pl.List)


def match(examples: Examples) -> Choices | Sets:
    if "prediction" not in examples:
        raise InputError(
            "the predictions are scores, and this needs labels",
            "Give --threshold, such as --threshold 0.5, to turn the scores into labels.",
        )
    if examples not in _matched:
        matcher = _match_sets if is_multi_label(examples) else _match_choices
        _matched[examples] = matcher(examples.reference, examples.prediction)
    return _matched[examples]


def flatten(lists: pl.Series) -> tuple[Ints, pl.Series]:
    """Every label of the lists, and the row that it stands in."""
    flat = lists.to_frame("label").with_row_index().explode("label").drop_nulls()
    return flat["index"].to_numpy().astype(np.int64), flat["label"]


def _match_choices(reference: pl.Series, prediction: pl.Series) -> Choices:
    labels, (gold, predicted) = factorize(reference, prediction)
    return Choices(labels, gold, predicted)


def _match_sets(reference: pl.Series, prediction: pl.Series) -> Sets:
    (gold_row, gold), (predicted_row, predicted) = flatten(reference), flatten(prediction)
    labels, (gold_code, predicted_code) = factorize(gold, predicted)
    width = max(len(labels), 1)
    # The lowest bit tells the sides apart, so that one sort brings each pair's entries together.
    sides = [2 * (gold_row * width + gold_code), 2 * (predicted_row * width + predicted_code) + 1]
    tagged = np.sort(np.concatenate(sides))
    cell, is_predicted = tagged >> 1, (tagged & 1).astype(bool)
    first, last = np.diff(cell, prepend=-1) != 0, np.diff(cell, append=-1) != 0
    row, code = np.divmod(cell[first], width)
    return Sets(
        labels,
        reference=np.where(is_predicted[first], -1, code),
        prediction=np.where(is_predicted[last], code, -1),
        row=row,
        answered=prediction.is_not_null().to_numpy(),
    )
