"""What became of each entity: the hits first, then the likeliest partner of each one left."""

from dataclasses import dataclass

import numpy as np

from textgauge.core.arrays import Ints
from textgauge.core.examples import Examples
from textgauge.core.metric import Statistic
from textgauge.core.tally import Tally
from textgauge.metrics.labels.confusion import confusion_tally
from textgauge.metrics.ner.counts import EntityCounts
from textgauge.metrics.spans.matching import Pairs, match_exact, match_overlap
from textgauge.metrics.spans.table import Spans

OUTCOMES = ("correct", "wrong_label", "boundary", "missed", "spurious")
CORRECT, WRONG_LABEL, BOUNDARY, MISSED, SPURIOUS = range(len(OUTCOMES))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Outcome i, of ``OUTCOMES[kind[i]]``, is about these two spans. -1 is no span."""

    gold: Spans
    predicted: Spans
    kind: Ints
    pairs: Pairs

    def of_gold(self, values: Ints) -> Ints:
        return np.append(values, -1)[self.pairs.reference]

    def of_predicted(self, values: Ints) -> Ints:
        return np.append(values, -1)[self.pairs.prediction]

    @property
    def row(self) -> Ints:
        return np.maximum(self.of_gold(self.gold.row), self.of_predicted(self.predicted.row))


def find_outcomes(examples: Examples, counts: EntityCounts) -> Outcomes:
    gold, predicted = counts.sides(examples)
    steps = [
        (CORRECT, counts.hits),
        (WRONG_LABEL, lambda a, b: match_exact(a.unlabelled(), b.unlabelled())),
        (BOUNDARY, match_overlap),
        (WRONG_LABEL, lambda a, b: match_overlap(a.unlabelled(), b.unlabelled())),
    ]
    wanted, offered = np.arange(len(gold)), np.arange(len(predicted))
    parts = []
    for kind, match in steps:
        pairs = match(gold.take(wanted), predicted.take(offered))
        parts.append((kind, wanted[pairs.reference], offered[pairs.prediction]))
        wanted, offered = np.delete(wanted, pairs.reference), np.delete(offered, pairs.prediction)
    parts.append((MISSED, wanted, np.full(len(wanted), -1)))
    parts.append((SPURIOUS, np.full(len(offered), -1), offered))
    kinds, references, predictions = zip(*parts, strict=True)
    pairs = Pairs(np.concatenate(references), np.concatenate(predictions))
    return Outcomes(gold, predicted, np.repeat(kinds, list(map(len, references))), pairs)


@dataclass(frozen=True)
class EntityConfusion(Statistic):
    """The diagonal holds the hits, so an entity with wrong ends is both missed and spurious."""

    counts: EntityCounts

    def count(self, examples: Examples) -> Tally:
        outcomes = find_outcomes(examples, self.counts)
        wanted = outcomes.of_gold(outcomes.gold.label)
        offered = outcomes.of_predicted(outcomes.predicted.label)
        row, parted = outcomes.row, outcomes.kind == BOUNDARY
        return confusion_tally(
            len(examples),
            outcomes.gold.labels,
            np.concatenate([wanted, np.full(parted.sum(), -1)]),
            np.concatenate([np.where(parted, -1, offered), offered[parted]]),
            np.concatenate([row, row[parted]]),
        )
