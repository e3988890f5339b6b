"""From a listing of grades to each query's judgments."""

import numpy as np
import polars as pl

from textgauge.formats.ranking.listing import Entries, Listing, lists_by_query, repeated_rows


def distinct_judgments(listing: Listing) -> Entries:
    """All judgments in order of query. One that is repeated with the same grade counts once."""
    entries = Entries.concat(listing.batches).in_query_order()
    listing.check(entries)
    later, first = repeated_rows(entries, entries.keys())
    if not len(later):
        return entries
    if entries.document.is_in(["0", "1"]).all():
        problem = "is listed twice, and all are 0 or 1"
        remedy = "List the ids of the relevant documents, not a flag for each."
        raise listing.error(entries, later[0], problem, remedy)
    grade = entries.value
    if (conflicts := grade[later] != grade[first]).any():
        row, earlier = later[conflicts][0], first[conflicts][0]
        where = f" on line {entries.line[earlier]}" if entries.line[earlier] else " before"
        problem = f"has the grade {grade[row]:g} here, but {grade[earlier]:g}{where}"
        raise listing.error(entries, row, problem, "Keep one of the two judgments.")
    return entries.take(np.delete(np.arange(len(entries)), later))


def judgment_lists(listing: Listing, judged: Entries) -> pl.Series:
    records = pl.DataFrame({"document": judged.document, "grade": judged.value})
    return lists_by_query(listing, records, judged.query)
