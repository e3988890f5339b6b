"""Rows set aside on disk by the hash of their ids, so that large inputs can be joined in parts."""

import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import IO

import polars as pl

from textgauge.core.notes import Note
from textgauge.formats.side import Side, concatenate


class Spill:
    """One input's rows, in a temporary file that it may share with others."""

    def __init__(self, file: IO[bytes], empty: Side) -> None:
        self.notes: list[Note] = []
        self._file, self._empty = file, empty
        self._places: defaultdict[int, list[tuple[Side, int, int]]] = defaultdict(list)

    @property
    def buckets(self) -> list[int]:
        """Those that hold rows."""
        return sorted(self._places)

    def add(self, side: Side, buckets: pl.Series) -> None:
        self.notes += side.notes
        # Cleared, not sliced: a slice would keep every row in memory.
        empty = Side(side.frame.clear(), side.fields.clear(), side.input)
        columns = [*side.frame, *(column.alias(f"+{column.name}") for column in side.fields)]
        rows = pl.DataFrame([*columns, buckets.alias("bucket")])
        for (bucket,), part in rows.partition_by("bucket", as_dict=True, include_key=False).items():
            data = part.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()
            self._places[bucket].append((empty, self._file.seek(0, io.SEEK_END), len(data)))
            self._file.write(data)

    def read(self, buckets: Iterable[int]) -> Side:
        sides = []
        for empty, start, size in (
            place for bucket in buckets for place in self._places.get(bucket, ())
        ):
            self._file.seek(start)
            rows = pl.read_ipc_stream(self._file.read(size))
            fields = pl.DataFrame({name: rows[f"+{name}"] for name in empty.fields.columns})
            sides.append(replace(empty, frame=rows[empty.frame.columns], fields=fields))
        whole = concatenate(sides or [self._empty], self._empty.input.name)
        return replace(whole, frame=whole.frame.rechunk(), fields=whole.fields.rechunk())
