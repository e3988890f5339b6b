"""The monitor on a file, against a script that joins in memory and calls the usual scorer.

The script has no intervals, alerts, bad cases or state on disk. The goals are in events a second.
"""

import json
import random
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from statistics import mean
from typing import Any

import pytrec_eval
from harness import Race, command, peak_megabytes
from sklearn.metrics import f1_score

ROLES = ("baseline", "candidate", "reference")
REQUESTS = 100_000
REQUESTS_A_WINDOW = 1000

_START = 1_799_056_800
_Values = Callable[[random.Random], tuple[Any, Any, Any]]
_Scorer = Callable[[list[Any], list[Any]], float]


def races(data: Path, scratch: Path) -> Iterator[Race]:
    yield _race(scratch, "classification", "macro_f1", _labels, _macro_f1, "scikit-learn", 50_000)
    yield _race(
        scratch, "classification", "macro_f1", _labels, _macro_f1, "scikit-learn", 50_000, hours=4
    )
    yield _race(scratch, "ranking", "ndcg@10", _rankings, _ndcg, "pytrec_eval", 20_000)


def write_events(path: Path, values: _Values, requests: int, hours: int) -> Path:
    """Each label comes up to `hours` after its request."""
    chance, events = random.Random(0), []
    for number in range(requests):
        asked, name = _START + 300 * number / REQUESTS_A_WINDOW, f"{chance.getrandbits(128):032x}"
        arrivals = asked, asked, asked + chance.uniform(0, 3600 * hours)
        for role, arrival, value in zip(ROLES, arrivals, values(chance), strict=True):
            when = datetime.fromtimestamp(arrival, UTC).isoformat()
            event = {"id": name, "time": when, "role": role, "value": value}
            events.append((arrival, json.dumps(event) + "\n"))
    with path.open("w") as file:
        file.writelines(line for _, line in sorted(events, key=itemgetter(0)))
    return path


def _race(
    scratch: Path,
    task: str,
    metric: str,
    values: _Values,
    scorer: _Scorer,
    peer: str,
    goal: int,
    hours: int = 0,
) -> Race:
    events = write_events(scratch / f"{task}-{hours}.jsonl", values, REQUESTS, hours)
    rates = []

    def run(path: Path) -> list[object]:
        state = scratch / f"{uuid.uuid4()}.db"
        return ["textgauge", "monitor", "run", task, path, "-m", metric, "--once", "--state", state]

    def ours() -> list[float]:
        started = time.perf_counter()
        lines = command(*run(events), "--json").splitlines()
        rates.append(3 * REQUESTS / (time.perf_counter() - started))
        windows = (line["window"] for line in map(json.loads, lines) if "window" in line)
        latest = {window["start"]: window["differences"] for window in windows}
        return [latest[start][metric]["value"] for start in sorted(latest)]

    def script() -> list[float]:
        requests, windows = defaultdict(dict), defaultdict(list)
        with events.open() as file:
            for event in map(json.loads, file):
                request = requests[event["id"]]
                if not request:
                    start = datetime.fromisoformat(event["time"]).timestamp() // 300
                    windows[start].append(request)
                request[event["role"]] = event["value"]
        differences = []
        for rows in list(windows.values())[:-1]:
            old, new, truth = ([row[role] for row in rows] for role in ROLES)
            differences.append(scorer(truth, new) - scorer(truth, old))
        return differences

    def remark() -> str:
        longer = write_events(scratch / "longer.jsonl", values, 10 * REQUESTS, hours)
        usual, tenfold = (peak_megabytes(*run(path)) for path in (events, longer))
        memory = f"{usual:.0f} MB, and {tenfold:.0f} MB on ten times as many"
        return f"{max(rates):,.0f} events a second (goal {goal:,}); {memory}"

    late = f", labels up to {hours} hours late" if hours else ""
    work = f"Monitor, {metric}, {3 * REQUESTS:,} events{late}, whole command"
    return Race(work=work, peer_name=f"a script on {peer}", ours=ours, peer=script, remark=remark)


def _labels(chance: random.Random) -> tuple[str, str, str]:
    truth = chance.randrange(20)
    old, new = (truth if chance.random() < 0.85 else chance.randrange(20) for _ in range(2))
    return f"intent_{old}", f"intent_{new}", f"intent_{truth}"


def _rankings(chance: random.Random) -> tuple[list[str], list[str], dict[str, int]]:
    documents = [f"doc{number}" for number in chance.sample(range(10**6), 15)]
    grades = {document: chance.randint(1, 3) for document in documents[:5]}
    return chance.sample(documents, 10), chance.sample(documents, 10), grades


def _macro_f1(truth: list[str], answers: list[str]) -> float:
    return f1_score(truth, answers, average="macro")


def _ndcg(grades: list[dict[str, int]], rankings: list[list[str]]) -> float:
    judge = pytrec_eval.RelevanceEvaluator(
        {str(n): g for n, g in enumerate(grades)}, ["ndcg_cut.10"]
    )
    run = {str(n): {d: -float(i) for i, d in enumerate(r)} for n, r in enumerate(rankings)}
    return mean(scores["ndcg_cut_10"] for scores in judge.evaluate(run).values())
