"""What a shard sends back from a Dask worker, and how much of the work cannot be shared out."""

import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import polars as pl
import simulations

from textgauge.analysis.systems import measure
from textgauge.api.arguments import brief_for, requests_for
from textgauge.api.run import Run
from textgauge.formats.request import Reading
from textgauge.inference.settings import Inference

SHARDS, STRATA = 20, 10


class Metered(Executor):
    """Does each worker's job here, and notes its time and the bytes that it would send."""

    def __init__(self) -> None:
        self.seconds, self.sent = 0.0, []

    def map(self, job: Callable, *arguments) -> Iterator:
        for given in zip(*arguments, strict=True):
            started = time.perf_counter()
            message = pickle.dumps(job(*given))
            self.seconds += time.perf_counter() - started
            self.sent.append(len(message))
            yield pickle.loads(message)


def table_row(draw: simulations.Draw, size: int) -> str:
    random, workers = np.random.default_rng(0), Metered()
    given = draw(random, size)
    columns = {role: given[role] for role in ("reference", "prediction")}
    shard = pl.DataFrame({**columns, "region": random.integers(STRATA, size=size)})
    with tempfile.TemporaryDirectory() as folder:
        for number in range(SHARDS):
            shard.write_parquet(Path(folder, f"{number}.parquet"))
        requests = requests_for(given["task"], [folder], Reading())
        started = time.perf_counter()
        [system] = measure(requests, [""], brief_for(given["task"], None, "region"), workers)
        Run(system, Inference())
        seconds = time.perf_counter() - started
    cells = [
        f"{given['task']}, {SHARDS} shards of {size:,}",
        f"{seconds:.1f} s",
        f"{np.mean(workers.sent) / 2**20:.1f} MB",
        f"{1 - workers.seconds / seconds:.0%}",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Work | On one worker | Sent per shard | Serial share |\n|---|--:|--:|--:|")
    print(table_row(simulations.macro_f1, 1_000_000))
    print(table_row(simulations.bleu, 100_000))
