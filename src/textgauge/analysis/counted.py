"""One system's examples, each with its counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from textgauge.analysis.fields import as_text, require_field
from textgauge.analysis.plan import Plan
from textgauge.core.arrays import Ints
from textgauge.core.diagnosis import Diagnosis
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.tally import Tally
from textgauge.inference.blocks import Placement


@dataclass(frozen=True, eq=False)
class Counted:
    plan: Plan
    examples: Examples
    tallies: Mapping[Statistic, Tally]
    placement: Placement
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict, init=False, repr=False)
    """Those made so far, for a report asks for each several times."""

    def tally(self, metric: Metric) -> Tally:
        return self.tallies[self.plan.passes[metric.statistic]]

    def subset(self, rows: Ints) -> "Counted":
        """Some of the examples, as a test set of their own."""
        examples = replace(self.examples.take(rows), notes=self.examples.notes)
        tallies = {s: replace(tally.take(rows), whole=None) for s, tally in self.tallies.items()}
        return Counted(self.plan, examples, tallies, place(examples, self.plan.unit))

    def noting(self, note: Note) -> "Counted":
        return replace(self, examples=replace(self.examples, notes=(*self.examples.notes, note)))

    def labels(self) -> list[str]:
        """Every label that was counted, of the reference or predicted."""
        found = (tally.keys["label"] for tally in self.tallies.values() if "label" in tally.keys)
        return sorted({label for labels in found for label in labels.drop_nulls().unique()})

    def per_example(self) -> pl.DataFrame:
        """A column for each metric that gives one example a score."""
        columns = {name: m.per_example(self.tally(m)) for name, m in self.plan.metrics.items()}
        defined = {name: values for name, values in columns.items() if values is not None}
        return pl.DataFrame(defined, nan_to_null=True)


def count(plan: Plan, examples: Examples, placement: Placement | None = None) -> Counted:
    placement = placement or place(examples, plan.unit)
    tallies = {s: s.count(examples) for s in dict.fromkeys(plan.passes.values())}
    return Counted(plan, examples, tallies, placement)


def place(
    examples: Examples, unit: str | None, *, blocks: int | None = None, start: int = 0
) -> Placement:
    """Find each example's independent unit. A shard gives `blocks` and its own `start`."""
    if unit is None:
        identity = examples["id"] if "id" in examples else range(start, start + len(examples))
        return Placement.of(identity, clustered=False, blocks=blocks)
    names = as_text(require_field(examples, unit))
    if names.has_nulls():
        raise examples.error_at(
            names.is_null().arg_true()[0], f"{unit!r} is blank", "Give every example its unit."
        )
    return Placement.of(names, clustered=True, blocks=blocks)
