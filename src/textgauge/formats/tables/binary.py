"""Parquet files and NumPy arrays."""

import io
import tokenize
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl

from textgauge.formats.source import Source
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.tables.memory import table_of

_SAMPLE_ROWS = 1000
_CELL_BYTES = 2


def read_parquet(
    source: Source, wanted: Callable[[pl.Schema], list[str]], size: int | None
) -> Iterator[Table]:
    """The whole file, or its `wanted` columns in runs of about `size` bytes."""
    with _scanning(source) as scan:
        if size is None:
            yield Table(source.name, "parquet", scan.collect())
            return
        scan = scan.select(pl.selectors.by_name(wanted(scan.collect_schema())))
        count, row_bytes = _measure(scan)
        step = int(size / row_bytes) + 1
        for start in range(0, count or 1, step):
            frame = scan.slice(start, step).collect()
            # An error in a later run must not count its rows from that run's start.
            yield Table(source.name, "parquet", frame, line_numbers(start + 1, frame.height))


def parquet_extent(source: Source) -> tuple[int, float]:
    """How many rows there are, and about how many bytes one would take in a text file."""
    with _scanning(source) as scan:
        return _measure(scan)


def _measure(scan: pl.LazyFrame) -> tuple[int, float]:
    sample = scan.head(_SAMPLE_ROWS).collect()
    row_bytes = sample.estimated_size() / (sample.height or 1) + _CELL_BYTES * sample.width
    return scan.select(pl.len()).collect().item(), row_bytes


@contextmanager
def _scanning(source: Source) -> Iterator[pl.LazyFrame]:
    file = io.BytesIO(source.binary()) if source.compressed else source.path.absolute()
    try:
        yield pl.scan_parquet(file, glob=False, hive_partitioning=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        problem = "this is not a whole Parquet file"
        raise source.error(problem, "Copy it again, or name its --format.") from None


def read_array(source: Source) -> Table:
    try:
        if source.compressed:
            array = np.load(io.BytesIO(source.binary()), allow_pickle=False)
        else:
            # Mapped, so that a header which claims more than the file holds is refused.
            array = np.array(np.load(source.path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, MemoryError, OverflowError, SyntaxError, tokenize.TokenError):
        raise source.error(
            "this is not a whole array of numbers or text",
            "An array of Python objects is never unpickled: save array.astype(str).",
        ) from None
    return replace(table_of(array, source.name), format="npy")
