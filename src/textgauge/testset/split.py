"""A change of score between two versions: the model's part, and the test set's.

On the cases that both versions share, only the model differs. What remains of the change comes
from the cases that were added, removed or relabelled.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textgauge.analysis.counted import Counted, place
from textgauge.analysis.scoring import notes_on, score_part
from textgauge.analysis.summary import gather, summarise
from textgauge.analysis.verdicts import Design, Matchup, judge, optional
from textgauge.core.arrays import Ints
from textgauge.core.differences import Difference
from textgauge.core.errors import InputError
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.inference import quantiles
from textgauge.inference.blocks import MOST_BLOCKS, Blocks
from textgauge.inference.replicates import deviations, replicate
from textgauge.inference.settings import Inference
from textgauge.testset.records import Judged

_FEWEST_BLOCKS = 10
# Of the old model on its version and on the shared cases, then the new one on those and its own.
_TOTAL, _TEST_SET = np.array([-1, 0, 0, 1]), np.array([-1, 1, -1, 1])


@dataclass(frozen=True)
class Amount:
    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Split:
    old: Score
    new: Score
    total: Amount
    model: Difference
    test_set: Amount


@dataclass(frozen=True, kw_only=True)
class Splits:
    old: str
    new: str
    old_cases: int
    new_cases: int
    shared: int
    metrics: Mapping[str, Split]
    notes: tuple[Note, ...]


def split(old: Judged, new: Judged, inference: Inference) -> Splits:
    """Both were measured with the same settled metrics."""
    ours, theirs = (one.cases.keys.to_frame().with_row_index() for one in (old, new))
    shared = ours.join(theirs, "key", maintain_order="left")
    if shared.is_empty():
        raise InputError(
            f"{old.version.name} and {new.version.name} share no case",
            "Score both models on one version, with textgauge compare.",
        )
    wholes = [
        replace(one.counted, examples=one.counted.examples.with_columns(id=one.cases["id"]))
        for one in (old, new)
    ]
    before, after = (
        whole.subset(shared[rows].to_numpy().astype(np.intp))
        for whole, rows in zip(wholes, ("index", "index_right"), strict=True)
    )
    after = replace(after, placement=before.placement)
    matchup = Matchup(gather(before), gather(after))
    by_model = judge([matchup], inference, Design())[matchup]
    parts = [gather(_in_common_blocks(one)) for one in (wholes[0], before, after, wholes[1])]
    first, last = (score_part(gather(one.counted), inference) for one in (old, new))
    metrics = {}
    for name, metric in old.counted.plan.metrics.items():
        total, test_set = _amounts(metric, [part[metric] for part in parts], inference)
        metrics[name] = Split(first[name], last[name], total, by_model[name], test_set)
    return Splits(
        old=old.version.name,
        new=new.version.name,
        old_cases=len(ours),
        new_cases=len(theirs),
        shared=len(shared),
        metrics=metrics,
        notes=tuple(
            note.about(one.version.name)
            for one in (old, new)
            for note in notes_on(summarise(one.counted))
        ),
    )


def _in_common_blocks(counted: Counted) -> Counted:
    """A case, or its unit, then has one block in both versions."""
    return replace(
        counted, placement=place(counted.examples, counted.plan.unit, blocks=MOST_BLOCKS)
    )


def _amounts(metric: Metric, parts: Sequence[Blocks], inference: Inference) -> list[Amount]:
    """The total and the test set's part, by a jackknife that leaves a block out of all four."""
    values = np.array([metric.reduce(part.tally.total)[0] for part in parts])
    replicates = replicate(metric, *parts)
    numbers = np.unique(np.concatenate([one.numbers for one in replicates]))
    if (
        inference.interval == "none"
        or not metric.differentiable
        or min(map(len, parts)) < _FEWEST_BLOCKS
    ):
        return [Amount(optional(values @ signs)) for signs in (_TOTAL, _TEST_SET)]
    left_out = np.tile(values, (len(numbers), 1))
    for column, one in enumerate(replicates):
        left_out[np.searchsorted(numbers, one.numbers), column] = one.left_out()[:, 0]
    critical = quantiles.student(inference.alpha, len(numbers) - 1)

    def amount(signs: Ints) -> Amount:
        value, reach = values @ signs, critical * np.linalg.norm(deviations(left_out @ signs))
        return Amount(*map(optional, (value, value - reach, value + reach)))

    return [amount(_TOTAL), amount(_TEST_SET)]
