"""Which kinds of error a system makes, and how much of the score each one costs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.analysis.counted import Counted
from textgauge.analysis.verdicts import optional
from textgauge.core.diagnosis import Diagnosis
from textgauge.core.errors import InputError, suggest
from textgauge.core.faults import Cost, Errors
from textgauge.core.tally import share_keys
from textgauge.metrics import catalog

_MOST_LABELS = 12
_MOST_CONFUSIONS = 10


def headline(system: Counted, metric: str | None = None) -> str:
    """The metric that errors are found and priced by: the first that reads the answers."""
    metrics = system.plan.metrics
    if metric and metric not in metrics:
        raise InputError(f"{metric!r} was not scored", suggest(metric, metrics))
    return metric or min(metrics, key=lambda name: metrics[name].from_scores)


def find_faults(system: Counted, metric: str) -> Diagnosis | None:
    diagnose = catalog.family(system.plan.task).diagnose
    if diagnose is None or system.plan.metrics[metric].from_scores:
        return None
    if metric not in system.diagnoses:
        system.diagnoses[metric] = diagnose(system.examples, system.plan.metrics[metric])
    return system.diagnoses[metric]


def explain(system: Counted, metric: str | None = None, *, by_label: bool = True) -> Errors | None:
    """The system's errors, if its task has kinds of them."""
    name = headline(system, metric)
    diagnosis = find_faults(system, name)
    if diagnosis is None:
        return None

    def costs(faults: pl.DataFrame, keys: list[str], most: int | None = None) -> dict[Any, Cost]:
        found = {}
        for key, group in _largest_groups(faults.drop_nulls(keys), keys, most).items():
            gain = _gain(system, name, diagnosis, group)
            found[key] = Cost(count=group.height, share=group.height / faults.height, gain=gain)
        return dict(
            sorted(found.items(), key=lambda entry: (-(entry[1].gain or 0), -entry[1].count))
        )

    faults = diagnosis.faults
    errors = Errors(
        metric=name,
        scale=system.plan.metrics[name].scale,
        meanings=diagnosis.kinds,
        kinds=costs(faults, ["kind"]),
    )
    if not by_label:
        return errors
    labelled = _largest_groups(faults.drop_nulls("label"), ["label"], _MOST_LABELS)
    confused = faults.with_columns(
        pl.when(pl.col("label") != pl.col("predicted")).then("predicted")
    )
    return replace(
        errors,
        labels={label: costs(group, ["kind"]) for label, group in labelled.items()},
        confusions=costs(confused, ["label", "predicted"], _MOST_CONFUSIONS),
    )


def _largest_groups(
    faults: pl.DataFrame, keys: list[str], most: int | None
) -> Mapping[Any, pl.DataFrame]:
    sizes = (
        faults.group_by(keys).len().sort(["len", *keys], descending=[True, *[False] * len(keys)])
    )
    return {
        key if len(key) > 1 else key[0]: faults.filter(**dict(zip(keys, key, strict=True)))
        for key in sizes.select(keys).rows()[:most]
    }


def _gain(system: Counted, name: str, diagnosis: Diagnosis, faults: pl.DataFrame) -> float | None:
    """Only the mended examples are counted again."""
    metric = system.plan.metrics[name]
    tally = system.tally(metric)
    rows = faults["row"].unique().sort().to_numpy()
    mended = system.plan.passes[metric.statistic].count(diagnosis.repair(faults))
    whole, before, after = (t.total for t in share_keys([tally, tally.take(rows), mended]))
    repaired = whole.derive(lambda count: whole[count] - before[count] + after[count])
    change = float(metric.reduce(repaired)[0] - metric.reduce(whole)[0])
    return optional(change if metric.higher_is_better else -change)
