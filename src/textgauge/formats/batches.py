"""Inputs that are larger than memory, or that come as shards, a part at a time."""

import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textgauge.core.examples import Examples
from textgauge.core.notes import sum_notes
from textgauge.formats.align import check_ids, no_shared_id, repeated, unequal_rows
from textgauge.formats.folders import files_of, is_paired, pair_files
from textgauge.formats.inputs import Inputs, name_of
from textgauge.formats.load import READ_ELSEWHERE, as_whole, check_shard, load, resolve
from textgauge.formats.request import Request, Shard
from textgauge.formats.side import Side, check_alike, concatenate
from textgauge.formats.source import MEBIBYTE, rereadable
from textgauge.formats.spill import Spill
from textgauge.formats.tables import footprint

BATCH_BYTES = 8 * MEBIBYTE
HELD_BATCHES = 64
"""Inputs are read whole if that takes no more memory than this many times a batch's bytes."""
JOINED_BATCHES = 16
"""The same, for each group of rows that is joined by id."""


def batches(request: Request, size: int = BATCH_BYTES) -> Iterator[Examples]:
    """The examples of `load`, in parts of about `size` bytes of input.

    Add up the parts' notes with `sum_notes`. From where two inputs' ids first part ways, examples
    come in the order of their hashes. A fault of the whole, such as a repeated id, is raised after
    the last part.
    """
    request = _rereadable(resolve(request))
    given = (request.prediction, *request.references, request.meta)
    memory = sum(footprint(file) for one in given for file in files_of(one))
    if memory <= HELD_BATCHES * size:
        yield load(request)
        return
    if request.task in READ_ELSEWHERE:
        parts: Iterator[Examples] = map(load, shards(request))
    else:
        parts = _read_in_parts(request, size, int(memory / (JOINED_BATCHES * size)))
    first = as_whole(next(parts), request)
    yield first
    inputs, fields = first.inputs, dict(first.fields.schema)
    del first
    for part in parts:
        fields |= part.fields.schema
        columns = {
            name: part.fields.get_column(name, default=pl.Series(dtype=kind).clear(len(part)))
            for name, kind in fields.items()
        }
        yield replace(part, inputs=inputs, fields=pl.DataFrame(columns))


def shards(request: Request) -> list[Request]:
    """Requests that can be pickled and read apart, and whose examples together are `load`'s.

    There is one for each file when every input has the same number of files; otherwise just one.
    An id that stands in two of them goes unnoticed.
    """
    request = resolve(request)
    if not is_paired(request) or len(pieces := pair_files(request)) == 1:
        return [request]
    whole = Shard()
    if request.task not in READ_ELSEWHERE:
        inputs = Inputs(request, BATCH_BYTES)
        for value, roles in inputs.values:
            next(inputs.sides(value, roles))
        if inputs.reader.needs_whole_reference:
            whole = _survey(inputs)
    return [replace(piece, shard=whole) for piece in pieces]


class _Feed:
    """One input's sides, handed out in runs of any number of rows."""

    def __init__(self, sides: Iterator[Side], name: str) -> None:
        self._sides = sides
        self._ahead = deque(islice(sides, 2))
        self.is_single = len(self._ahead) == 1
        first = self._ahead[0]
        self.name = name or first.input.name
        source = replace(first.input, name=self.name)
        self.model = Side(first.frame.clear(), first.fields.clear(), source)
        self.taken = 0

    @property
    def is_spent(self) -> bool:
        if not self._ahead:
            self._ahead.extend(islice(self._sides, 1))
        return not self._ahead

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> Side:
        side = self._ahead.popleft() if self._ahead else next(self._sides)
        check_alike(self.model, side)
        self.taken += len(side)
        return side

    def take(self, count: int) -> Side:
        """The next `count` rows, or as many as are left."""
        sides = []
        while count > 0 and (side := next(self, None)) is not None:
            if len(side) > count:
                self.give_back(replace(side.take(slice(count, None)), notes=()))
            sides.append(side.take(slice(count)))
            count -= len(side)
        return concatenate(sides or [self.model], self.name)

    def give_back(self, side: Side) -> None:
        if len(side):
            self._ahead.appendleft(side)
            self.taken -= len(side)

    def count_all(self) -> int:
        deque(self, maxlen=0)
        return self.taken


def _rereadable(request: Request) -> Request:
    encoding = request.reading.encoding
    return replace(
        request,
        prediction=rereadable(request.prediction, encoding),
        references=[rereadable(reference, encoding) for reference in request.references],
        meta=rereadable(request.meta, encoding),
    )


def _feeds(inputs: Inputs) -> list[_Feed]:
    return [_Feed(inputs.sides(value, roles), name_of(value)) for value, roles in inputs.values]


def _survey(inputs: Inputs) -> Shard:
    """Shows the reader the whole reference."""
    deque(inputs.sides(*inputs.values[0]), maxlen=0)
    return inputs.reader.seen


def _read_in_parts(request: Request, size: int, buckets: int) -> Iterator[Examples]:
    inputs = Inputs(request, size)
    feeds = _feeds(inputs)
    if is_single := all(feed.is_single for feed in feeds):
        groups: Iterator[Sequence[Side]] = iter([[next(feed) for feed in feeds]])
    else:
        if inputs.reader.needs_whole_reference and not feeds[0].is_single and not request.shard:
            inputs = Inputs(replace(request, shard=_survey(inputs)), size)
            feeds = _feeds(inputs)
        groups = _joined(feeds, inputs, buckets)
    for sides in groups:
        examples = inputs.examples(sides, is_part=not is_single or request.shard is not None)
        if request.shard is not None:
            check_shard(examples)
        yield examples
    if request.shard is None:
        inputs.reader.close(examples)


def _joined(feeds: list[_Feed], inputs: Inputs, buckets: int) -> Iterator[Sequence[Side]]:
    """Groups of one side of each input that hold the same examples."""
    with_ids = [feed for feed in feeds if "id" in feed.model]
    by_id = with_ids[1:]
    by_row = [feed for feed in feeds if feed not in by_id]
    if not with_ids:
        yield from _in_step(feeds)
        return
    groups = _by_id(feeds, by_row, buckets) if by_id else _in_step(feeds)
    with ExitStack() as stack:
        files = {feeds.index(f): stack.enter_context(tempfile.TemporaryFile()) for f in with_ids}
        for sides in groups:
            for at, file in files.items():
                sides[at]["id"].hash().to_numpy().tofile(file)
            yield sides
        for at, file in files.items():
            file.seek(0)
            suspects = repeated(np.fromfile(file, np.uint64))[:100]
            _check_repeats(suspects, inputs.sides(*inputs.values[at]), feeds[at].name)


def _in_step(feeds: Sequence[_Feed]) -> Iterator[list[Side]]:
    base, *others = feeds
    for side in base:
        sides = [side, *(feed.take(len(side)) for feed in others)]
        if any(len(other) < len(side) for other in sides):
            break
        yield sides
    for other in others:
        if base.count_all() != other.count_all():
            raise unequal_rows(base.model, other.model, base.taken, other.taken)


def _by_id(feeds: list[_Feed], by_row: list[_Feed], buckets: int) -> Iterator[list[Side]]:
    """In step for as long as the ids are, as they usually are to the end."""
    base, has_matched = feeds[0], False
    for side in base:
        sides = [side, *(feed.take(len(side)) for feed in feeds[1:])]
        first, *others = (one["id"] for one in sides if "id" in one)
        # The last rows stay behind, to be joined with whatever the other inputs have left.
        is_even = len(set(map(len, sides))) == 1 and all(map(first.equals, others))
        if not is_even or base.is_spent:
            for feed, one in zip(feeds, sides, strict=True):
                feed.give_back(one)
            break
        has_matched = True
        yield sides
    groups = _through_disk(feeds, by_row, buckets)
    yield from groups if has_matched else _with_shared_ids(groups)


def _with_shared_ids(groups: Iterator[list[Side]]) -> Iterator[list[Side]]:
    """The groups, and then an error if some input never had an id of the first."""
    strangers: dict[int, Side | None] = {}
    for sides in groups:
        base, *others = (side for side in sides if "id" in side)
        for at, other in enumerate(others):
            if len(other) and strangers.get(at, other) is not None:
                strangers[at] = None if other["id"].is_in(base["id"].implode()).any() else other
        yield sides
    for other in filter(None, strangers.values()):
        raise no_shared_id(base, other)


def _through_disk(feeds: list[_Feed], by_row: list[_Feed], count: int) -> Iterator[list[Side]]:
    """The rest of the inputs, in about `count` groups by the hash of the id."""
    with tempfile.TemporaryFile() as file:
        spills = {feed: Spill(file, feed.model) for feed in feeds}
        for sides in _in_step(by_row):
            buckets = next(side["id"] for side in sides if "id" in side).hash() % count
            for feed, side in zip(by_row, sides, strict=True):
                spills[feed].add(side, buckets)
        for feed in feeds:
            for side in feed:
                spills[feed].add(side, side["id"].hash() % count)
        # A bucket with none of the first input's rows goes with its neighbour.
        for start, stop in pairwise([0, *spills[feeds[0]].buckets[1:], count]):
            yield [
                replace(
                    spill.read(range(start, stop)), notes=() if start else sum_notes(spill.notes)
                )
                for spill in spills.values()
            ]


def _check_repeats(hashes: NDArray[np.uint64], sides: Iterator[Side], name: str) -> None:
    """Only if two ids hash alike is the input read again, to find them."""
    if len(hashes):
        twins = pl.Series(hashes).implode()
        suspects = [side.take(side["id"].hash().is_in(twins).arg_true()) for side in sides]
        check_ids(concatenate(suspects, name))
