"""Krippendorff's alpha with its interval, against the krippendorff package without one."""

from collections.abc import Iterator
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import polars as pl
from harness import Race, peak_megabytes

import textgauge as tg

RATINGS = 1_000_000


def races(data: Path, scratch: Path) -> Iterator[Race]:
    panel = _ratings(RATINGS // 5, per_item=5, raters=5)
    for level in ("nominal", "ordinal"):
        yield _race(
            f"Alpha ({level}), 1M ratings by 5 raters, as a matrix", _matrix(panel), panel, level
        )

    wide = _ratings(RATINGS // 5, per_item=5, raters=5, labels=20)
    yield _race(
        "Alpha, 1M ratings of 20 labels by 5 raters, as a matrix", _matrix(wide), wide, "nominal"
    )

    panel.write_csv(file := scratch / "panel.csv")

    def pivoted() -> float:
        matrix = pd.read_csv(file).pivot(index="rater", columns="item", values="label")
        return krippendorff.alpha(matrix.to_numpy(float), level_of_measurement="nominal")

    yield Race(
        work="Alpha, 1M ratings by 5 raters, from a long CSV file",
        peer_name="pandas with krippendorff",
        ours=lambda: tg.agree(file, metrics="alpha")["alpha"].value,
        peer=pivoted,
        goal=2,
    )

    def memory() -> str:
        peaks = []
        for raters in (5, 5000):
            path = scratch / f"ratings-{raters}.csv"
            _ratings(RATINGS // 5, per_item=5, raters=raters).write_csv(path)
            megabytes = peak_megabytes("textgauge", "agree", path, "-m", "alpha")
            peaks.append(f"{megabytes:.0f} MB with {raters:,} raters")
        return f"whole command: {', '.join(peaks)}"

    crowd = _ratings(RATINGS // 5, per_item=5, raters=100)
    yield _race(
        "Alpha, 1M ratings by 100 raters, as a long table", crowd, crowd, "nominal", remark=memory
    )


def _ratings(items: int, *, per_item: int, raters: int, labels: int = 5) -> pl.DataFrame:
    """Labels from 1 up, seven in ten of them the item's true one."""
    random = np.random.default_rng(0)
    item = np.repeat(np.arange(items), per_item)
    rater = (random.integers(raters, size=items)[item] + np.arange(len(item))) % raters
    truth, slips = (
        random.integers(labels, size=items)[item],
        random.integers(labels, size=len(item)),
    )
    label = np.where(random.random(len(item)) < 0.7, truth, slips) + 1
    return pl.DataFrame({"item": item, "rater": rater, "label": label})


def _matrix(ratings: pl.DataFrame) -> np.ndarray:
    matrix = np.full((ratings["item"].max() + 1, ratings["rater"].max() + 1), np.nan)
    matrix[ratings["item"], ratings["rater"]] = ratings["label"]
    return matrix


def _race(work: str, given: object, ratings: pl.DataFrame, level: str, **rest: object) -> Race:
    metric, by_rater = f"alpha(level={level})", np.ascontiguousarray(_matrix(ratings).T)
    return Race(
        work=work,
        peer_name="krippendorff",
        ours=lambda: tg.agree(given, metrics=metric)[metric].value,
        peer=lambda: krippendorff.alpha(by_rater, level_of_measurement=level),
        goal=2,
        **rest,
    )
