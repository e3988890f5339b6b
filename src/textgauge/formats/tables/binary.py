"""Parquet files and NumPy arrays."""

import io
import tokenize
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from textgauge.formats.source import Source
from textgauge.formats.table import Table, line_numbers
from textgauge.formats.tables.memory import table_of

_SAMPLE_ROWS = 1000
_IN_MEMORY = 4
"""About how many times its size a text file takes once it is read."""


def read_parquet(
    source: Source, wanted: Callable[[pl.Schema], list[str]], size: int | None
) -> Iterator[Table]:
    """The `wanted` ones of the file's columns, in runs of about `size` bytes."""
    file = io.BytesIO(source.binary()) if source.compressed else source.path.absolute()
    try:
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        scan = scan.select(pl.selectors.by_name(wanted(scan.collect_schema())))
        if size is None:
            yield Table(source.name, "parquet", scan.collect())
            return
        sample = scan.head(_SAMPLE_ROWS).collect()
        # A cell of text takes 16 bytes beside its characters.
        row_bytes = sample.estimated_size() / (sample.height or 1) + 16 * sample.width
        step = int(_IN_MEMORY * size / row_bytes) + 1
        count = scan.select(pl.len()).collect().item()
        for start in range(0, count or 1, step):
            frame = scan.slice(start, step).collect()
            # An error in a later run must not count its rows from that run's start.
            rows = line_numbers(start + 1, frame.height) if count > step else None
            yield Table(source.name, "parquet", frame, rows)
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
