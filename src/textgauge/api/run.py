"""One system's result, joined to its examples and its views."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from textgauge.analysis.counted import Counted
from textgauge.analysis.scoring import conclude
from textgauge.analysis.summary import summarise
from textgauge.core.errors import InputError, suggest
from textgauge.core.results import LabelScores, Score, Slice
from textgauge.inference.settings import Inference


class Run:
    """What `score` returns. ``run["bleu"]`` is a `Score`; printed, it is the command's table."""

    def __init__(self, counted: Counted, inference: Inference, name: str = "") -> None:
        self.name = name
        self.counted = counted
        self.inference = inference
        self.result = conclude(summarise(counted), inference)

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

    def to_dict(self) -> dict[str, Any]:
        """The shape of the command's ``--json``."""
        return self.result.to_dict()

    def __repr__(self) -> str:
        from textgauge.report.terminal import layout, scores

        return layout.as_text(scores.view(self.result))

    def _repr_html_(self) -> str:
        from textgauge.report.terminal import layout, scores

        return layout.as_html(scores.view(self.result))
