"""Chunks of rows on a thread pool, for kernels that release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import polars as pl

from textgauge.core.errors import TextgaugeError
from textgauge.core.progress import progress

_first_process = cache(os.getpid)


def check_threads() -> None:
    """Polars' threads do not survive a fork, and a child that waits for them hangs for ever."""
    if _first_process() != os.getpid():
        raise TextgaugeError(
            "this process was forked after its parent had scored, which Polars cannot survive. "
            'Start workers with multiprocessing.get_context("spawn"), or fork before scoring.'
        )


def map_chunks[T](work: Callable[[slice], T], size: int, chunk: int, description: str) -> list[T]:
    """`work` on each run of `chunk` rows out of `size`, in order."""
    chunks = [slice(start, min(start + chunk, size)) for start in range(0, size or 1, chunk)]
    if len(chunks) == 1:
        return [work(chunks[0])]
    results = []
    # Polars' count heeds container quotas and POLARS_MAX_THREADS.
    pool = ThreadPoolExecutor(pl.thread_pool_size())
    try:
        with progress(description, size) as advance:
            for rows, result in zip(chunks, pool.map(work, chunks), strict=True):
                results.append(result)
                advance(rows.stop - rows.start)
    finally:
        pool.shutdown(cancel_futures=True)
    return results
