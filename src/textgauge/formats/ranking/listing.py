"""What every ranking reader produces: documents and their values, query by query."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, Ints
from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.formats.side import Side
from textgauge.text.lists import nest, with_nulls

Meaning = Literal["score", "distance", "rank", "grade"]

SWAPPED = "Name the run first, and the judgments after -r (in Python, as reference)."
_ODD_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Entries:
    """Documents, each with its query's number, a value, and its line, or 0 where it has none."""

    query: Ints
    document: pl.Series
    value: Floats
    line: Ints

    def __len__(self) -> int:
        return len(self.query)

    def take(self, rows: Ints | slice) -> "Entries":
        return Entries(self.query[rows], self.document[rows], self.value[rows], self.line[rows])

    def in_query_order(self) -> "Entries":
        is_mixed = (self.query[1:] < self.query[:-1]).any()
        return self.take(by_query(self.query)) if is_mixed else self

    def keys(self) -> Ints:
        """A hash of each pair of query and document."""
        hashes: Ints = self.document.hash().to_numpy()
        return hashes + self.query.astype(np.uint64) * _ODD_MIXER

    @staticmethod
    def concat(parts: Sequence["Entries"]) -> "Entries":
        if len(parts) == 1:
            return parts[0]
        return Entries(
            np.concatenate([part.query for part in parts]),
            pl.concat([part.document for part in parts], rechunk=True),
            np.concatenate([part.value for part in parts]),
            np.concatenate([part.line for part in parts]),
        )


@dataclass(frozen=True, eq=False)
class Listing:
    """A run, or judgments."""

    queries: Side
    """Whatever is known of each query, such as its id. `Entries.query` counts these rows."""
    size: int
    """How many queries there are, which `queries` cannot say if it has no column."""
    batches: Sequence[Entries]
    """At least one, each in order of query."""
    meaning: Meaning
    """What the values are."""
    absent: Bools | None = None
    """The queries that have a null in place of documents."""

    def error(self, entries: Entries, row: int, problem: str, remedy: str) -> InputError:
        """An error that names an entry's line, query and document."""
        query = int(entries.query[row])
        name = repr(self.queries["id"][query]) if "id" in self.queries else f"number {query + 1}"
        document = entries.document[int(row)]
        subject = "a document" if document is None else f"document {document!r}"
        return InputError(
            f"{subject} of query {name} {problem}",
            remedy,
            file=self.queries.input.name,
            line=int(entries.line[row]),
        )

    def check(self, entries: Entries) -> None:
        """Refuses a blank document, and a value that cannot be ordered."""
        if entries.document.null_count():
            row = entries.document.is_null().arg_true()[0]
            raise self.error(entries, row, "has no id", "Give it one, or remove it.")
        value, wanted = entries.value, "a number"
        if self.meaning == "rank":
            valid, wanted = (
                (value >= 0) & (value < 2**31) & (value == value.round()),
                "0, 1, 2, ...",
            )
        else:
            valid = np.isfinite(value) if self.meaning == "grade" else ~np.isnan(value)
        if not valid.all():
            row = int(valid.argmin())
            problem = f"has the {self.meaning} {value[row]:g}".replace("nan", "NaN (not a number)")
            raise self.error(entries, row, problem, f"Give it {wanted}, or remove it.")


class Batch(NamedTuple):
    """Rows of a long file. `Entries.query` counts this batch's own `ids`."""

    ids: list[str]
    entries: Entries
    drift: int
    """How much more often the score rises than falls from one stated rank to the next."""


def batch_of(
    query: pl.Series, document: pl.Series, value: Floats, line: Ints, rank: Floats | None = None
) -> Batch:
    runs = query.rle().struct.unnest()
    ids = runs["value"].unique(maintain_order=True)
    numbers = runs["value"].cast(pl.Enum(ids)).to_physical().to_numpy()
    numbers = np.repeat(numbers, runs["len"].to_numpy())
    drift = 0
    if rank is not None:
        follows = (numbers[1:] == numbers[:-1]) & (rank[1:] > rank[:-1])
        rises, falls = (value[1:] > value[:-1]) & follows, (value[1:] < value[:-1]) & follows
        drift = int(np.count_nonzero(rises) - np.count_nonzero(falls))
    return Batch(ids.to_list(), Entries(numbers, document, value, line), drift)


def collect(batches: Iterable[Batch]) -> tuple[pl.Series, list[Entries], tuple[Note, ...]]:
    """The queries in order of first appearance, the batches numbered by them, and any warning."""
    numbers: dict[str, int] = {}
    collected, drift = [], 0
    for batch in batches:
        own = np.array([numbers.setdefault(name, len(numbers)) for name in batch.ids], np.int32)
        collected.append(replace(batch.entries, query=own[batch.entries.query]).in_query_order())
        drift += batch.drift
    contrary = Note(
        "the run's scores rise as its ranks get worse; higher scores were put first and the ranks "
        "ignored, as in trec_eval. If the scores are distances, negate them",
        "排名越靠后得分反而越高；已按 trec_eval 的规则以得分从高到低排序，未使用排名列。"
        "若得分是距离，请先取负",
    )
    return pl.Series("id", list(numbers), pl.String), collected, (contrary,) * (drift > 0)


def by_query(query: Ints) -> Ints:
    """The stable order by query. On the narrowest type, NumPy sorts by radix."""
    shifted = query - query.min()
    return np.argsort(shifted.astype(np.min_scalar_type(shifted.max())), kind="stable")


def repeated_rows(entries: Entries, keys: Ints) -> tuple[Ints, Ints]:
    """The rows whose query and document stand in an earlier row too, and those earlier rows."""
    ordered = np.sort(keys)
    if not (ordered[1:] == ordered[:-1]).any():
        return np.arange(0), np.arange(0)
    pairs = pl.DataFrame({"query": entries.query, "document": entries.document}).with_row_index()
    first = pairs.select(pl.first("index").over("query", "document")).to_series().to_numpy()
    later = np.flatnonzero(first != np.arange(len(first)))
    return later, first[later]


def lists_by_query(listing: Listing, records: pl.DataFrame, query: Ints) -> pl.Series:
    """A list of its records for each of the listing's queries. They are in order of query."""
    lists = nest(records.to_struct(), np.bincount(query, minlength=listing.size))
    return lists if listing.absent is None else with_nulls(lists, pl.Series(listing.absent))
