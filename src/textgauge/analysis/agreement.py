"""What an agreement task adds to a score: pairs of raters, and bands."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import polars as pl

from textgauge.analysis.counted import Counted, count
from textgauge.analysis.plan import Plan
from textgauge.analysis.scoring import conclude, score_part
from textgauge.analysis.summary import gather, summarise
from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.core.results import LabelScores, Score, Slice
from textgauge.inference.settings import Inference
from textgauge.metrics.agree.disagreement import Coefficient
from textgauge.metrics.agree.kappa import GwetAC
from textgauge.metrics.agree.spans import SpanF1
from textgauge.metrics.agree.votes import Votes, coded, has_spans
from textgauge.text.lists import flatten

Band = Literal["good", "needs review", "unusable"]

MOST_PAIRS = 120
MOST_RATERS_PAIRED = 200
LOPSIDED = 0.85
"""When one label has this share of the ratings, kappa and alpha are low for few disagreements."""


@dataclass(frozen=True)
class Bands:
    good: float = 0.8
    """From here up."""
    unusable: float = 0.6
    """Below this."""

    def __post_init__(self) -> None:
        if not -1 <= self.unusable <= self.good <= 1:
            raise InputError(
                f"the bands cannot be good from {self.good:g} and unusable under {self.unusable:g}",
                "Give numbers up to 1, with --unusable no higher than --good.",
            )

    def of(self, metric: Metric, score: Score) -> Band | None:
        """None for an undefined score, and for raw agreement, which chance alone can make high."""
        if score.value is None or not isinstance(metric, Coefficient | GwetAC | SpanF1):
            return None
        return self.at(score.value)

    def at(self, value: float) -> Band:
        value = round(value, 12)
        if value >= self.good:
            return "good"
        return "unusable" if value < self.unusable else "needs review"


@dataclass(frozen=True)
class Pair(Slice):
    """Two raters' agreement on the items that both rated."""

    raters: tuple[str, str]

    def to_dict(self) -> dict[str, Any]:
        return {"raters": list(self.raters), **super().to_dict()}


def rating_rows(examples: Examples) -> pl.DataFrame:
    """A row per rating: its item's `row` among the examples, its `rater` and its `label`."""
    ratings, sizes = flatten(examples.prediction)
    return ratings.struct.unnest().with_columns(row=np.repeat(np.arange(len(sizes)), sizes))


def shared_items(examples: Examples) -> Examples:
    """The items that have two ratings or more, with a note on the others."""
    shared = examples.prediction.list.len() > 1
    if shared.all():
        return examples
    if not shared.any():
        raters = rating_rows(examples)["rater"].unique(maintain_order=True)
        raise InputError(
            f"no item has two ratings (the raters are: {listing(raters)})",
            "Agreement needs two raters to rate the same items. Items are compared as text.",
            file=", ".join(source.name for source in examples.inputs),
        )
    note = Note(
        "{count:item has|items have} only one rating, and went unused (first: {first})",
        "{count:,} 个条目只有一个评分，未计入（首个：{first}）",
        count=int((~shared).sum()),
        first=examples.name_of((~shared).arg_true()[0]),
    )
    return replace(examples.take(shared.arg_true().to_numpy()), notes=(*examples.notes, note))


def cautions(examples: Examples, metrics: Mapping[str, Metric]) -> Iterator[Note]:
    """Where the labels themselves make these metrics easy to misread."""
    if has_spans(examples):
        return
    votes = Votes.of(examples)
    labels, counts = votes.labels, np.bincount(votes.cells.label, votes.cells.n)
    coefficients = [metric for metric in metrics.values() if isinstance(metric, Coefficient)]
    if coefficients and LOPSIDED <= (share := counts.max() / counts.sum()) < 1:
        yield Note(
            "{share:.0%} of the ratings are {label!r}, which makes kappa and alpha low even for "
            "few disagreements: read them beside agreement and gwet_ac",
            "{share:.0%} 的评分都是 {label!r}，即使分歧很少 kappa 和 alpha 也会偏低，"
            "请结合 agreement 和 gwet_ac 判断",
            share=share,
            label=labels["label"][int(counts.argmax())],
        )
    if "order" in examples.settings:
        return
    values = labels["value"].drop_nulls()
    if len(values) > 2 and coefficients and all(m.distance == "none" for m in coefficients):
        yield Note(
            "the numbers are read as categories, so a near miss is a full disagreement; for a "
            "scale use alpha(level=ordinal) or cohen_kappa(weights=quadratic)",
            "数字按类别处理，相差一级也算完全不一致；若是量表，请使用 alpha(level=ordinal) "
            "或 cohen_kappa(weights=quadratic)",
        )
    if values.min() == -1:
        yield Note(
            "-1 is read as a label; if it means that a rater abstained, give --missing=-1",
            "-1 被当作一个标签；若它表示弃权，请加上 --missing=-1",
        )


def pair_examples(examples: Examples) -> Iterator[tuple[tuple[str, str], Ints, Examples]]:
    """For each pair of raters: their names, the rows that both rated, and those items with just
    their two ratings. In a crowd, only the `MOST_PAIRS` pairs that share the most items."""
    ratings, sizes = flatten(examples.prediction)
    row = np.repeat(np.arange(len(sizes)), sizes)
    names, rater = coded(ratings.struct.field("rater"))
    by_rater = np.split(np.argsort(rater, kind="stable"), np.bincount(rater).cumsum()[:-1])
    for first, second in _busiest_pairs([row[own] for own in by_rater], len(sizes)):
        ours, theirs = by_rater[first], by_rater[second]
        found = np.searchsorted(row[theirs], row[ours]).clip(max=len(theirs) - 1)
        both = row[theirs[found]] == row[ours]
        couples = ratings.gather(np.stack([ours[both], theirs[found[both]]], axis=1).ravel())
        frame = couples.reshape((-1, 2)).arr.to_list().to_frame("prediction")
        pair = Examples("agree", frame, settings=examples.settings)
        yield (names[first], names[second]), row[ours[both]], pair


def untabled(plan: Plan) -> Plan:
    """Without the table of labels, which costs more to count than most scores."""
    statistics = [metric.statistic for metric in plan.metrics.values()]
    return replace(plan, breakdown=None, passes={s: plan.passes[s] for s in statistics})


def score_labels(counted: Counted, plan: Plan, inference: Inference) -> Mapping[str, LabelScores]:
    """The table that `untabled` left out of the plan."""
    lacking = {s: s.count(counted.examples) for s in {*plan.passes.values()} - {*counted.tallies}}
    plan = replace(plan, metrics={}, stratifiers=())
    tabled = replace(counted, plan=plan, tallies={**counted.tallies, **lacking})
    return conclude(summarise(tabled), inference).labels


def score_pairs(counted: Counted, inference: Inference) -> tuple[Pair, ...]:
    pairs = []
    for raters, rows, examples in pair_examples(counted.examples):
        part = gather(count(counted.plan, examples, counted.placement.take(rows)))
        pairs.append(Pair(part.n, part.units, score_part(part, inference), raters))
    return tuple(pairs)


def _busiest_pairs(rows: list[Ints], size: int) -> list[tuple[int, int]]:
    busiest = sorted(sorted(range(len(rows)), key=lambda r: -len(rows[r]))[:MOST_RATERS_PAIRED])
    rated = {}
    for rater in busiest:
        mask = np.zeros(size, np.bool_)
        mask[rows[rater]] = True
        rated[rater] = int.from_bytes(np.packbits(mask).tobytes())
    shared = {(a, b): (rated[a] & rated[b]).bit_count() for a, b in combinations(busiest, 2)}
    # Among equals, neighbours first: that spreads the pairs over all raters.
    most = sorted(shared, key=lambda pair: (-shared[pair], pair[1] - pair[0]))[:MOST_PAIRS]
    return sorted(pair for pair in most if shared[pair])
