"""How far a test set has drifted from the traffic that it stands for."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import hypot, log
from typing import Any

import numpy as np
import polars as pl

from textgauge.analysis.fields import as_text
from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError, listing, suggest
from textgauge.core.notes import Note
from textgauge.formats.frozen import CORE, Manifest, Version, address_of
from textgauge.inference.proportions import wilson
from textgauge.testset.cases import Cases
from textgauge.testset.traffic import Log, sample
from textgauge.text.jieba import segment

STALE_DAYS = 90
STALE_SHIFT = 0.10
"""Of one value's share, if its interval also excludes 0."""
STALE_NEW_WORDS = 0.05
"""The share of the queries that hold a frequent new word."""
SAMPLE = 20_000
MOST_VALUES = 50
MOST_WORDS = 20
LENGTH = "length"

_ALPHA = 0.05


@dataclass(frozen=True)
class Shift:
    """One value's share of the traffic less its share of the set."""

    value: str
    in_set: float
    in_traffic: float
    difference: float
    low: float
    high: float
    """The intervals of a field's values hold together, at 95%."""

    @property
    def is_stale(self) -> bool:
        return abs(self.difference) >= STALE_SHIFT and not self.low <= 0 <= self.high


@dataclass(frozen=True)
class Word:
    word: str
    share: float
    """Of the queries."""
    example: str


@dataclass(frozen=True, kw_only=True)
class Drift:
    first_day: dt.date
    last_day: dt.date
    lines: int
    sampled: int
    fields: Mapping[str, tuple[Shift, ...]]
    """Largest first. `LENGTH` is among them, in the set's quartiles."""
    median_lengths: tuple[float, float] | None = None
    """The set's and the traffic's, in characters."""
    new_words: tuple[Word, ...] = ()
    with_new_words: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Rot:
    version: str
    cases: int | None
    last_refreshed: dt.date
    age_days: int
    drift: Drift | None
    stale: bool
    reasons: tuple[Note, ...]
    notes: tuple[Note, ...]


def staleness(reference: Any, today: dt.date, log: Any = None) -> tuple[Note, ...]:
    """Why ``FOLDER@VERSION`` needs a refresh. Nothing if it is fresh, or is no frozen version.

    `log` is a traffic log with the usual column names.
    """
    if (address := address_of(reference)) is None:
        return ()
    manifest = Manifest.read(address[0])
    recent = None if log is None else Log(source=log, date=today)
    return measure_rot(manifest, manifest.version(address[1]), today, recent).reasons


def measure_rot(
    manifest: Manifest,
    version: Version,
    today: dt.date,
    recent: Log | None,
    *,
    by: Sequence[str] = (),
    seed: int = 0,
) -> Rot:
    """Its age runs from the last release that added cases."""
    lineage = manifest.versions[: manifest.versions.index(version) + 1]
    refreshed = next((v for v in reversed(lineage) if v.added != 0), lineage[0]).date
    age = (today - refreshed).days
    drift, notes = (None, ()) if recent is None else _drift(manifest, version, recent, by, seed)
    reasons = tuple(_reasons(version.name, age, drift))
    return Rot(
        version=version.name,
        cases=version.parts[CORE].cases,
        last_refreshed=refreshed,
        age_days=age,
        drift=drift,
        stale=bool(reasons),
        reasons=reasons,
        notes=notes,
    )


def _drift(
    manifest: Manifest, version: Version, recent: Log, by: Sequence[str], seed: int
) -> tuple[Drift, tuple[Note, ...]]:
    parts = Cases.every_part(manifest, version)
    core = parts[CORE]
    for name in by:
        if name not in core.fields:
            raise InputError(f"the set has no field {name!r}", suggest(name, core.fields))
    fields = by or [name for name in core.fields if core[name].n_unique() <= MOST_VALUES]
    traffic = sample(recent, SAMPLE, by=by, fields=fields, seed=seed)
    queries = traffic.queries
    # Cases from before a field was kept are blank in it, which is no drift.
    shifts = {
        name: _shifts(*sides)
        for name in fields
        if name in queries
        and all(map(len, sides := (as_text(core[name]).drop_nulls(), queries[name].drop_nulls())))
    }
    drift = Drift(
        first_day=recent.first_day,
        last_day=recent.date,
        lines=traffic.lines,
        sampled=len(queries),
        fields=shifts,
    )
    if not len(texts := core.texts.drop_nulls()):
        note = Note(
            "the set holds no texts, so lengths and words are not compared",
            "测试集没有文本，未比较长度与用词",
        )
        return drift, (*traffic.notes, note)
    # Without spaces, joined tokens are as long as the text that they came from.
    ours, theirs = (t.str.count_matches(r"\S").to_numpy() for t in (texts, queries["text"]))
    known = pl.concat(part.texts.drop_nulls() for part in parts.values())
    words, share = _new_words(known, queries["text"])
    return replace(
        drift,
        fields={**shifts, LENGTH: _length_shifts(ours, theirs)},
        median_lengths=(float(np.median(ours)), float(np.median(theirs))),
        new_words=words[:MOST_WORDS],
        with_new_words=share,
    ), traffic.notes


def _shifts(ours: pl.Series, theirs: pl.Series) -> tuple[Shift, ...]:
    """Newcombe's interval for each difference of two shares, with Bonferroni's correction."""
    counts = [dict(side.value_counts(name="\0").rows()) for side in (ours, theirs)]
    values = sorted({*counts[0], *counts[1]})
    found = []
    for value in values:
        a, b = counts[0].get(value, 0) / len(ours), counts[1].get(value, 0) / len(theirs)
        lows, highs = wilson([a, b], [len(ours), len(theirs)], _ALPHA / len(values))
        below, above = hypot(b - lows[1], highs[0] - a), hypot(highs[1] - b, a - lows[0])
        found.append(Shift(value, a, b, b - a, b - a - below, b - a + above))
    return tuple(sorted(found, key=lambda shift: -abs(shift.difference))[:MOST_VALUES])


def _length_shifts(ours: Ints, theirs: Ints) -> tuple[Shift, ...]:
    edges = np.unique(np.quantile(ours, [0.25, 0.5, 0.75], method="lower"))
    starts = [0, *(edges + 1)]
    bins = pl.Series([*map("{}-{}".format, starts, edges), f"{starts[-1]}+"])
    return _shifts(*(bins.gather(np.searchsorted(edges, side)) for side in (ours, theirs)))


def _new_words(known: pl.Series, queries: pl.Series) -> tuple[tuple[Word, ...], float]:
    """Words so frequent that a sample of the set's size would hardly have missed them."""

    def folded(texts: pl.Series) -> pl.Series:
        return texts.str.normalize("NFKC").str.to_lowercase()

    def words_of(texts: pl.Series) -> pl.DataFrame:
        texts = folded(texts)
        spaced = segment(texts) if texts.str.contains(r"\p{Han}").any() else texts
        words = pl.DataFrame({"word": spaced.str.extract_all(r"\w+").list.unique()})
        return words.with_row_index().explode("word", empty_as_null=False)

    used = words_of(queries).filter(pl.col("word").str.contains(r"\p{L}"))
    counts = used.group_by("word").agg(count=pl.len(), first=pl.col("index").min())
    # A word of share p is missed with chance exp(-p n), and many words have the chance.
    least = max(log(max(len(counts), 1) / _ALPHA) * len(queries) / len(known), 3)
    frequent = counts.filter(pl.col("count") >= least).join(words_of(known), "word", "anti")
    # The set may hold a Chinese word, but cut otherwise.
    whole = folded(known).str.replace_all(" ", "").str.join("\n").item()
    words = tuple(
        Word(word, count / len(queries), queries[first])
        for word, count, first in frequent.sort("count", "word", descending=[True, False]).rows()
        if word.isascii() or word not in whole
    )
    holding = used.filter(pl.col("word").is_in([word.word for word in words]))
    return words, holding["index"].n_unique() / len(queries)


def _reasons(version: str, age: int, drift: Drift | None) -> Iterator[Note]:
    if age > STALE_DAYS:
        yield Note(
            "{version} has had no new case for {days:,} days",
            "{version} 已有 {days:,} 天未加入新样本",
            version=version,
            days=age,
        )
    if drift is None:
        return
    for field, shifts in drift.fields.items():
        if shift := next((shift for shift in shifts if shift.is_stale), None):
            yield Note(
                "{field} {value} is {theirs:.0%} of the traffic, but {ours:.0%} of {version}",
                "{field} 为 {value} 的查询占流量的 {theirs:.0%}，在 {version} 中占 {ours:.0%}",
                field=field,
                value=shift.value,
                theirs=shift.in_traffic,
                ours=shift.in_set,
                version=version,
            )
    if drift.with_new_words >= STALE_NEW_WORDS:
        yield Note(
            "{share:.0%} of the traffic has frequent words that {version} lacks: {words}",
            "{share:.0%} 的流量含有 {version} 中没有的高频词：{words}",
            share=drift.with_new_words,
            version=version,
            words=listing(word.word for word in drift.new_words),
        )
