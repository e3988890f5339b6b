"""Entities found, predicted and wanted, per type."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.labels.counts import LabelCounts, label_tally
from textgauge.metrics.ner.entities import Side, chunks_of, entities
from textgauge.metrics.spans.matching import Pairs, match_exact, match_overlap
from textgauge.metrics.spans.table import Spans
from textgauge.text.tags import Scheme

Match = Literal["exact", "overlap", "token"]
Decode = Literal["conll", "strict"]


@dataclass(frozen=True)
class EntityCounts(LabelCounts):
    match: Match
    decode: Decode
    scheme: Scheme

    def sides(self, examples: Examples) -> tuple[Spans, Spans]:
        """The things to be matched, of the reference and of the prediction."""
        gold, predicted = entities(examples, self.scheme if self.decode == "strict" else "io")
        if self.match == "token":
            return gold.positions(), predicted.positions()
        return gold, predicted

    def hits(self, gold: Spans, predicted: Spans) -> Pairs:
        return (match_overlap if self.match == "overlap" else match_exact)(gold, predicted)

    def count(self, examples: Examples) -> Tally:
        gold, predicted = self.sides(examples)
        found = self.hits(gold, predicted).reference
        return label_tally(
            len(examples),
            gold.labels,
            hits=Entries(gold.label[found], gold.row[found]),
            predicted=Entries(predicted.label, predicted.row),
            gold=Entries(gold.label, gold.row),
            malformed_gold=self._malformed(examples, "reference"),
            malformed=self._malformed(examples, "prediction"),
        )

    def notes(self, totals: Totals) -> Iterable[Note]:
        yield from super().notes(totals)
        scheme = self.scheme.upper()
        if count := round(totals["malformed_gold"][0]):
            yield Note(
                "{count:entity of the reference is|entities of the reference are} not valid "
                "{scheme}: repaired as conlleval does, and kept",
                "参考答案中 {count:,} 个实体不符合 {scheme} 规则，已按 conlleval 修复并保留",
                count=count,
                scheme=scheme,
            )
        if (count := round(totals["malformed"][0])) and self.decode == "conll":
            yield Note(
                "{count:predicted entity is|predicted entities are} not valid {scheme}: "
                "repaired as conlleval does (decode=strict drops them)",
                "{count:,} 个预测实体不符合 {scheme} 规则，已按 conlleval 的规则修复"
                "（decode=strict 会将其丢弃）",
                count=count,
                scheme=scheme,
            )
        elif count:
            yield Note(
                "{count:predicted entity is|predicted entities are} not valid {scheme}: dropped "
                "by decode=strict (if the prediction uses another scheme, name it with scheme=)",
                "{count:,} 个预测实体不符合 {scheme} 规则，已被 decode=strict 丢弃"
                "（若预测使用其他标注体系，请用 scheme= 指定）",
                count=count,
                scheme=scheme,
            )

    def _malformed(self, examples: Examples, side: Side) -> Count:
        chunks = chunks_of(examples, side)
        if chunks is None:
            return np.zeros(len(examples), np.int64)
        return np.bincount(chunks.row[~chunks.well_formed(self.scheme)], minlength=len(examples))
