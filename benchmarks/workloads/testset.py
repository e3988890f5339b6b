"""Drawing a month's queries from a generated log of ten million lines."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from harness import Race, command, peak_megabytes

import textgauge as tg

LINES, DISTINCT, DAYS = 10_000_000, 1_000_000, 60
END = datetime(2027, 2, 1, tzinfo=UTC)

SCAN = """
import sys, polars as pl
scan = pl.scan_csv if sys.argv[1].endswith("csv") else pl.scan_ndjson
print(scan(sys.argv[1]).collect().height)
"""


def races(data: Path, scratch: Path) -> Iterator[Race]:
    random = np.random.default_rng(0)
    texts = generate_queries(random)
    log = generate_log(random, texts)
    tg.TestSet(scratch / "set").release("v1", pl.DataFrame({"text": texts[:5000], "label": "a"}))
    time = pl.col("time")
    log.with_columns(time.dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ")).write_csv(scratch / "iso.csv")
    yield race("CSV with ISO times", scratch / "iso.csv")
    log.with_columns(time.dt.strftime("%d/%b/%Y:%H:%M:%S %z")).write_csv(scratch / "nginx.csv")
    yield race("CSV with nginx's times", scratch / "nginx.csv")
    log.with_columns(time.dt.epoch("ms")).write_ndjson(scratch / "epoch.jsonl")
    yield race("JSON lines with epoch times", scratch / "epoch.jsonl")


def generate_queries(random: np.random.Generator) -> pl.Series:
    """Of 4 to 24 Chinese characters, the common ones far more often."""
    lengths = random.integers(4, 25, DISTINCT)
    points = 0x4E00 + (3000 * random.random(lengths.sum()) ** 3).astype("<u4")
    text, ends = points.tobytes().decode("utf-32-le"), np.cumsum(lengths).tolist()
    return pl.Series([text[start:end] for start, end in zip([0, *ends], ends, strict=False)])


def generate_log(random: np.random.Generator, texts: pl.Series) -> pl.DataFrame:
    ago = np.sort(random.integers(1, DAYS * 86_400_000, LINES))[::-1]
    return pl.DataFrame(
        {
            "time": pl.Series(int(END.timestamp() * 1000) - ago).cast(pl.Datetime("ms", "UTC")),
            "user": random.integers(0, 10**6, LINES),
            "region": pl.Series(["north", "south", "east", "west"]).gather(
                random.binomial(3, 0.3, LINES)
            ),
            "query": texts.gather((DISTINCT * random.random(LINES) ** 4).astype(np.int64)),
        }
    )


def race(layout: str, log: Path) -> Race:
    """Both are whole commands. Every line is in the window, so both count the same lines."""
    batch = log.with_name("batch.xlsx")
    window = ("--date", END.date(), "--days", DAYS + 1, "--by", "region", "--json")
    refresh = ("textgauge", "testset", "refresh", log.with_name("set"), log, batch, *window)

    def ours() -> int:
        batch.unlink(missing_ok=True)
        return int(json.loads(command(*refresh))["lines"])

    def memory() -> str:
        batch.unlink()
        return f"{peak_megabytes(*refresh):,.0f} MB"

    return Race(
        work=f"1,000 queries from a 10M-line log, {layout}",
        peer_name="Polars' scan",
        ours=ours,
        peer=lambda: int(command("python", "-c", SCAN, log)),
        goal=1 / 3,
        remark=memory,
    )
