"""Agreement between raters. A row is an item, and its prediction lists all of its ratings.

A rating's `label` is text, or `SPANS`. Where the setting ``order`` is present, the labels are an
Enum whose categories run from low to high.
"""

from collections.abc import Sequence

from textgauge.core.examples import Examples
from textgauge.core.family import Breakdown, Family
from textgauge.core.metric import Metric
from textgauge.metrics.agree.labels import BY_LABEL
from textgauge.metrics.agree.spans import SpanF1, by_type
from textgauge.metrics.agree.votes import Votes, has_spans

MOST_STEPS_TABLED = 101
"""A scale with more values than this is a continuous one, and gets no row per value."""


def _defaults(examples: Examples) -> Sequence[str]:
    if has_spans(examples):
        return ("span_f1", "span_f1(match=overlap)")
    votes = Votes.of(examples)
    two_raters = votes.ratings.struct.field("rater").n_unique() <= 2
    if "order" in examples.settings:
        return ("cohen_kappa(weights=quadratic)", "alpha(level=ordinal)", "gwet_ac", "agreement")
    values = votes.labels["value"]
    # Whole numbers may be the codes of categories. Fractions cannot.
    if not values.has_nulls() and (values != values.round()).any():
        return ("alpha(level=interval)", "cohen_kappa(weights=quadratic)", "agreement")
    kappas = ("cohen_kappa", "alpha") if two_raters else ("alpha", "fleiss_kappa")
    return (*kappas, "gwet_ac", "agreement")


def _breakdown(examples: Examples, metrics: Sequence[Metric]) -> Breakdown | None:
    if has_spans(examples):
        return by_type(next((m.match for m in metrics if isinstance(m, SpanF1)), "exact"))
    values = Votes.of(examples).labels["value"]
    return BY_LABEL if values.has_nulls() or len(values) <= MOST_STEPS_TABLED else None


FAMILY = Family(defaults=_defaults, breakdown=_breakdown)
