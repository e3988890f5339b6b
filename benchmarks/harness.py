"""Times our code and a peer's side by side, and checks that both give the same result."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

MOST_ROUNDS = 7
SECONDS_PER_SIDE = 6.0


@dataclass(frozen=True, kw_only=True)
class Race:
    """One workload. Each side returns its scores, which must agree within `tolerance`.

    A module of ``benchmarks/workloads`` yields these from ``races(data, scratch)``.
    """

    work: str
    peer_name: str
    ours: Callable[[], ArrayLike]
    peer: Callable[[], ArrayLike]
    goal: float | None = None
    """The peer's time over ours that we aim for."""
    tolerance: float = 1e-9
    remark: Callable[[], str] = str
    """Called after the race, for a second figure such as peak memory."""


@dataclass(frozen=True)
class Outcome:
    race: Race
    ours: float
    peer: float
    difference: float

    @property
    def ratio(self) -> float:
        return self.peer / self.ours


def run(race: Race) -> Outcome:
    """Each side's best time over alternating rounds. The first round also warms the caches."""
    times: dict[Callable[[], ArrayLike], list[float]] = {race.ours: [], race.peer: []}
    results = {}
    for _ in range(MOST_ROUNDS):
        for side, seconds in times.items():
            if len(seconds) < 2 or sum(seconds) < SECONDS_PER_SIDE:
                started = time.perf_counter()
                results[side] = side()
                seconds.append(time.perf_counter() - started)
    difference = float(np.max(np.abs(np.subtract(results[race.ours], results[race.peer]))))
    if not difference <= race.tolerance:
        raise SystemExit(f"{race.work}: {results[race.ours]} is not {results[race.peer]}")
    return Outcome(race, min(times[race.ours]), min(times[race.peer]), difference)


def command(program: str, *arguments: object) -> str:
    """The standard output of a program of this environment, or else of one on PATH."""
    done = subprocess.run(_words(program, arguments), capture_output=True, text=True, check=True)
    return done.stdout


def peak_megabytes(program: str, *arguments: object) -> float:
    """A program's peak resident memory."""
    # A small parent in between: a child's peak starts from that of the process that forked it.
    watcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(command("python", "-c", watcher, *_words(program, arguments)))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _words(program: str, arguments: tuple[object, ...]) -> list[str]:
    installed = Path(sys.executable).with_name(program)
    return [str(installed if installed.exists() else program), *map(str, arguments)]
