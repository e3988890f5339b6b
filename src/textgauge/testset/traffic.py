"""A random sample of a log's recent queries, in one pass and in bounded memory.

Every line draws a seeded random number, and the lines with the lowest numbers are kept.
"""

import datetime as dt
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from textgauge.analysis.fields import as_text as field_text
from textgauge.core.errors import InputError, listing
from textgauge.core.notes import Note, sum_notes
from textgauge.core.progress import progress
from textgauge.formats import names
from textgauge.formats.cells import as_text
from textgauge.formats.folders import files_of
from textgauge.formats.inputs import name_of
from textgauge.formats.request import Reading
from textgauge.formats.source import MEBIBYTE, rereadable
from textgauge.formats.table import Table
from textgauge.formats.tables import read_tables
from textgauge.formats.times import (
    TIME,
    TimeReading,
    UnknownDateOrderError,
    date_order_of,
    times_around,
)

MOST_STRATA = 10_000
MOST_DAYS = 36_500
BATCH_BYTES = 8 * MEBIBYTE
DRAW, LINES = "_draw", "_lines"

QUERY = (
    *names.TEXT,
    names.names(
        "user_query query_text user_message 用户问题 用户输入 问句 提问 查询 查询词 搜索词"
    ),
    names.names("q message msg utterance keyword"),
)
_HEADER = frozenset().union(*TIME, *QUERY)


@dataclass(frozen=True, kw_only=True)
class Log:
    """A traffic log, and the days of it that count."""

    source: Any
    date: dt.date
    """The last day that counts, in the log's zone."""
    days: int = 30
    time_column: str | int | None = None
    reading: Reading = field(default_factory=Reading)
    times: TimeReading = field(default_factory=TimeReading)

    def __post_init__(self) -> None:
        check_days(self.days)
        object.__setattr__(self, "source", rereadable(self.source, self.reading.encoding))

    @property
    def first_day(self) -> dt.date:
        return self.date - dt.timedelta(self.days - 1)

    @cached_property
    def window(self) -> tuple[dt.datetime, dt.datetime]:
        return self.times.midnight(self.first_day), self.times.midnight(self.date + dt.timedelta(1))

    def tables(self, fields: Sequence[str]) -> Iterator[Table]:
        known = {*_HEADER, *fields, str(self.time_column)}
        for file in files_of(self.source):
            yield from read_tables(file, "meta", self.reading, names=known, size=BATCH_BYTES)

    def columns(self, table: Table) -> tuple[str, str]:
        """Those of the time and of the text."""
        time = table.find(TIME, self.time_column, option="--time-column")
        text = table.find(QUERY, self.reading.text_column, option="--text-column", skip=[time])
        if time is None or text is None:
            what = "text" if time else "time"
            problem = f"no column is known to hold the {what}: it has {listing(table.columns, 20)}"
            raise table.error(problem, f"Name one with --{what}-column.")
        return time, text


@dataclass(frozen=True, eq=False)
class Traffic:
    queries: pl.DataFrame
    """``text`` and the fields, as text, in random order."""
    strata: pl.DataFrame
    """How many `LINES` of the window have each combination of the fields that were counted."""
    is_whole: bool
    """Whether `queries` is all that the window holds."""
    notes: tuple[Note, ...]

    @property
    def lines(self) -> int:
        return int(self.strata[LINES].sum())


class _Batch(NamedTuple):
    queries: pl.DataFrame
    strata: pl.DataFrame
    span: pl.Series
    notes: tuple[Note, ...]


def check_days(days: int) -> None:
    if not 1 <= days <= MOST_DAYS:
        raise InputError(f"the days cannot be {days}", f"Give 1 to {MOST_DAYS:,}.")


def sample(
    log: Log,
    size: int,
    *,
    by: Sequence[str] = (),
    fields: Sequence[str] = (),
    seed: int = 0,
    distinct: bool = False,
) -> Traffic:
    """Up to `size` queries, with the fields `by`, which are counted, and those `fields` it has.

    If `distinct`, a query comes once for each stratum, and a frequent one tends to come early.
    """
    if seed < 0:
        raise InputError("the seed is negative", "Give 0 or more.")
    try:
        return _Sampler(log, size, by, fields, distinct).run(seed)
    except UnknownDateOrderError:
        # A later part of the log may show the order.
        tables = log.tables(by)
        order = next(filter(None, (date_order_of(t[log.columns(t)[0]]) for t in tables)), None)
        if order is None:
            raise
    log = replace(log, times=replace(log.times, date_order=order))
    return _Sampler(log, size, by, fields, distinct).run(seed)


@dataclass
class _Sampler:
    log: Log
    size: int
    by: Sequence[str]
    fields: Sequence[str]
    distinct: bool
    bar: float = 1.0
    """No line that draws more can still be among the lowest."""

    def run(self, seed: int) -> Traffic:
        held: list[pl.DataFrame] = []
        counts, spans, notes = [], [], list[Note]()
        for batch in self._batches(seed):
            held.append(batch.queries)
            counts.append(batch.strata)
            spans.append(batch.span)
            notes += batch.notes
            if sum(map(len, held)) > 2 * self.size:
                held = [self._lowest(held)]
        if not counts:
            remedy = "Check that it was written in full."
            raise InputError("the log is empty", remedy, file=name_of(self.log.source))
        strata = self._counted(pl.concat(counts), pl.col(LINES).sum())
        if (queries := self._lowest(held).drop(DRAW)).is_empty():
            raise self._nothing_recent(pl.concat(spans).drop_nulls())
        return Traffic(queries, strata, self.bar == 1, sum_notes(notes))

    def _batches(self, seed: int) -> Iterator[_Batch]:
        """Times are parsed on other threads while the next part of the log is read."""
        random, workers = np.random.default_rng(seed), min(pl.thread_pool_size(), 4)
        waiting: deque[Future[_Batch]] = deque()
        with ThreadPoolExecutor(workers) as pool, progress("reading the log", None) as advance:
            for table in filter(len, self.log.tables([*self.by, *self.fields])):
                waiting.append(
                    pool.submit(self._recent, table, pl.Series(random.random(len(table))))
                )
                advance(len(table))
                if len(waiting) > workers:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _recent(self, table: Table, draws: pl.Series) -> _Batch:
        log = self.log
        time, text = log.columns(table)
        times, texts = times_around(table, time, log.times, log.window), as_text(table[text])
        is_recent = times.is_between(*log.window, closed="left") & (texts.str.len_bytes() > 0)
        found = {name: table.named(name) for name in self.fields if table.named(name) != text}
        found |= {name: table.find((), name, option="--by") for name in self.by}
        rows = pl.DataFrame(
            {DRAW: draws, "text": texts, **{name: table[c] for name, c in found.items() if c}}
        )
        counts = self._counted(rows.select(DRAW, *self.by).filter(is_recent), pl.len().alias(LINES))
        lucky = rows.filter(is_recent & (draws < self.bar)).filter(
            pl.col("text").str.contains(r"\S")
        )
        # A copy, since a filtered text keeps the whole batch's buffer alive.
        queries = _as_text(lucky, rows.columns[2:]).with_columns(pl.col(pl.String) + "")
        untimed = Note(
            "{count:line of the log has no time and is|lines of the log have no time and are} "
            "left out",
            "日志中有 {count:,} 行没有时间，已略过",
            count=times.null_count(),
        )
        notes = (*table.notes, *([untimed] if times.has_nulls() else []))
        span = pl.Series([times.min(), times.max()], dtype=times.dtype)
        return _Batch(queries, _as_text(counts, self.by), span, notes)

    def _counted(self, rows: pl.DataFrame, count: pl.Expr) -> pl.DataFrame:
        counts = rows.group_by(self.by).agg(count) if self.by else rows.select(count)
        if len(counts) > MOST_STRATA:
            problem = f"the values of {listing(self.by)} have over {MOST_STRATA:,} combinations"
            raise InputError(problem, "Give --by fields with a few values each.")
        return counts

    def _lowest(self, held: Sequence[pl.DataFrame]) -> pl.DataFrame:
        rows = pl.concat(held, how="diagonal").sort(DRAW)
        if self.distinct:
            rows = rows.unique(["text", *self.by], keep="first", maintain_order=True)
        if len(rows) > self.size:
            self.bar = rows[DRAW][self.size]
        return rows.head(self.size).with_columns(pl.col(pl.String) + "")

    def _nothing_recent(self, times: pl.Series) -> InputError:
        problem = f"the log has no query from {self.log.first_day} to {self.log.date}"
        if len(days := times.dt.date().sort()):
            problem += f"; it runs from {days[0]} to {days[-1]}"
        return InputError(
            problem, "Check --date, --days and --text-column.", file=name_of(self.log.source)
        )


def _as_text(rows: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    return rows.with_columns(field_text(rows[name]) for name in fields)
