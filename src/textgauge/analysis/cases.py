"""From a number to the examples behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from textgauge.analysis.counted import Counted
from textgauge.analysis.errors import find_faults, headline
from textgauge.analysis.fields import as_text
from textgauge.analysis.strata import MISSING, stratifier
from textgauge.core.arrays import Bools, Floats, Ints
from textgauge.core.diagnosis import Passage, Role
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.faults import Case
from textgauge.core.metric import Metric
from textgauge.formats.cells import text_of
from textgauge.metrics import catalog

_NO_FAULTS = pl.DataFrame(
    schema={"row": pl.UInt32, "kind": pl.String, "label": pl.String, "predicted": pl.String}
)


@dataclass(frozen=True, kw_only=True)
class Filter:
    kind: str | None = None
    label: str | None = None
    """An error with this label at stake, or predicted in its place."""
    where: Mapping[str, object] = field(default_factory=dict)
    """A stratum of each field, spelt as the results spell them."""


@dataclass(frozen=True, eq=False)
class Casebook:
    """A system's examples, worst first. With a paired baseline, only those that regressed."""

    system: Counted
    baseline: Counted | None = None
    metric: str | None = None

    @cached_property
    def name(self) -> str:
        """The metric that orders the cases."""
        return headline(self.system, self.metric)

    def select(self, wanted: Filter) -> Ints:
        """The rows that pass, in order."""
        examples = self.system.examples
        keep = self._with_fault(wanted)
        for name, given in wanted.where.items():
            values, value = stratifier(name, examples).values(examples), text_of(given) or MISSING
            if value not in values:
                known = values.unique().sort()
                raise InputError(f"no example has {name} = {value}", suggest(value, known))
            keep &= (values == value).to_numpy()
        merit, errors = self._merit(self.system), _per_row(self._faults(self.system), len(keep))
        if self.baseline:
            before = self._merit(self.baseline)
            # A text with nothing to find has no score until a system errs on it.
            more_errors = errors > _per_row(self._faults(self.baseline), len(keep))
            is_new = np.isnan(merit) != np.isnan(before)
            merit = merit - before
            keep &= (merit < -1e-12) | (is_new & more_errors)
        rows = np.flatnonzero(keep)
        return rows[np.lexsort((-errors[rows], merit[rows]))]

    def table(self, rows: Ints) -> pl.DataFrame:
        """A row per case: what was asked and answered, its scores, its errors and its fields."""
        examples = self.system.examples.take(rows)
        shown = ("id", "text", "tokens", "reference", "prediction")
        columns = [examples[name] for name in shown if name in examples]
        if "id" not in examples:
            columns.insert(0, pl.Series("row", rows + 1))
        columns += (scores[rows] for scores in self.system.per_example())
        if self.baseline:
            columns.append(self.baseline.examples.prediction[rows].alias("baseline"))
            if (before := self._scores(self.baseline)) is not None:
                columns.append(pl.Series(f"baseline_{self.name}", before[rows], nan_to_null=True))
        if self._kinds:
            columns.append(self._listed(rows, "kind").list.join(", ").alias("errors"))
        taken = {column.name for column in columns}
        fields = (column for column in examples.fields if column.dtype != pl.Binary)
        return pl.DataFrame([*columns, *(c for c in fields if c.name not in taken)])

    def cases(self, rows: Ints) -> list[Case]:
        """A few cases with their evidence, to show to a person."""
        examples = self.system.examples
        inputs = examples["text"][rows] if "text" in examples else pl.Series()
        plain = (c[rows] for c in examples.fields if not c.dtype.is_nested())
        fields = [as_text(column) for column in plain if not column.equals(inputs)]
        scores, passages = self._shown(self.system, rows)
        before, earlier = self._shown(self.baseline, rows)
        kinds, labels = (self._listed(rows, column).to_list() for column in ("kind", "label"))
        return [
            Case(
                name=examples["id"][row] if "id" in examples else examples.name_of(row),
                score=scores[i],
                kinds=tuple(kinds[i]),
                labels=tuple(labels[i]),
                fields={column.name: column[i] for column in fields if column[i] is not None},
                passages=tuple(passages[i]),
                baseline_score=before[i],
                baseline_passages=tuple(p for p in earlier[i] if p.role == "prediction"),
            )
            for i, row in enumerate(rows.tolist())
        ]

    @property
    def _kinds(self) -> Sequence[str]:
        diagnosis = find_faults(self.system, self.name)
        return list(diagnosis.kinds) if diagnosis else ()

    def _faults(self, system: Counted) -> pl.DataFrame:
        diagnosis = find_faults(system, self.name)
        return diagnosis.faults if diagnosis else _NO_FAULTS

    def _with_fault(self, wanted: Filter) -> Bools:
        if wanted.kind is None and wanted.label is None:
            return np.ones(len(self.system.examples), dtype=np.bool_)
        faults = self._faults(self.system)
        if wanted.kind is not None:
            kind = wanted.kind.lower().replace("-", "_").replace(" ", "_")
            if kind not in self._kinds:
                raise InputError(
                    f"there is no kind of error {wanted.kind!r}", suggest(kind, self._kinds)
                )
            faults = faults.filter(kind=kind)
        if (label := text_of(wanted.label)) is not None:
            if label not in (known := self.system.labels()):
                raise InputError(f"there is no label {label!r}", suggest(label, known))
            faults = faults.filter(pl.any_horizontal(pl.col("label", "predicted") == label))
        return _per_row(faults, len(self.system.examples)) > 0

    def _scores(self, system: Counted) -> Floats | None:
        metric = system.plan.metrics[self.name]
        return metric.per_example(system.tally(metric))

    def _merit(self, system: Counted) -> Floats:
        """Higher is better. With no score of its own, an example goes by its errors."""
        metric, scores = system.plan.metrics[self.name], self._scores(system)
        if scores is None and metric.from_scores:
            # Scores alone make no errors, but each example has its part in the whole.
            tally = system.tally(metric)
            pull = tally.project(metric.gradient(tally.total) or {})
            scores = metric.reduce(tally.total) + tally.size * pull
        if scores is None:
            return -_per_row(self._faults(system), len(system.examples)).astype(np.float64)
        return scores if metric.higher_is_better else -scores

    def _listed(self, rows: Ints, column: str) -> pl.Series:
        """The distinct values of a column of the faults, for each row."""
        lists = (
            self._faults(self.system)
            .group_by(pl.col("row").cast(pl.Int64))
            .agg(pl.col(column).drop_nulls().unique().sort())
        )
        wanted = pl.DataFrame({"row": rows}, {"row": pl.Int64})
        return wanted.join(lists, on="row", how="left", maintain_order="left")[column].fill_null([])

    def _shown(
        self, system: Counted | None, rows: Ints
    ) -> tuple[list[float | None], Sequence[Sequence[Passage]]]:
        if system is None or not len(rows):
            return [None] * len(rows), [()] * len(rows)
        scores = self._scores(system)
        values = np.full(len(rows), np.nan) if scores is None else scores[rows]
        evidence = catalog.family(system.plan.task).evidence or _plain_evidence
        passages = evidence(system.examples.take(rows), system.plan.metrics[self.name])
        return pl.Series(values, nan_to_null=True).to_list(), passages


def _per_row(faults: pl.DataFrame, size: int) -> Ints:
    return np.bincount(faults["row"].to_numpy(), minlength=size)


def _plain_evidence(examples: Examples, _: Metric) -> Sequence[Sequence[Passage]]:
    roles: dict[str, Role] = {"text": "input", "reference": "reference", "prediction": "prediction"}
    return [
        [Passage(role, str(row[name])) for name, role in roles.items() if row.get(name) is not None]
        for row in examples.frame.iter_rows(named=True)
    ]
