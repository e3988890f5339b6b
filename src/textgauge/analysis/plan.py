"""What to measure, settled once so that every slice, shard and system is measured alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from textgauge.analysis.strata import Stratifier, stratifier
from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Breakdown
from textgauge.core.metric import Metric, Statistic
from textgauge.core.spelling import Spelling
from textgauge.core.tasks import Task
from textgauge.metrics import catalog, custom

MetricLike = str | Spelling | Metric | Callable[..., Any]
Strata = Mapping[str, Mapping[str, Ints]]
"""For each field, the rows of each of its values."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    task: Task
    metrics: Mapping[str, Metric]
    """By their spelling as the user gave it."""
    breakdown: Breakdown | None = None
    stratifiers: tuple[Stratifier, ...] = ()
    unit: str | None = None
    signatures: Mapping[str, str]
    passes: Mapping[Statistic, Statistic]
    """For each statistic that a metric or the breakdown needs, the one that is counted."""

    def renamed(self, names: Mapping[str, str]) -> "Plan":
        """Just some of the metrics, as new name to old, and no breakdown."""
        return replace(
            self,
            metrics={new: self.metrics[old] for new, old in names.items()},
            signatures={new: self.signatures[old] for new, old in names.items()},
            breakdown=None,
        )

    def sliced(self, examples: Examples, by: Iterable[str], folder: Path | None = None) -> "Plan":
        known = {field.name: field for field in self.stratifiers}
        fields = (known.get(f) or stratifier(f, examples, folder) for f in dict.fromkeys(by))
        return replace(self, stratifiers=tuple(fields))

    def strata(self, examples: Examples) -> Strata:
        return {field.name: field.split(examples) for field in self.stratifiers}

    def check_same(self, other: "Plan") -> None:
        """Refuse to add up totals that were counted differently."""
        if other is not self and (differing := set(self._terms()) ^ set(other._terms())):
            raise InputError(
                f"these shards measure different things ({'; '.join(sorted(differing))})",
                "Give every shard the same options, naming the tokenizer and the bins yourself.",
            )

    def _terms(self) -> list[str]:
        return [
            self.task,
            *(f"{name}: {signature}" for name, signature in self.signatures.items()),
            *(f"slices by {field}" for field in self.stratifiers),
            f"unit {self.unit}",
        ]


def name_metrics(
    task: Task, metrics: Iterable[MetricLike], folder: Path | None = None
) -> dict[str, Metric]:
    """Each metric under the name that results will give it. This reads no data."""
    named: dict[str, Metric] = {}
    for given in metrics:
        if isinstance(given, str) and ":" in Spelling.parse(given).name:
            metric = custom.load(given, folder)
        elif isinstance(given, str | Spelling):
            metric = catalog.create(task, given, folder)
        else:
            metric = custom.as_metric(given)
        name = str(given if isinstance(given, str | Spelling) else metric)
        if named.setdefault(name, metric) != metric:
            raise InputError(f"two different metrics are called {name!r}", "Rename one.")
    return named


def make_plan(
    examples: Examples,
    metrics: Mapping[str, Metric] | None = None,
    *,
    by: Sequence[str] = (),
    unit: str | None = None,
    folder: Path | None = None,
) -> Plan:
    """Settle the metrics, or else the task's usual ones, and the slices on these examples."""
    family = catalog.family(examples.task)
    chosen = metrics or name_metrics(examples.task, family.defaults(examples))
    settled = {name: metric.settle(examples) for name, metric in chosen.items()}
    breakdown = family.breakdown(examples, list(settled.values())) if family.breakdown else None
    tabled = breakdown.columns.values() if breakdown else ()
    return Plan(
        task=examples.task,
        metrics=settled,
        breakdown=breakdown,
        passes=_fuse(metric.statistic for metric in (*settled.values(), *tabled)),
        unit=unit,
        signatures={name: metric.signature(examples.settings) for name, metric in settled.items()},
    ).sliced(examples, by, folder)


def _fuse(statistics: Iterable[Statistic]) -> dict[Statistic, Statistic]:
    passes: dict[Statistic, Statistic] = {}
    for statistic in statistics:
        if statistic in passes:
            continue
        passes[statistic] = statistic
        for earlier in dict.fromkeys(passes.values()):
            if earlier != statistic and (fused := earlier.fuse(statistic)) is not None:
                passes = {k: fused if v in {earlier, statistic} else v for k, v in passes.items()}
                break
    return passes
