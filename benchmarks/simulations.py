"""How often the intervals hold the truth, and how often the tests cry wolf.

Each scenario draws test sets from a made-up population. Run this file for the tables of
docs/methods.md; the test suite runs the same scenarios fewer times.
"""

import argparse
from collections.abc import Callable

import numpy as np
import polars as pl

import textgauge as tg

Random = np.random.Generator
Draw = Callable[[Random, int], dict]
"""A test set of some size, as arguments of `tg.score`."""

POPULATION = 200_000


def accuracy(random: Random, size: int) -> dict:
    right = random.random(size) < 0.95
    return _labels(np.ones(size, int), right * 1, "accuracy")


def clustered_accuracy(random: Random, size: int) -> dict:
    """Documents of 20 examples, each document with an accuracy of its own."""
    document = np.arange(size) // 20
    right = random.random(size) < random.beta(4, 1, size // 20)[document]
    fields = pl.DataFrame({"document": document})
    return _labels(np.ones(size, int), right * 1, "accuracy") | {"meta": fields, "unit": "document"}


def macro_f1(random: Random, size: int) -> dict:
    shares = 1 / np.arange(1, 21)
    gold, guess = random.choice(20, (2, size), p=shares / shares.sum())
    return _labels(gold, np.where(random.random(size) < 0.75, gold, guess), "macro_f1")


def roc_auc(random: Random, size: int) -> dict:
    gold = (random.random(size) < 0.3) * 1
    return _labels(gold, 1 / (1 + np.exp(1 - 2 * gold - random.normal(size=size))), "roc_auc")


def bleu(random: Random, size: int) -> dict:
    """Sentences of 5 to 40 words, each with its own share of wrong words."""
    sentence = np.repeat(np.arange(size), random.integers(5, 41, size))
    words, others = random.integers(2000, size=(2, len(sentence)))
    is_wrong = random.random(len(sentence)) < random.beta(2, 5, size)[sentence]
    texts = (
        pl.DataFrame({"at": sentence, "gold": words, "said": np.where(is_wrong, others, words)})
        .group_by("at", maintain_order=True)
        .agg(pl.all().cast(pl.String).str.join(" "))
    )
    return {
        "task": "generation",
        "reference": texts["gold"],
        "prediction": texts["said"],
        "metrics": "bleu",
    }


def ndcg(random: Random, size: int) -> dict:
    """Queries of 12 judged documents, ranked by their grade plus noise."""
    grades = random.choice(4, (size, 12), p=[0.6, 0.2, 0.1, 0.1])
    grades[:, 0] = np.maximum(grades[:, 0], 1)
    scores = grades + random.normal(size=grades.shape) * random.exponential(1.5, (size, 1))
    query, document = np.indices(grades.shape).reshape(2, -1)
    pairs = pl.DataFrame({"query": query, "document": document})
    return {
        "task": "ranking",
        "reference": pairs.with_columns(grade=grades.ravel()),
        "prediction": pairs.with_columns(score=scores.ravel()),
        "metrics": "ndcg@10",
    }


def _labels(reference: np.ndarray, prediction: np.ndarray, metric: str) -> dict:
    given = {"reference": reference, "prediction": prediction, "metrics": metric}
    return {"task": "classification", **given}


COVERAGE: dict[str, tuple[Draw, int]] = {
    "Accuracy of 0.95, 100 examples": (accuracy, 100),
    "Accuracy, 30 documents of 20 examples": (clustered_accuracy, 600),
    "Macro-F1, 20 unbalanced classes, 1,000 examples": (macro_f1, 1000),
    "ROC-AUC, 200 examples": (roc_auc, 200),
    "BLEU, 200 sentences": (bleu, 200),
    "NDCG@10, 50 queries": (ndcg, 50),
}


def coverage(draw: Draw, size: int, runs: int, population: int = POPULATION, **options) -> float:
    random = np.random.default_rng(1)

    def score(size: int) -> tg.Score:
        [found] = tg.score(**draw(random, size) | options).scores.values()
        return found

    truth = score(population).value
    return float(np.mean([s.low <= truth <= s.high for s in map(score, [size] * runs)]))


def two_systems(
    random: Random, *, size: int = 2000, strata: int = 1, per_user: int = 1, drop: float = 0.0
) -> tg.Comparison:
    """Each system suits some users better, and neither is better but for a drop in stratum 0."""
    user = np.arange(size) // per_user
    stratum = random.integers(strata, size=size)
    chance = 0.8 + random.uniform(-0.2, 0.2, (2, size))[:, user]
    chance[1] -= drop * (stratum == 0)
    return tg.compare(
        "ratings",
        *(random.random((2, size)) < chance) * 1.0,
        meta=pl.DataFrame({"user": user, "stratum": stratum}),
        by=["stratum(bins=none)"] if strata > 1 else [],
        unit="user" if per_user > 1 else None,
    )


def two_arms(random: Random) -> tg.Comparison:
    """A live test with no true difference, whose heavy users click most."""

    def arm(first: int, users: int) -> pl.DataFrame:
        visits = random.geometric(0.2, users)
        user = np.repeat(np.arange(users), visits)
        clicks = random.random(len(user)) < random.beta(visits, 10)[user]
        return pl.DataFrame({"user": first + user, "score": clicks * 1.0})

    arms = arm(0, 900), arm(900, 100)
    return tg.compare("ratings", *arms, unit="user", unpaired=True, split=0.1)


def overall_differs(comparison: tg.Comparison) -> bool:
    return comparison["mean"].verdict != "inconclusive"


def any_stratum_differs(comparison: tg.Comparison) -> bool:
    [strata] = comparison.comparisons[0].slices.values()
    return any(stratum["mean"].verdict != "inconclusive" for stratum in strata.values())


def strata_interact(comparison: tg.Comparison) -> bool:
    [tests] = comparison.comparisons[0].interactions.values()
    return tests["mean"].differ


def drop_is_found(comparison: tg.Comparison) -> bool:
    return comparison.by("stratum(bins=none)")["0"]["mean"].verdict == "worse"


Trial = Callable[[Random], bool]

FALSE_ALARMS: dict[str, Trial] = {
    "Overall, 2,000 examples": lambda r: overall_differs(two_systems(r)),
    "Overall, 50 users of 40 examples": lambda r: overall_differs(two_systems(r, per_user=40)),
    "Any of 20 strata": lambda r: any_stratum_differs(two_systems(r, strata=20)),
    "Strata differ, 5 that cut across 100 users": lambda r: strata_interact(
        two_systems(r, strata=5, per_user=20)
    ),
    "Unpaired, 900 and 100 users": lambda r: overall_differs(two_arms(r)),
}
POWER: dict[str, Trial] = {
    "A drop of 0.15 in one of 20 strata of 500 examples": lambda r: drop_is_found(
        two_systems(r, size=10_000, strata=20, drop=0.15)
    ),
}


def rate(trial: Trial, runs: int) -> float:
    random = np.random.default_rng(1)
    return float(np.mean([trial(random) for _ in range(runs)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    for name, (draw, size) in COVERAGE.items():
        print(f"| {name} | {coverage(draw, size, runs):.1%} |", flush=True)
    for name, trial in (FALSE_ALARMS | POWER).items():
        print(f"| {name} | {rate(trial, runs):.1%} |", flush=True)


if __name__ == "__main__":
    main()
