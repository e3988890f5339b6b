from datetime import UTC, date, datetime

import polars as pl
import pytest

from textgauge.core.errors import InputError
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.times import TimeReading, as_times, times_around, times_in

TEN_IN_SHANGHAI = datetime(2027, 1, 14, 2, 0, tzinfo=UTC)
SHANGHAI = TimeReading("Asia/Shanghai")
SPELLINGS = [
    "2027-01-14T02:00:00Z",
    "2027-01-14T02:00:00.000Z",
    "2027-01-14T02:00:00.000000000Z",
    "2027-01-14T10:00:00+08:00",
    "2027-01-13T20:30:00-0530",
    "2027-01-14 10:00:00+08",
    "2027-01-14 10:00:00",
    "2027-01-14 10:00:00,000",
    "2027-01-14 10:00:00 +0800 CST",
    "2027-01-14 02:00:00 UTC",
    "2027-01-14T10:00:00+08:00[Asia/Shanghai]",
    " 2027/1/14 10:00 ",
    "2027.01.14 10:00",
    "2027年1月14日 10时00分00秒",
    "2027年1月14日 星期四 上午10:00",
    "２０２７年１月１４日 10点",
    "14/Jan/2027:10:00:00 +0800",
    "[14/Jan/2027:02:00:00 +0000]",
    "Thu, 14 Jan 2027 02:00:00 GMT",
    "Thu Jan 14 02:00:00 UTC 2027",
    "Thu Jan 14 2027 10:00:00 GMT+0800 (中国标准时间)",
    "January 14, 2027 10:00 AM",
    "14/01/2027 10:00",
    "20270114100000",
    "20270114T020000Z",
    "1799892000",
    "1799892000.000",
    "1799892000000",
    "1799892000000000000",
]


def instants(cells, reading=SHANGHAI):
    return as_times(pl.Series(cells), reading).instants.to_list()


@pytest.mark.parametrize("spelling", [*SPELLINGS, 1799892000, 1799892000000.0, 20270114100000])
def test_every_spelling_is_the_same_instant(spelling):
    assert instants([spelling, None, spelling]) == [TEN_IN_SHANGHAI, None, TEN_IN_SHANGHAI]


@pytest.mark.parametrize("first", range(0, len(SPELLINGS), 3))
def test_spellings_may_be_mixed(first):
    assert set(instants(SPELLINGS[first:] + SPELLINGS[:first])) == {TEN_IN_SHANGHAI}


@pytest.mark.parametrize("day", ["2027-01-14", "2027年1月14日", "20270114", date(2027, 1, 14)])
def test_a_date_starts_at_the_zones_midnight(day):
    assert instants([day], TimeReading("+08:00")) == [datetime(2027, 1, 13, 16, tzinfo=UTC)]


def test_halves_of_the_day_and_fractions():
    found = instants(["1/14/2027 12:05 AM", "2027/1/14 下午3:00:01.25"], TimeReading())
    assert found == [
        datetime(2027, 1, 14, 0, 5, tzinfo=UTC),
        datetime(2027, 1, 14, 15, 0, 1, 250_000, tzinfo=UTC),
    ]


def test_summer_time_loses_no_row():
    found = instants(["2027-03-28 02:30:00", "2027-10-31 02:30:00"], TimeReading("Europe/Berlin"))
    assert [instant.hour for instant in found] == [1, 0]


def test_day_and_month_are_told_apart_by_the_column_or_by_the_user():
    assert instants(["04/01/2027", "13/01/2027"], TimeReading())[0].month == 1
    assert instants(["04/01/2027", "01/13/2027"], TimeReading())[0].month == 4
    assert instants(["04/01/2027"], TimeReading(date_order="mdy"))[0].month == 4
    with pytest.raises(InputError, match=r"day or its month first.*--date-order"):
        instants(["04/01/2027"])
    with pytest.raises(InputError, match="some dates have the day first"):
        instants(["13/01/2027", "01/13/2027"])


@pytest.mark.parametrize(
    "cell", ["yesterday", "2027-02-30", "2027-01-14 25:00", "04/01/27", "2027-01-14 10:00 CST", "7"]
)
def test_what_is_no_time_is_refused_by_its_line(cell):
    frame = pl.DataFrame({"time": ["2027/01/14", " ", cell]})
    table = Table("log.csv", "csv", frame, line_numbers(2, 3))
    with pytest.raises(InputError, match=r"log\.csv, line 4: .* is not a time"):
        times_in(table, "time", SHANGHAI)


def test_a_mistyped_zone_gets_a_suggestion():
    with pytest.raises(InputError, match="Asia/Shanghai"):
        TimeReading("Asia/Shanghia")


@pytest.mark.parametrize("zone", ["Etc/GMT-14", "Etc/GMT+12"])
@pytest.mark.parametrize("spelling", ["%FT%T%:z", "%d/%b/%Y:%T %z", "%Y/%m/%d %T"])
def test_rough_times_fall_on_the_right_side_of_an_edge(spelling, zone):
    exact = pl.datetime_range(
        date(2027, 1, 9), date(2027, 1, 19), "20m", time_zone="UTC", eager=True
    )
    table = Table(
        "log", "csv", exact.dt.convert_time_zone(zone).dt.strftime(spelling).to_frame("t")
    )
    for edge in exact[300:372:6]:
        rough = times_around(table, "t", TimeReading(zone), [edge])
        assert (rough < edge).to_list() == (exact < edge).to_list()
        assert rough.n_unique() < len(exact)


def test_rough_times_near_an_edge_or_in_another_spelling_are_exact():
    cells = ["2027-01-14 10:00:00", None, "1799892000", "2027-01-14 10:00:00"]
    table = Table("log", "csv", pl.DataFrame({"t": cells}))
    found = times_around(table, "t", SHANGHAI, [TEN_IN_SHANGHAI]).to_list()
    assert found == [TEN_IN_SHANGHAI, None, TEN_IN_SHANGHAI, TEN_IN_SHANGHAI]
