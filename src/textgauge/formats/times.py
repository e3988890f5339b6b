"""Timestamps as logs spell them, as instants in UTC.

A column nearly always keeps to one spelling, which Polars parses at full speed. Whatever is left
is taken apart by regular expressions.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.errors import InputError, suggest
from textgauge.formats.cells import as_text
from textgauge.formats.names import names
from textgauge.formats.table import Table, first_true

TIME = (
    names("time timestamp @timestamp 时间 时间戳"),
    names(
        "ts datetime created_at create_time event_time log_time time_local time_iso8601 "
        "请求时间 创建时间 日志时间"
    ),
    names("date day dt 日期"),
)
"""The usual names of a column of times."""
INSTANT = pl.Datetime("us", "UTC")

DateOrder = Literal["dmy", "mdy"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?|(?:星期|周)[一二三四五六日天]"
_CLOCK = (
    r"(?:[t\s:_,]*(?P<half>上午|下午|凌晨|早上|晚上)?\s*(?P<hour>\d{1,2})[:时点]"
    r"(?:(?P<minute>\d{1,2})[:分]?(?:(?P<second>\d{1,2})(?:[.,:](?P<fraction>\d+))?秒?)?)?"
    r"\s*(?P<meridiem>[ap]m)?)?"
)
_ZONE = (
    r"\s*(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?"
    r"(?:\s*\(?[a-z\p{Han} ]+\)?|\[[a-z_/]+)?)?"
)
_NAME = r"(?P<month>[a-z]{3})[a-z]*\.?"
_YEAR = r"(?P<year>\d{4})"
_YEAR_LAST = r"(?P<first>\d{1,2})[-/.](?P<next>\d{1,2})[-/.]"
_SPELLINGS = (
    rf"{_YEAR}\s*[-/.年]\s*(?P<month>\d\d?)\s*[-/.月]\s*(?P<day>\d\d?)\s*[日号]?{_CLOCK}{_ZONE}",
    rf"(?P<day>\d\d?)[-/ ]{_NAME}[-/ ,]+{_YEAR}{_CLOCK}{_ZONE}",
    rf"{_NAME}\s+(?P<day>\d\d?),?\s+{_YEAR}{_CLOCK}{_ZONE}",
    rf"{_NAME}\s+(?P<day>\d\d?)\s{_CLOCK}{_ZONE}\s*{_YEAR}",
    rf"{_YEAR_LAST}{_YEAR}{_CLOCK}{_ZONE}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    rf"(?:[t\s_-]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?{_ZONE}",
)
_FAST_FORMATS = (
    *(
        f"{day}{clock}{zone}"
        for day in ("%Y-%m-%dT", "%Y-%m-%d ", "%Y/%m/%d ", "%Y年%m月%d日 ", "%d/%b/%Y:")
        for clock in ("%H:%M:%S", "%H:%M:%S%.3f", "%H:%M:%S%.6f", "%H:%M:%S,%3f", "%H:%M")
        for zone in ("", "Z")
    ),
    "%Y-%m-%d",
    "%Y/%m/%d",
)
_DATE_HEADS = ("%Y-%m-%dT", "%Y-%m-%d ", "%Y/%m/%d ", "%d/%b/%Y")
"""Each is 11 characters long."""
_WRAPPED = re.compile(
    r"(?P<opening>\[?)(?P<clock>.{8,30}?)"
    r"(?P<closing>(?:\s?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d))?\]?)"
)
_EPOCH_SECONDS = (10**8, 10**10)
"""From 1973 to 2286. Larger numbers count milli-, micro- or nanoseconds."""
_MICROSECONDS_A_MINUTE = 60_000_000


class UnknownDateOrderError(InputError):
    """No date of the column shows whether its day or its month comes first."""


@dataclass(frozen=True)
class TimeReading:
    timezone: str = "UTC"
    """Of the times that name none: ``Asia/Shanghai`` or ``+08:00``."""
    date_order: DateOrder | None = None
    """For ``04/01/2027``. Without it, some date of the column must settle the matter."""

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            problem = f"there is no date order {self.date_order!r}"
            raise InputError(problem, "Choose dmy or mdy.")
        self.midnight(date.fromordinal(730_000))

    def midnight(self, day: date) -> datetime:
        """The instant at which `day` starts in this zone."""
        start: datetime = self.localise(pl.Series([day]).cast(pl.Datetime("us"))).item()
        return start

    def localise(self, clocks: pl.Series) -> pl.Series:
        """Wall-clock times as instants. One that summer time skips is read as an hour later."""
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(1[0-4]|0?\d):?([0-5]\d)?", self.timezone):
            return _less_offset(clocks, *offset.groups())
        if self.timezone.upper() in {"UTC", "Z"}:
            return clocks.cast(INSTANT)
        clock = pl.lit(clocks)
        tries = (
            c.dt.replace_time_zone(self.timezone, ambiguous="earliest", non_existent="null")
            for c in (clock, clock + pl.duration(hours=1))
        )
        try:
            return pl.select(pl.coalesce(tries).dt.convert_time_zone("UTC")).to_series()
        except pl.exceptions.PolarsError:
            from zoneinfo import available_timezones

            nearest = suggest(self.timezone, sorted(available_timezones()))
            remedy = nearest if nearest.endswith("?") else "Name one like Asia/Shanghai or +08:00."
            raise InputError(f"there is no time zone {self.timezone!r}", remedy) from None


class Times(NamedTuple):
    instants: pl.Series
    """Null where the cell is blank or unreadable."""
    unreadable: pl.Series


def times_in(table: Table, column: str, reading: TimeReading) -> pl.Series:
    """A column of times. A blank is null; anything else that is no time is refused."""
    try:
        instants, unreadable = as_times(table[column], reading)
    except InputError as error:
        error.file = table.name
        raise
    if (row := first_true(unreadable)) is not None:
        raise table.error(
            f"{as_text(table[column])[row][:60]!r} under {column} is not a time",
            "Write it like 2027-01-04 10:00:03, with a year of four digits, and with any zone "
            "as an offset such as +08:00.",
            row=row,
        )
    return instants


def times_around(
    table: Table, column: str, reading: TimeReading, edges: Sequence[datetime]
) -> pl.Series:
    """`times_in`, several times faster, but exact only in which side of each edge a time is on.

    A time whose date is days from every edge is not parsed further, and stands as that date.
    """
    if table[column].dtype != pl.String or not _day_clear_of((), (table[column][0] or "")[:11]):
        return times_in(table, column, reading)
    runs = table[column].str.head(11).rle().struct.unnest()
    days = {head: _day_clear_of(edges, head) for head in runs["value"].unique().drop_nulls()}
    instants = runs["value"].replace_strict(days, return_dtype=INSTANT)
    instants = instants.gather(np.repeat(np.arange(len(runs)), runs["len"]))
    if not instants.has_nulls():
        return instants
    rows = instants.is_null().arg_true()
    return instants.scatter(rows, times_in(table.take(rows), column, reading))


def as_times(cells: pl.Series, reading: TimeReading) -> Times:
    """Each cell's instant, and which cells hold something that is no time."""
    instants = _in_one_spelling(cells, reading)
    unreadable = instants.is_null() & cells.is_not_null()
    if unreadable.any():
        rows = unreadable.arg_true()
        texts = _tidied(as_text(cells[rows]))
        distinct = texts.unique(maintain_order=True)
        found = texts.replace_strict(distinct, _in_any_spelling(distinct, reading))
        instants = instants.scatter(rows, found)
        unreadable = unreadable.scatter(rows, found.is_null() & (texts != "").fill_null(False))
    return Times(instants, unreadable)


def date_order_of(cells: pl.Series) -> DateOrder | None:
    """The order that dates such as ``13/01/2027`` show, if there are any."""
    parts = as_text(cells).str.extract_groups(rf"^\W*{_YEAR_LAST}\d{{4}}").struct.unnest()
    day_first, month_first = ((part.cast(pl.Int8, strict=False) > 12).any() for part in parts)
    if day_first and month_first:
        problem = "some dates have the day first, and others the month"
        raise InputError(problem, "Write them all alike, best as 2027-01-04.")
    return "dmy" if day_first else "mdy" if month_first else None


def _day_clear_of(edges: Sequence[datetime], head: str) -> datetime | None:
    for spelling in _DATE_HEADS:
        with suppress(ValueError):
            day = datetime.strptime(head, spelling).replace(tzinfo=UTC)
            return day if all(abs(day - edge) >= timedelta(2) for edge in edges) else None
    return None


def _in_one_spelling(cells: pl.Series, reading: TimeReading) -> pl.Series:
    """The times that are spelt like the first, if that is in a common way."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.convert_time_zone("UTC").cast(INSTANT)
    if cells.dtype in (pl.Datetime, pl.Date):
        return reading.localise(cells.cast(pl.Datetime("us")))
    if cells.dtype.is_numeric():
        return _from_epoch(cells)
    first = cells.first(ignore_nulls=True) if cells.dtype == pl.String else None
    if isinstance(first, str) and first[:10].isdecimal():
        return _from_epoch(cells)
    found = _WRAPPED.fullmatch(first) if isinstance(first, str) else None
    if not found or not (spelling := _fast_format(re.sub(r"\d", "1", found["clock"]))):
        return pl.Series(dtype=INSTANT).clear(len(cells))
    # As a literal, an offset parses several times faster.
    whole = f"{found['opening']}{spelling}{found['closing']}"
    clocks = cells.str.to_datetime(whole, time_unit="us", strict=False, cache=False)
    # To Polars, 04/01/27 is a day of the year 4.
    clocks = clocks.set(clocks.to_physical() < 0, None)
    if found["sign"]:
        return _less_offset(clocks, *found.group("sign", "hours", "minutes"))
    return clocks.cast(INSTANT) if "Z" in spelling else reading.localise(clocks)


@lru_cache(maxsize=256)
def _fast_format(shape: str) -> str | None:
    tries = pl.select(
        pl.lit(shape).str.to_datetime(f, strict=False).alias(f) for f in _FAST_FORMATS
    )
    return next((one.name for one in tries if not one.has_nulls()), None)


def _less_offset(clocks: pl.Series, sign: str, hours: str, minutes: str | None) -> pl.Series:
    offset = int(f"{sign}1") * (60 * int(hours) + int(minutes or 0))
    return (clocks.cast(pl.Int64) - offset * _MICROSECONDS_A_MINUTE).cast(INSTANT)


def _from_epoch(cells: pl.Series) -> pl.Series:
    number = pl.lit(cells.cast(pl.Float64, strict=False))
    low, high = _EPOCH_SECONDS
    # 20270104100003 is a date in digits, and falls between the ranges.
    microseconds = pl.coalesce(
        pl.when(number.is_between(low * unit, high * unit)).then(number * (10**6 / unit))
        for unit in (1, 10**3, 10**6, 10**9)
    )
    return pl.select(microseconds.round().cast(pl.Int64).cast(INSTANT)).to_series()


def _tidied(texts: pl.Series) -> pl.Series:
    texts = texts.str.normalize("NFKC").str.to_lowercase().str.replace(_WEEKDAY, "")
    return texts.str.strip_chars(" \t\r\n[]\"'")


def _in_any_spelling(texts: pl.Series, reading: TimeReading) -> pl.Series:
    instants = _from_epoch(texts)
    for spelling in _SPELLINGS:
        if not len(rows := instants.is_null().arg_true()):
            break
        parts = texts[rows].str.extract_groups(f"^{spelling}$").struct.unnest()
        if parts["year"].is_null().all():
            continue
        if "first" in parts:
            parts = _with_day_and_month(parts, texts[rows], reading)
        instants = instants.scatter(rows, _assembled(parts, reading))
    return instants


def _with_day_and_month(
    parts: pl.DataFrame, texts: pl.Series, reading: TimeReading
) -> pl.DataFrame:
    order = reading.date_order or date_order_of(texts)
    if order is None and (row := first_true(parts["first"] != parts["next"])) is not None:
        raise UnknownDateOrderError(
            f"{texts[row]!r} could have its day or its month first, and no other date shows which",
            "Give --date-order dmy or mdy.",
        )
    day, month = ("next", "first") if order == "mdy" else ("first", "next")
    return parts.rename({day: "day", month: "month"})


def _assembled(parts: pl.DataFrame, reading: TimeReading) -> pl.Series:
    def text(name: str) -> pl.Expr:
        return pl.col(name) if name in parts else pl.lit(None, pl.String)

    def number(name: str) -> pl.Expr:
        return text(name).cast(pl.Int64, strict=False).fill_null(0)

    month = pl.col("month").replace(_MONTHS, [str(n) for n in range(1, 13)])
    half = pl.coalesce(text("half"), text("meridiem"))
    is_late = half.is_in(["pm", "下午", "晚上"])
    hour = (
        pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * is_late)
    )
    spelt = pl.format(
        "{}-{}-{} {}:{}:{}", "year", month, "day", hour, number("minute"), number("second")
    )
    fraction = text("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64, strict=False)
    offset = pl.when(text("sign") == "-").then(-1).otherwise(1) * (
        60 * number("hours") + number("minutes")
    )
    found = parts.select(
        clock=spelt.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
        + pl.duration(microseconds=fraction.fill_null(0), minutes=-offset, time_unit="us"),
        is_zoned=text("utc").is_not_null() | text("sign").is_not_null(),
    )
    return (
        found["clock"].cast(INSTANT).zip_with(found["is_zoned"], reading.localise(found["clock"]))
    )
