"""Dividing work so that memory stays bounded and little is spent on padding."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError

ROUND_BYTES = 2**18
"""The text that is tokenised, and whose vectors are held, at one time."""
LEAST_FILL = 0.95
"""A batch that is large enough ends before a row that would fill less than this of its width."""


def rounds[T](sizes: Ints, prepare: Callable[[slice], T]) -> Iterator[tuple[slice, T]]:
    """Runs of items, whose `sizes` are in bytes. The next is prepared while this one is used."""
    firsts = np.unique((np.cumsum(sizes) - sizes) // ROUND_BYTES, return_index=True)[1]
    runs = [slice(*ends) for ends in pairwise([*firsts.tolist(), len(sizes)])]
    if not runs:
        return
    ready = prepare(runs[0])
    with ThreadPoolExecutor(1) as pool:
        for run, following in pairwise(runs):
            coming = pool.submit(prepare, following)
            yield run, ready
            ready = coming.result()
    yield runs[-1], ready


@dataclass
class Batcher:
    budget: int
    """Tokens per batch, padding included. It halves whenever memory runs out."""

    def run(
        self,
        lengths: Ints,
        work: Callable[[Ints], None],
        free_memory: Callable[[], None] | None = None,
    ) -> None:
        """`work` on each batch of rows of similar length. It may be retried on part of a batch."""
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            rows = order[: self._fitting(lengths, order)]
            if _fits_in_memory(work, rows):
                order = order[len(rows) :]
                continue
            if free_memory:
                free_memory()
            if self.budget < lengths[rows[0]]:
                raise InputError(
                    f"the device has too little memory for one text of {lengths[rows[0]]:,} tokens",
                    "Try a smaller window=, precision=bfloat16 or device=cpu.",
                )
            self.budget = len(rows) * int(lengths[rows[0]]) // 2

    def _fitting(self, lengths: Ints, order: Ints) -> int:
        width = int(lengths[order[0]])
        most = max(self.budget // width, 1)
        similar = np.count_nonzero(lengths[order[:most]] >= LEAST_FILL * width)
        return max(int(similar), most // 4)


def scaled(advance: Callable[[float], None], size: float) -> Callable[[float], None]:
    """A round's progress: it is told shares of the round, whose whole is `size`."""
    return lambda share: advance(share * size)


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception class for it; the CPU and MPS raise a RuntimeError.
    return any(sign in str(error) for sign in ("out of memory", "can't allocate memory"))


def _fits_in_memory(work: Callable[[Ints], None], rows: Ints) -> bool:
    """Returning drops the traceback, and with it the failed batch's tensors."""
    try:
        work(rows)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        return False
    return True
