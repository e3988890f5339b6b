import datetime as dt
from pathlib import Path

import polars as pl
import pytest

from support.traffic import TODAY, log_of, queries
from textgauge.core.errors import InputError
from textgauge.formats.times import TimeReading
from textgauge.testset import traffic
from textgauge.testset.traffic import Log, sample


def texts(source, size=100, **options):
    return sample(Log(source=source, **{"date": TODAY, **options}), size).queries["text"].to_list()


def test_the_window_is_whole_days_in_the_logs_zone():
    times = ["2027-01-01T15:59:59Z", "2027-01-02 00:00", "2027-01-31 23:59:59", "1801411200"]
    log = pl.DataFrame({"time": times, "query": ["early", "first", "last", "late"]})
    assert sorted(texts(log, times=TimeReading("Asia/Shanghai"))) == ["first", "last"]


def test_the_sample_does_not_depend_on_format_or_batches(tmp_path, monkeypatch):
    log = log_of(queries(3000), days=60)
    expected = texts(log)
    monkeypatch.setattr(traffic, "BATCH_BYTES", 4000)
    for name, write in {
        "csv": log.write_csv,
        "jsonl": log.write_ndjson,
        "parquet": log.write_parquet,
    }.items():
        write(tmp_path / f"log.{name}")
        assert texts(tmp_path / f"log.{name}") == expected


def test_every_part_of_the_log_is_as_likely(tmp_path, monkeypatch):
    monkeypatch.setattr(traffic, "BATCH_BYTES", 20_000)
    log_of(list(map(str, range(20_000)))).write_csv(tmp_path / "log.csv")
    quarters = pl.Series(texts(tmp_path / "log.csv", 2000)).cast(int) // 5000
    assert all(430 < count < 570 for count in quarters.value_counts()["count"])


def test_a_later_part_settles_the_order_of_day_and_month(tmp_path, monkeypatch):
    monkeypatch.setattr(traffic, "BATCH_BYTES", 100)
    path = Path(tmp_path, "log.csv")
    path.write_text("time,query\n" + "04/01/2027,a\n" * 50)
    with pytest.raises(InputError, match=r"log\.csv.*--date-order"):
        texts(path)
    path.write_text(path.read_text() + "13/01/2027,b\n")
    assert len(texts(path)) == 51


def test_blank_times_are_counted_and_blank_queries_skipped():
    log = pl.DataFrame({"time": ["2027-01-30", None, "2027-01-30"], "q": ["a", "b", None]})
    found = sample(Log(source=log, date=TODAY), 10)
    assert (found.queries["text"].to_list(), found.lines) == (["a"], 1)
    assert list(map(str, found.notes)) == ["1 line of the log has no time and is left out"]


def test_an_old_log_is_explained():
    with pytest.raises(InputError, match="it runs from 2027-01-30 to 2027-01-31"):
        texts(log_of(["a", "b"]), date=dt.date(2027, 6, 1))


def test_a_missing_column_is_explained():
    with pytest.raises(InputError, match="--time-column"):
        texts(pl.DataFrame({"when": ["2027-01-30"], "query": ["a"]}))
