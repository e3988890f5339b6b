"""Tokens tagged rightly and wrongly. A sentence is a row, so it is the unit of every interval."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints, factorize
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.tally import Entries, Tally
from textgauge.metrics.labels.confusion import confusion_tally
from textgauge.metrics.labels.counts import LabelCounts, label_tally
from textgauge.text.lists import flatten


class Tokens(NamedTuple):
    """Each token's sentence, and its tags as positions among `labels`. -1 is no prediction."""

    labels: pl.Series
    row: Ints
    gold: Ints
    predicted: Ints


def tagged_tokens(examples: Examples) -> Tokens:
    (wanted, lengths), (offered, _) = flatten(examples.reference), flatten(examples.prediction)
    labels, (gold, given) = factorize(wanted, offered)
    predicted = np.full(len(gold), -1, given.dtype)
    predicted[np.repeat(examples.prediction.is_not_null().to_numpy(), lengths)] = given
    return Tokens(labels, np.repeat(np.arange(len(examples)), lengths), gold, predicted)


@dataclass(frozen=True)
class TagCounts(LabelCounts):
    def count(self, examples: Examples) -> Tally:
        labels, row, gold, predicted = tagged_tokens(examples)
        right, answered = gold == predicted, predicted >= 0
        return label_tally(
            len(examples),
            labels,
            hits=Entries(gold[right], row[right]),
            predicted=Entries(predicted[answered], row[answered]),
            gold=Entries(gold, row),
            unanswered=np.bincount(row[~answered], minlength=len(examples)),
        )


@dataclass(frozen=True)
class TagConfusion(Statistic):
    def count(self, examples: Examples) -> Tally:
        labels, row, gold, predicted = tagged_tokens(examples)
        return confusion_tally(len(examples), labels, gold, predicted, row)
