"""New queries from recent traffic, in the traffic's own proportions, written for labelling."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats.frozen import CORE, Manifest
from textgauge.formats.labelling import tool_of, write_for_labelling
from textgauge.testset.cases import OWN, Cases, ids_for
from textgauge.testset.duplicates import Likeness, bare
from textgauge.testset.tokens import tokens_like
from textgauge.testset.traffic import LINES, Log, Traffic, sample
from textgauge.testset.training import texts_in
from textgauge.text.normalize import nfc

LARGEST_SIZE = 20_000
POOLS = (40_000, 1_000_000)
"""How many distinct queries are held: the second only if the first were nearly all duplicates."""

_STRATUM, _BARE = "_stratum", "_bare"


@dataclass(frozen=True)
class Stratum:
    values: Mapping[str, str | None]
    share: float
    """Of the window's traffic."""
    drawn: int


@dataclass(frozen=True, kw_only=True)
class Batch:
    version: str
    task: ScoredTask
    files: tuple[Path, ...]
    first_day: dt.date
    last_day: dt.date
    lines: int
    """Of the log, in that window."""
    drawn: int
    seed: int
    strata: tuple[Stratum, ...]
    left_out: Mapping[str, int]
    """Of the distinct queries that were looked at, how many were like those of each source."""
    notes: tuple[Note, ...]


def refresh(
    manifest: Manifest,
    log: Log,
    output: Path,
    *,
    size: int,
    by: Sequence[str],
    exclude: Sequence[Any],
    likeness: Likeness,
    seed: int,
    task: ScoredTask | None,
) -> Batch:
    if not 1 <= size <= LARGEST_SIZE:
        raise InputError(f"the size cannot be {size}", f"Give 1 to {LARGEST_SIZE:,}.")
    if taken := {*by} & {*OWN, "suggestion"}:
        raise InputError(f"{min(taken)} is no field to draw by", "Name one such as the region.")
    tool_of(output)
    version = manifest.version()
    parts = Cases.every_part(manifest, version, task)
    core, held = parts[CORE], Cases.together(list(parts.values()))
    known = {"set": bare(held.texts.drop_nulls())}
    if exclude:
        known["excluded"] = pl.concat(bare(texts) for one in exclude for texts in texts_in(one))
    for pool in POOLS:
        traffic = sample(log, pool, by=by, fields=core.fields, seed=seed, distinct=True)
        draw = _Draw(traffic, by, known, likeness, seed)
        chosen = draw.take(size)
        if len(chosen) == size or traffic.is_whole:
            break
    if chosen.is_empty():
        problem = "every recent query is like one that the set or an excluded file holds"
        raise InputError(problem, "Give more --days, or a higher --similarity.")
    texts = nfc(chosen["text"].str.strip_chars())
    items = chosen.select(ids_for(texts), texts, pl.exclude("text", _STRATUM, _BARE))
    if core.task == "tagging":
        items = items.with_columns(tokens=tokens_like(core, items["text"]))
    if core.task == "classification" and core.has_lists:
        items = items.with_columns(suggestion=pl.lit(None, pl.List(pl.String)))
    drawn = np.bincount(chosen[_STRATUM], minlength=len(draw.strata))
    strata = tuple(
        Stratum({name: row[name] for name in by}, row[LINES] / traffic.lines, int(count))
        for row, count in zip(draw.strata.iter_rows(named=True), drawn, strict=True)
    )
    return Batch(
        version=version.name,
        task=core.task,
        files=tuple(write_for_labelling(core.task, items, output, labels=held.labels)),
        first_day=log.first_day,
        last_day=log.date,
        lines=traffic.lines,
        drawn=len(chosen),
        seed=seed,
        strata=strata if by else (),
        left_out=draw.left_out,
        notes=(*traffic.notes, *_notes(strata, size, held)),
    )


def apportion(size: int, weights: Ints, most: Ints, chance: float) -> Ints:
    """`size` in proportion to `weights`, with none over its `most`.

    `chance`, from 0 to 1, rounds the shares so that each is right on average. Rounding to the
    nearest would never draw from the many small strata.
    """
    is_full = most == 0
    while not is_full.all():
        free = np.where(is_full, 0, weights)
        shares, whole = (size - most[is_full].sum()) * free, free.sum()
        if not (is_over := shares > most * whole).any():
            given = np.diff((shares.cumsum() + int(chance * whole)) // whole, prepend=0)
            return np.where(is_full, most, given)
        is_full |= is_over
    return most


class _Draw:
    """Goes down each stratum's queries, testing only as many for near duplicates as it needs."""

    def __init__(
        self,
        traffic: Traffic,
        by: Sequence[str],
        known: Mapping[str, pl.Series],
        likeness: Likeness,
        seed: int,
    ) -> None:
        self.chance = Random(seed).random()
        self.strata = traffic.strata.sort(LINES, *by, descending=[True, *[False] * len(by)])
        self.known = {source: texts.unique(maintain_order=True) for source, texts in known.items()}
        self.left_out = dict.fromkeys([*known, "batch"], 0)
        self.likeness = likeness
        queries = traffic.queries.with_columns(bare(traffic.queries["text"]).alias(_BARE))
        numbers = self.strata.drop(LINES).with_row_index(_STRATUM)
        self.waiting = (
            queries.join(numbers, by, maintain_order="left", nulls_equal=True)
            if by
            else queries.with_columns(pl.lit(0, pl.UInt32).alias(_STRATUM))
        )
        self.passed = self.waiting.clear()

    def take(self, size: int) -> pl.DataFrame:
        # Each round looks further ahead, so that a log of mostly duplicates takes few of them.
        reach = 1
        while True:
            passed, waiting = self._sizes(self.passed), self._sizes(self.waiting)
            lines = self.strata[LINES].to_numpy().astype(np.int64)
            quotas = apportion(size, lines, passed + waiting, self.chance)
            if not (lacking := np.maximum(quotas - passed, 0)).any():
                return self.passed.filter(self._first(quotas))
            is_next = self._first(reach * (lacking + lacking // 4 + (lacking > 0)))
            self._test(self.waiting.filter(is_next))
            self.waiting, reach = self.waiting.filter(~is_next), min(2 * reach, 64)

    def _test(self, queries: pl.DataFrame) -> None:
        for source, known in (*self.known.items(), ("batch", self.passed[_BARE])):
            fresh = queries.filter(~pl.col(_BARE).is_in(known.implode()))
            fresh = fresh.filter(~self.likeness.near_any(fresh[_BARE], known))
            if source == "batch":
                fresh = fresh.unique(_BARE, keep="first", maintain_order=True)
                fresh = fresh.filter(~self.likeness.near_earlier(fresh[_BARE]))
            self.left_out[source] += len(queries) - len(fresh)
            queries = fresh
        self.passed = pl.concat([self.passed, queries])

    def _sizes(self, queries: pl.DataFrame) -> Ints:
        return np.bincount(queries[_STRATUM].to_numpy(), minlength=len(self.strata))

    @staticmethod
    def _first(counts: Ints) -> pl.Expr:
        """Picks so many of each stratum."""
        return pl.int_range(pl.len()).over(_STRATUM) < pl.lit(pl.Series(counts)).gather(
            pl.col(_STRATUM)
        )


def _notes(strata: Sequence[Stratum], size: int, held: Cases) -> Iterator[Note]:
    drawn = sum(stratum.drawn for stratum in strata)
    if drawn < size:
        yield Note(
            "only {drawn:,} of the {size:,} queries could be drawn; the log has no more new ones",
            "只抽到 {drawn:,} 条查询（目标 {size:,} 条），日志中已没有更多新查询",
            drawn=drawn,
            size=size,
        )
    if short := [s for s in strata if s.drawn + 1 <= s.share * drawn]:
        yield Note(
            "{count:stratum has too few new queries for its|strata have too few new queries for "
            "their} share of the traffic (first: {first})",
            "{count:,} 个分层的新查询不足，未达到其流量占比（首个：{first}）",
            count=len(short),
            first=", ".join(map(str, short[0].values.values())),
        )
    if held.texts.has_nulls():
        yield Note(
            "{count:case of the set has|cases of the set have} no text to find duplicates of; "
            "give the file of its texts with --exclude",
            "测试集中有 {count:,} 条样本没有文本，无法去重；请用 --exclude 指定文本所在的文件",
            count=held.texts.null_count(),
        )
