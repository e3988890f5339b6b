"""Paired tests, and comparing by stratum."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import ranx
from harness import Race, command, peak_megabytes

import textgauge as tg
from workloads.ranking import as_dicts, generate_judgments, generate_run

EXAMPLES, STRATA = 1_000_000, 30


def races(data: Path, scratch: Path) -> Iterator[Race]:
    yield _translations(data / "mt" / "wmt22" / "en-de")
    yield _rankings()
    yield _strata(scratch)


def _translations(folder: Path) -> Race:
    [reference] = folder.glob("*.ref.A.*")
    systems = sorted(folder.glob("*.hyp.*"))[:2]

    def ours() -> list[float]:
        options = ["-r", reference, "-m", "bleu", "-m", "chrf", "--json"]
        found = json.loads(command("textgauge", "compare", "generation", *systems, *options))
        return [d["candidate"] for d in found["comparisons"][0]["differences"].values()]

    def peer() -> list[float]:
        options = ["-m", "bleu", "chrf", "--paired-ar", "--format", "json", "--width", "9"]
        found = json.loads(command("sacrebleu", reference, "-i", *systems, *options))
        return [found[1][name]["score"] for name in ("BLEU", "chrF2")]

    return Race(
        work="Paired test of BLEU and chrF, two WMT systems, whole command",
        peer_name="sacrebleu --paired-ar",
        ours=ours,
        peer=peer,
        goal=4,
        tolerance=1e-6,
    )


def _rankings() -> Race:
    random = np.random.default_rng(0)
    run = generate_run(random, 7000, 100)
    judgments = as_dicts(generate_judgments(random, run, 0.05), "grade")
    # With no ties, which ranx breaks differently.
    old, new = (
        as_dicts(run.with_columns(pl.col("score") + random.normal(size=len(run))), "score")
        for _ in range(2)
    )

    def ours() -> float:
        found = tg.compare("ranking", old, new, reference=judgments, metrics="ndcg@10")
        return found["ndcg@10"].value

    def peer() -> float:
        runs = [ranx.Run(old, name="old"), ranx.Run(new, name="new")]
        found = ranx.compare(
            ranx.Qrels(judgments), runs, ["ndcg@10"], stat_test="fisher", n_permutations=9999
        )
        return found.results["new"]["ndcg@10"] - found.results["old"]["ndcg@10"]

    return Race(
        work="Paired test of NDCG@10, 7,000 queries by 100, from dicts",
        peer_name="ranx",
        ours=ours,
        peer=peer,
        goal=5,
    )


def _strata(scratch: Path) -> Race:
    random = np.random.default_rng(0)
    labels = pl.Series([f"class {number}" for number in range(20)])
    gold = random.integers(len(labels), size=EXAMPLES)
    files = [scratch / f"{name}.parquet" for name in ("old", "new", "gold")]
    for path, right in zip(files, (0.8, 0.802), strict=False):
        said = np.where(random.random(EXAMPLES) < right, gold, random.permutation(gold))
        labels[said].to_frame("prediction").write_parquet(path)
    regions = [f"region {number}" for number in random.integers(STRATA, size=EXAMPLES)]
    pl.DataFrame({"label": labels[gold], "region": regions}).write_parquet(files[2])

    def ours() -> float:
        found = tg.compare("classification", *files[:2], reference=files[2], by="region")
        return found["accuracy"].value

    def peer() -> float:
        old, new = (
            tg.score("classification", prediction=path, reference=files[2], by="region")
            for path in files[:2]
        )
        return new["accuracy"].value - old["accuracy"].value

    def memory() -> str:
        words = ["compare", "classification", *files[:2], "-r", files[2], "--by", "region"]
        return f"{peak_megabytes('textgauge', *words):.0f} MB; the goal is 2 GB"

    return Race(
        work=f"Comparing two systems, 1M examples in {STRATA} strata",
        peer_name="scoring both",
        ours=ours,
        peer=peer,
        goal=1 / 3,
        remark=memory,
    )
