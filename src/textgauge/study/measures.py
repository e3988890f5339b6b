"""A study's arrays as the examples that the engine scores. The case is always the unit."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from textgauge.analysis.counted import count
from textgauge.analysis.plan import make_plan
from textgauge.analysis.scoring import score_part
from textgauge.analysis.summary import Part, gather
from textgauge.core.arrays import Floats, ratio
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.results import Score
from textgauge.inference.settings import Inference
from textgauge.metrics.agree.correlation import CORRELATIONS
from textgauge.text.lists import nest


def part_of(examples: Examples, metrics: Mapping[str, Metric], unit: str | None = None) -> Part:
    return gather(count(make_plan(examples, metrics, unit=unit), examples))


def agreement(
    ratings: Floats, cases: Sequence[str], metrics: Mapping[str, Metric], inference: Inference
) -> dict[str, Score]:
    """`ratings` has a row for each rater and a column for each item. NaN is unrated."""
    item, rater = np.nonzero(~np.isnan(ratings.T))
    votes = pl.DataFrame({"rater": rater, "label": ratings[rater, item].astype(np.int64)})
    lists = nest(votes.cast(pl.String).to_struct(), np.bincount(item, minlength=len(cases)))
    examples = Examples("agree", lists.to_frame("prediction"), pl.DataFrame({"case": cases}))
    return score_part(part_of(examples, metrics, _unit(cases)), inference)


def correlations(
    first: Floats,
    second: Floats,
    cases: Sequence[str],
    inference: Inference,
    kinds: Sequence[Metric] = CORRELATIONS,
) -> dict[str, Score]:
    """Over the items that have both numbers."""
    both = ~np.isnan(first + second)
    frame = pl.DataFrame({"prediction": first, "reference": second}).filter(both)
    examples = Examples("ratings", frame, pl.DataFrame({"case": cases}).filter(both))
    metrics = {metric.name: metric for metric in kinds}
    return score_part(part_of(examples, metrics, _unit(cases)), inference)


def mean_of_rated(scores: Floats, axis: int = 0) -> Floats:
    """The mean of what is not NaN; NaN where nothing is rated."""
    return ratio(np.nansum(scores, axis), (~np.isnan(scores)).sum(axis))


def _unit(cases: Sequence[str]) -> str | None:
    return "case" if len(set(cases)) < len(cases) else None
