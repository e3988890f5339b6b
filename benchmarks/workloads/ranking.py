"""Ranking, on generated runs with the size and the ids of MS MARCO's development set."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pytrec_eval
from harness import Race, command, peak_megabytes

import textgauge as tg

QUERIES, DEPTH, COLLECTION = 7000, 1000, 8_841_823
MEASURES = {
    "ndcg@10": "ndcg_cut.10",
    "map": "map",
    "mrr": "recip_rank",
    "recall@100": "recall.100",
}


def races(data: Path, scratch: Path) -> Iterator[Race]:
    random = np.random.default_rng(0)
    run = generate_run(random)
    sparse, dense = (generate_judgments(random, run, share) for share in (0.002, 0.1))
    tables = {
        "run": run,
        "shuffled": run.sample(fraction=1, shuffle=True, seed=0),
        "sparse": sparse,
        "dense": dense,
    }
    for name, table in tables.items():
        table.write_csv(scratch / name, separator=" ", include_header=False, float_precision=6)
    work = "Four measures on a 7M-line TREC run"
    yield command_race(f"{work}, whole command", scratch / "run", scratch / "sparse", goal=2)
    yield command_race(f"{work}, lines shuffled", scratch / "shuffled", scratch / "sparse")
    yield command_race(f"{work}, a tenth judged", scratch / "run", scratch / "dense")
    packed = scratch / "run.gz"
    packed.write_bytes(gzip.compress((scratch / "run").read_bytes(), compresslevel=1))
    yield command_race(f"{work}, gzipped", packed, scratch / "sparse")
    for queries, depth in ((1000, 1000), (7000, 100), (50_000, 10)):
        part = generate_run(random, queries, depth)
        judgments = generate_judgments(random, part, 0.05)
        work = f"Four measures from dicts, {queries:,} queries by {depth:,}"
        yield dict_race(work, as_dicts(part, "score"), as_dicts(judgments, "grade"))
    part = generate_run(random, 1, 100)
    judgments = as_dicts(generate_judgments(random, part, 0.05), "grade")
    yield dict_race("Four measures from dicts, one query", as_dicts(part, "score"), judgments)


def generate_run(
    random: np.random.Generator, queries: int = QUERIES, depth: int = DEPTH
) -> pl.DataFrame:
    documents = [random.choice(COLLECTION, depth, replace=False) for _ in range(queries)]
    # pytrec_eval compares 32-bit scores; at four decimals they tie where 64-bit ones do.
    scores = -np.sort(-random.gamma(9, 1.2, (queries, depth)).round(4))
    return pl.DataFrame(
        {
            "query": np.repeat(random.choice(1_100_000, queries, replace=False), depth),
            "iteration": "Q0",
            "document": np.concatenate(documents),
            "rank": np.tile(np.arange(1, depth + 1), queries),
            "score": scores.ravel(),
            "tag": "bm25",
        }
    )


def generate_judgments(
    random: np.random.Generator, run: pl.DataFrame, share: float
) -> pl.DataFrame:
    """A share of the run, more of its top, and for each query a document that it missed."""
    pooled = run.filter(random.random(len(run)) < share + 0.3 / run["rank"].to_numpy())
    missed = run.filter(rank=1).with_columns(pl.col("document") + COLLECTION)
    judged = pl.concat([pooled, missed]).sort("query")
    grades = random.integers(4, size=len(judged))
    return judged.select("query", pl.lit(0), "document", grade=grades)


def as_dicts(table: pl.DataFrame, value: str) -> dict[str, dict[str, float]]:
    groups = table.group_by(pl.col("query").cast(str)).agg(pl.col("document").cast(str), value)
    return {query: dict(zip(ids, values, strict=True)) for query, ids, values in groups.rows()}


def command_race(work: str, run: Path, qrels: Path, goal: float | None = None) -> Race:
    our_words = ["textgauge", "score", "ranking", run, "-r", qrels, "--json"]
    our_words += [word for name in MEASURES for word in ("-m", name)]
    their_words = ["trec_eval", "-c", *(f"-m{name}" for name in MEASURES.values()), qrels, run]
    if run.suffix == ".gz":
        # trec_eval reads neither gzip nor a pipe.
        script = 'gzip -dc "$0" > "$0.txt" && "$@" "$0.txt"'
        their_words = ["sh", "-c", script, run, *their_words[:-1]]

    def ours() -> list[float]:
        scores = json.loads(command(*our_words))["scores"]
        return [scores[name]["value"] for name in MEASURES]

    def peer() -> list[float]:
        printed = dict(line.split()[::2] for line in command(*their_words).splitlines())
        return [float(printed[name.replace(".", "_")]) for name in MEASURES.values()]

    def memory() -> str:
        return f"{peak_megabytes(*our_words):.0f} MB against {peak_megabytes(*their_words):.0f} MB"

    # trec_eval prints four decimals.
    return Race(
        work=work,
        peer_name="trec_eval",
        ours=ours,
        peer=peer,
        goal=goal,
        tolerance=5.1e-5,
        remark=memory,
    )


def dict_race(
    work: str, run: dict[str, dict[str, float]], judgments: dict[str, dict[str, float]]
) -> Race:
    def ours() -> list[float | None]:
        result = tg.score("ranking", prediction=run, reference=judgments, metrics=list(MEASURES))
        return [result[name].value for name in MEASURES]

    def peer() -> list[float]:
        values = pytrec_eval.RelevanceEvaluator(judgments, MEASURES.values()).evaluate(run).values()
        keys = [name.replace(".", "_") for name in MEASURES.values()]
        return [sum(value[key] for value in values) / len(values) for key in keys]

    return Race(work=work, peer_name="pytrec_eval", ours=ours, peer=peer)
