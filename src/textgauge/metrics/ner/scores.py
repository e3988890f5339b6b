"""Precision, recall and F1 over entities."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.tally import Totals
from textgauge.metrics.labels.manual import label_definitions
from textgauge.metrics.labels.scores import LabelScore
from textgauge.metrics.ner.counts import EntityCounts
from textgauge.metrics.ner.entities import chunks_of


@dataclass(frozen=True, kw_only=True)
class EntityScore(LabelScore):
    match: Literal["exact", "overlap", "token"] = option(
        "exact",
        "What makes a hit, beside the type: the same start and end (exact), any shared position "
        "(overlap), or each token on its own, which for spans is each character (token).",
    )
    decode: Literal["conll", "strict"] = option(
        "conll",
        "A predicted entity whose tags break the scheme, as by starting with I-, is repaired as "
        "conlleval does (conll) or dropped (strict). The reference's are always repaired.",
    )
    scheme: Literal["auto", "io", "bio", "bioes"] = option(
        "auto",
        "What well-formed tags mark: nothing (io, also for IOB1), an entity's start (bio), or both "
        "ends (bioes, also for BILOU and BMES). auto takes the reference's.",
    )
    detected: Literal["io", "bio", "bioes"] | None = field(default=None, repr=False)

    @property
    def statistic(self) -> EntityCounts:
        scheme = (self.detected or "bio") if self.scheme == "auto" else self.scheme
        return EntityCounts(self.match, self.decode, scheme)

    def settle(self, examples: Examples) -> Self:
        if self.detected or self.scheme != "auto":
            return self
        chunks = chunks_of(examples, "reference")
        return replace(self, detected=chunks.scheme() if chunks else "bio")

    def settings(self) -> Mapping[str, object]:
        # Only strict decoding lets the scheme change a score.
        scheme = self.statistic.scheme if self.decode == "strict" else None
        return {**super().settings(), "scheme": scheme}

    def why_undefined(self, totals: Totals) -> Note:
        if totals["gold"].any() or totals["predicted"].any():
            return super().why_undefined(totals)
        return Note(
            "neither the reference nor the prediction holds an entity", "参考答案和预测中都没有实体"
        )


DEFINITIONS = label_definitions(EntityScore, "entities")
