"""From a run's scores to each query's ranking.

The run is ranked in shards of whole queries that fit the processor's cache. A shard that is
already in order, as most are, is not sorted, and only the documents that matter are copied out.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, Ints, offsets_of
from textgauge.core.parallel import map_chunks
from textgauge.formats.ranking.listing import (
    Entries,
    Listing,
    by_query,
    lists_by_query,
    repeated_rows,
)

TOP_KEPT = 100
SHARD_ROWS = 2**17
# A shuffled run gives each shard a slice of each batch, so the count of shards must be bounded.
MOST_SHARDS = 128


def rank_run(run: Listing, judged: Entries | None = None) -> pl.Series:
    """Each query's list of ``{document, rank, score}``, best first.

    Given the `judged` documents, in order of the run's own query numbers, a list leaves out the
    documents below `TOP_KEPT` that no measure needs.
    """
    size = run.size
    starts = offsets_of(sum(np.bincount(batch.query, minlength=size) for batch in run.batches))
    step = max(SHARD_ROWS, starts[-1] // MOST_SHARDS)
    edges = np.append(np.unique(np.searchsorted(starts, range(0, starts[-1] or 1, step))), size)
    from_zero = run.meaning == "rank" and any((batch.value == 0).any() for batch in run.batches)

    def rank_shard(shard: slice) -> pl.DataFrame:
        first, end = edges[shard.start], edges[shard.stop]
        entries = _between(run.batches, first, end)
        keys = entries.keys()
        _check(run, entries, keys)
        merit = entries.value if run.meaning == "score" else -entries.value
        order, tied = _best_first(entries, merit)
        query = entries.query[order]
        if run.meaning == "rank":
            _refuse_shared_ranks(run, entries, order[tied])
            rank = entries.value[order].astype(np.int64) + from_zero
        else:
            rank = np.arange(starts[first] + 1, starts[end] + 1) - starts[query]
        if judged is not None and rank.max(initial=0) > TOP_KEPT:
            wanted = pl.Series(_between([judged], first, end).keys()).implode()
            kept = _needed(query, rank, tied, pl.Series(keys).is_in(wanted).to_numpy()[order])
            order, query, rank = order[kept], query[kept], rank[kept]
        score = np.full(len(order), np.nan) if run.meaning == "rank" else merit[order]
        columns = {"document": entries.document[order], "rank": rank, "score": score}
        return pl.DataFrame({"query": query, **columns}, nan_to_null=True)

    ranked = pl.concat(map_chunks(rank_shard, len(edges) - 1, 1, "Ranking"))
    return lists_by_query(run, ranked[:, 1:], ranked["query"].to_numpy())


def _between(batches: Sequence[Entries], first: int, end: int) -> Entries:
    """The entries of the queries numbered from `first` up to `end`."""
    parts = []
    for batch in batches:
        start, stop = batch.query.searchsorted(np.array([first, end], batch.query.dtype))
        if start < stop:
            parts.append(batch.take(slice(start, stop)))
    return Entries.concat(parts or [batches[0].take(slice(0))])


def _check(run: Listing, entries: Entries, keys: Ints) -> None:
    run.check(entries)
    later, first = repeated_rows(entries, keys)
    if len(later):
        line = entries.line[first[0]]
        where = f", first on line {line}" if line != entries.line[later[0]] else ""
        remedy = "A ranking holds each document once: keep its best place."
        raise run.error(entries, later[0], f"is listed twice{where}", remedy)


def _refuse_shared_ranks(run: Listing, entries: Entries, tied_rows: Ints) -> None:
    if len(tied_rows):
        problem = f"shares rank {entries.value[tied_rows[0]]:.0f} with another"
        remedy = "Give each document a rank of its own, or give scores."
        raise run.error(entries, tied_rows[0], problem, remedy)


def _best_first(entries: Entries, merit: Floats) -> tuple[Ints, Bools]:
    """trec_eval's order: by query, then by falling merit, then by falling document id.

    Also, for each place in it, whether the document there ties with the one before.
    """
    query, order = entries.query, np.arange(len(entries))
    same = query[1:] == query[:-1]
    if ((query[1:] < query[:-1]) | (same & (merit[1:] > merit[:-1]))).any():
        order = np.argsort(-merit)
        order = order[by_query(query[order])]
        query, merit = query[order], merit[order]
        same = query[1:] == query[:-1]
    tied = np.zeros(len(order), dtype=bool)
    tied[1:] = same & (merit[1:] == merit[:-1])
    if tied.any():
        places, tie = _ties(tied)
        ties = pl.DataFrame(
            {"tie": tie, "id": entries.document[order[places]], "row": order[places]}
        )
        order[places] = ties.sort("tie", "id", descending=[False, True])["row"].to_numpy()
    return order, tied


def _ties(tied: Bools) -> tuple[Ints, Ints]:
    """The places that are in a tie, and the number of each one's tie."""
    places = np.flatnonzero(tied | np.append(tied[1:], False))
    return places, np.cumsum(~tied[places])


def _needed(query: Ints, rank: Ints, tied: Bools, is_judged: Bools) -> Ints:
    """The top places, the judged documents, those tied with them, and each query's last."""
    needed = is_judged | (rank <= TOP_KEPT) | np.append(query[1:] != query[:-1], True)
    places, tie = _ties(tied)
    needed[places] |= np.bincount(tie, is_judged[places])[tie] > 0
    return np.flatnonzero(needed)
