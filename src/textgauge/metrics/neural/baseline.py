"""The BERTScore of unrelated texts, which rescaling moves to zero."""

import csv
from pathlib import Path

import numpy as np
import polars as pl

from textgauge.core.errors import InputError

LEAST_TEXTS = 10
MOST_PAIRS = 1000


def unrelated_pairs(references: pl.Series) -> list[tuple[str, str]]:
    """References paired at random, in a way that the order of the rows cannot change."""
    distinct = references.filter(references != "").unique().sort()
    if len(distinct) < LEAST_TEXTS:
        raise InputError(
            f"baseline=auto needs {LEAST_TEXTS} different references, not {len(distinct)}",
            "Give the baseline as a number.",
        )
    order = np.random.default_rng(0).permutation(len(distinct))[:MOST_PAIRS]
    return list(zip(distinct[order], distinct[np.roll(order, 1)], strict=True))


def read_baseline(path: Path, layer: int, part: str) -> float:
    """From one of bert-score's files, which have the columns LAYER, P, R and F."""
    remedy = "Give a number, auto, or a file with the columns LAYER,P,R,F."
    try:
        with path.expanduser().open(encoding="utf-8-sig", newline="") as file:
            rows = {int(row["LAYER"]): row for row in csv.DictReader(file)}
        return float(rows[layer][part[0].upper()])
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}", remedy, file=path) from None
    except (KeyError, TypeError, ValueError, csv.Error):
        raise InputError(f"it has no baseline for layer {layer}", remedy, file=path) from None
