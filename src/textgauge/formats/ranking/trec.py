"""TREC and MS MARCO files: a document a line, its fields apart by blanks, and no header."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.progress import progress
from textgauge.core.results import Input
from textgauge.formats.ranking.listing import (
    SWAPPED,
    Batch,
    Entries,
    Listing,
    Meaning,
    batch_of,
    collect,
)
from textgauge.formats.side import Side
from textgauge.formats.source import MEBIBYTE, Piece, Source
from textgauge.text.normalize import nfc

FORMATS = ("trec", "msmarco", "scores")
PIECE_BYTES = 4 * MEBIBYTE

_BLANKS = "\t\r\v\f"
_WIDE_BLANKS = re.compile("[\u00a0\u3000\ufeff]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(inf|infinity|nan)", re.IGNORECASE)
_FRACTION = re.compile(r"\.\d*[1-9]")
_NUMERIC_FIELDS = ("rank", "score", "grade", "value")
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class Layout:
    format: str
    fields: tuple[str, ...]
    value: str
    open_ended: bool = False
    """More may follow the fields, as trec_eval allows in a run."""


_RUN = Layout("trec", ("query", "Q0", "document", "rank", "score", "tag"), "score", open_ended=True)
_LAYOUTS = {
    "prediction": {
        3: Layout("msmarco", ("query", "document", "value"), "value"),
        4: Layout("scores", ("query", "document", "rank", "score"), "score"),
        5: Layout("trec", _RUN.fields[:5], "score"),
    },
    "reference": {
        3: Layout("trec", ("query", "document", "grade"), "grade"),
        4: Layout("trec", ("query", "0", "document", "grade"), "grade"),
    },
}


def looks_like_trec(source: Source) -> bool:
    """Whether the first line has a number where a header would have a name."""
    fields = next(iter(_sample(source)[1]), [])
    return len(fields) >= 3 and any(map(_NUMBER.fullmatch, fields[2:5]))


def read_trec(source: Source, role: str, given_format: str | None) -> Listing:
    blanks, sample = _sample(source)
    layout = _layout_of(source, role, sample)
    parse = partial(_parse, source=source, layout=layout, blanks=blanks.encode())
    ids, batches, notes = collect(_read_ahead(parse, source))
    meaning: Meaning = "grade" if role == "reference" else "score"
    name = layout.format
    if layout.value == "value":
        meaning = _third_field(source, given_format, batches, sample)
        name = "msmarco" if meaning == "rank" else "scores"
    shown = {} if name == "trec" else {str(meaning): str(layout.fields.index(layout.value) + 1)}
    described = Input(role, source.name, name, shown)
    queries = Side(ids.to_frame(), pl.DataFrame(), described, (*source.notes, *notes))
    return Listing(queries, len(ids), batches, meaning)


def _sample(source: Source) -> tuple[str, list[list[str]]]:
    """The characters that stand for a space, and the fields of the first lines."""
    lines = (line.strip() for line in _WIDE_BLANKS.sub(" ", source.head).split("\n"))
    filled = [line for line in lines if line and not line.startswith("#")][:_SAMPLE_LINES]
    blanks = _BLANKS
    if filled and len(re.sub(r"\s*([,;])\s*", r"\1", filled[0][:1000]).split()) == 1:
        blanks += (";" if ";" in filled[0] else ",") + '"'
    spaced = str.maketrans(blanks.replace("\r", ""), " " * (len(blanks) - 1))
    return blanks, [list(filter(None, line.translate(spaced).split(" "))) for line in filled]


def _layout_of(source: Source, role: str, sample: Sequence[Sequence[str]]) -> Layout:
    if any("\r" in field for fields in sample for field in fields):
        raise source.error("its lines end in CR alone", "Save it with LF or CRLF line ends.")
    widths = [min(len(fields), len(_RUN.fields)) for fields in sample]
    width = max(widths, key=widths.count, default=0)
    has_iteration = all(fields[1:2] in (["0"], ["Q0"]) for fields in sample)
    if role == "prediction" and width == 4 and has_iteration and len(sample) > 0:
        if any(map(_FRACTION.search, (fields[-1] for fields in sample))):
            return Layout("trec", ("query", "Q0", "document", "score"), "score")
        raise source.error("these are judgments (qrels), given as the run", SWAPPED)
    if role == "reference" and width == len(_RUN.fields):
        raise source.error("this is a run, given as the judgments", SWAPPED)
    layout = _LAYOUTS[role].get(width, _RUN if role == "prediction" else _LAYOUTS[role][4])
    if "rank" in layout.fields:
        at = layout.fields.index("rank")
        ranks, scores = (" ".join(" ".join(f[n : n + 1]) for f in sample) for n in (at, at + 1))
        if _FRACTION.search(ranks) and not _FRACTION.search(scores):
            problem = f"column {at + 1} holds fractions and column {at + 2} whole numbers"
            raise source.error(problem, f"Write each line as: {' '.join(layout.fields)}.")
    return layout


def _read_ahead(parse: Callable[[Piece], Batch], source: Source) -> Iterator[Batch]:
    """Each piece parsed on a thread, with only a few pieces in memory at a time."""
    threads = pl.thread_pool_size()
    pending: deque[Future[Batch]] = deque()
    total = None if source.compressed else source.size
    with ThreadPoolExecutor(threads) as pool, progress(f"Reading {source.name}", total) as advance:
        for piece in source.pieces(PIECE_BYTES):
            pending.append(pool.submit(parse, piece))
            advance(len(piece.data))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _parse(piece: Piece, source: Source, layout: Layout, blanks: bytes) -> Batch:
    fields = layout.fields if layout.open_ended else (*layout.fields, "excess")
    is_ascii = piece.data.isascii()
    data = piece.data if is_ascii else _WIDE_BLANKS.sub(" ", piece.data.decode()).encode()
    # Polars takes the width from its first line.
    data = _single_spaced(" ".join(fields).encode() + b"\n" + data, blanks)
    frame = pl.read_csv(
        data,
        schema={name: pl.Float64 if name in _NUMERIC_FIELDS else pl.String for name in fields},
        columns=[name for name in fields if name not in {"Q0", "0"}],
        separator=" ",
        quote_char=None,
        ignore_errors=True,
        truncate_ragged_lines=True,
    )
    line = np.arange(piece.first_line, piece.first_line + frame.height, dtype=np.uint32)
    if frame["query"].null_count() or b"#" in data:
        filled = ~frame["query"].str.starts_with("#").fill_null(True)
        frame, line = frame.filter(filled), line[filled.to_numpy()]
    for column in frame:
        if column.null_count() != (frame.height if column.name == "excess" else 0):
            row = (column.is_null() != (column.name == "excess")).arg_true()[0]
            text = data.split(b"\n")[line[row] - piece.first_line + 1].decode()
            raise _invalid_line(source, layout, text, int(line[row]))
    query, document = frame["query"], frame["document"]
    if not is_ascii:
        query, document = nfc(query), nfc(document)
    rank = frame["rank"].to_numpy() if "rank" in frame else None
    return batch_of(query, document.rechunk(), frame[layout.value].to_numpy(), line, rank)


def _single_spaced(data: bytes, blanks: bytes) -> bytes:
    """The lines with one space between fields, and none before the first."""
    if any(blank in data for blank in blanks):
        data = data.translate(bytes.maketrans(blanks, b" " * len(blanks)))
    characters = np.frombuffer(data, np.uint8)
    spare = characters == ord(" ")
    spare[1:] &= characters[:-1] <= ord(" ")
    return characters[~spare].tobytes() if spare.any() else data


def _invalid_line(source: Source, layout: Layout, text: str, line: int) -> InputError:
    fields = [field for field in text.split(" ") if field]
    wanted = len(layout.fields)
    problem = f"the line has {len(fields)} field{'s' * (len(fields) != 1)}, not {wanted}"
    if len(fields) == wanted or (layout.open_ended and len(fields) > wanted):
        found = dict(zip(layout.fields, fields, strict=False))
        numeric = [name for name in layout.fields if name in _NUMERIC_FIELDS]
        name = next((n for n in numeric if not _NUMBER.fullmatch(found[n])), layout.value)
        problem = (
            f"the {name} of document {found['document'][:80]!r} of query {found['query'][:80]!r} "
            f"is {found[name][:80]!r}, not a number"
        )
    remedy = (
        f"Write each line as: {' '.join(layout.fields)}. For ids that hold spaces, use a table "
        "with a header such as query_id, doc_id, score."
    )
    return source.error(problem, remedy, line=line)


def _third_field(
    source: Source, given: str | None, batches: Sequence[Entries], sample: Iterable[Sequence[str]]
) -> Meaning:
    """Ranks or scores: mistaking one for the other would turn each ranking upside down."""
    if given in {"msmarco", "scores"}:
        return "rank" if given == "msmarco" else "score"
    if any(
        (batch.value != batch.value.round()).any() or (batch.value < 0).any() for batch in batches
    ):
        return "score"
    size = 1 + max(int(batch.query.max(initial=0)) for batch in batches)
    count, total, rises, falls = np.zeros(size), np.zeros(size), False, False
    for batch in batches:
        count += np.bincount(batch.query, minlength=size)
        total += np.bincount(batch.query, batch.value, size)
        same, before, after = batch.query[1:] == batch.query[:-1], batch.value[:-1], batch.value[1:]
        rises |= bool((same & (after > before)).any())
        falls |= bool((same & (after <= before)).any())
    counts_up = any((total == count * (count + start) / 2).all() for start in (1, -1))
    has_points = any("." in fields[-1] for fields in sample if fields)
    if (counts_up and (rises or not falls)) or (rises and not falls and not has_points):
        return "rank"
    if has_points or (not counts_up and falls and not rises):
        return "score"
    raise source.error(
        "the third column could hold ranks (lowest first) or scores (highest first)",
        "Say which, with --format msmarco for ranks or --format scores.",
    )
