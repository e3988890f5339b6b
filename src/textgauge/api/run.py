"""One system's result, joined to its examples and its views."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from textgauge.analysis.cases import Casebook, Filter
from textgauge.analysis.counted import Counted
from textgauge.analysis.discovery import discover
from textgauge.analysis.errors import explain
from textgauge.analysis.scoring import conclude
from textgauge.analysis.summary import summarise
from textgauge.analysis.systems import System
from textgauge.api.shown import Shown
from textgauge.core.differences import Finding
from textgauge.core.errors import InputError, suggest
from textgauge.core.faults import Errors
from textgauge.core.results import LabelScores, Score, Slice
from textgauge.inference.settings import Inference

if TYPE_CHECKING:
    from textgauge.report.terminal.layout import View


class Run(Shown):
    """What `score` returns. ``run["bleu"]`` is a `Score`; printed, it is the command's table."""

    def __init__(self, system: System, inference: Inference) -> None:
        self.system = system
        self.inference = inference
        self.result = conclude(system.summary, inference)
        self.errors: Errors | None = None
        self.discovered: tuple[Finding, ...] | None = None

    def __getitem__(self, metric: str) -> Score:
        if metric not in self.scores:
            raise KeyError(f"{metric!r} was not scored. {suggest(metric, self.scores)}")
        return self.scores[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    @property
    def n(self) -> int:
        return self.result.n

    @property
    def scores(self) -> Mapping[str, Score]:
        return self.result.scores

    @property
    def labels(self) -> Mapping[str, LabelScores]:
        return self.result.labels

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self.result.notes]

    @property
    def counted(self) -> Counted:
        return self.system.counted

    def by(self, field: str) -> Mapping[str, Slice]:
        """The scores of each value of a field or built-in feature."""
        if field in self.result.slices:
            return self.result.slices[field]
        plan = self.counted.plan.sliced(self.counted.examples, [field])
        return conclude(summarise(replace(self.counted, plan=plan)), self.inference).slices[field]

    def per_example(self) -> pl.DataFrame:
        """Each example's own scores, in the reference's order, beside its id and fields."""
        examples, scores = self.counted.examples, self.counted.per_example()
        if not scores.width:
            raise InputError("none of these metrics scores a single example", "Add one that does.")
        identity = examples["id"] if "id" in examples else pl.Series("row", range(1, self.n + 1))
        fields = examples.fields.drop(identity.name, *scores.columns, strict=False)
        return pl.DataFrame([identity, *scores, *fields])

    def cases(
        self,
        metric: str | None = None,
        *,
        kind: str | None = None,
        label: str | None = None,
        where: Mapping[str, object] | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """The examples, worst first by `metric`: those with a `kind` of error, with an error on
        a `label`, or in a stratum such as ``where={"region": "north"}``.
        """
        book = Casebook(self.counted, metric=metric)
        return book.table(book.select(Filter(kind=kind, label=label, where=where or {}))[:limit])

    def diagnose(self, metric: str | None = None) -> Errors:
        """The kinds of error, each with how much of `metric` mending it would win back."""
        errors = explain(self.counted, metric)
        if errors is None:
            raise InputError("these scores have no kinds of error", "Look at the worst cases.")
        return errors

    def discover(self) -> tuple[Finding, ...]:
        """The slices where the first metric is weakest."""
        return discover(self.counted, self.inference)

    def to_dict(self) -> dict[str, Any]:
        shape = self.result.to_dict()
        if self.errors:
            shape["errors"] = self.errors.to_dict()
        if self.discovered is not None:
            shape["discovered"] = [finding.to_dict() for finding in self.discovered]
        return shape

    def view(self) -> "View":
        from textgauge.report.terminal import differences, errors, scores

        further = [*errors.view(self.errors)] if self.errors else []
        if self.discovered is not None:
            confidence = self.inference.confidence
            further += differences.findings(self.discovered, "the rest", "slice", confidence)
        return scores.view(self.result, further)
