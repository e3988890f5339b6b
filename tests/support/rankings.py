"""Runs and judgments for the ranking tests."""

import numpy as np

from textgauge.formats.load import load
from textgauge.formats.request import Reading, Request


def ranked(prediction, reference=None, *, meta=None, data=None, **reading):
    references = [] if reference is None else [reference]
    request = Request(
        task="ranking",
        prediction=prediction,
        references=references,
        meta=meta,
        data=data,
        reading=Reading(**reading),
    )
    return load(request)


def random_run(seed, queries=12, depth=40):
    """A run with ties and uneven lengths, and graded judgments that cover it in part."""
    random = np.random.default_rng(seed)
    pool = [f"{prefix}{number}" for number in range(depth) for prefix in ("d", "文")]
    run, judgments = {}, {}
    for query in (f"q{number}" for number in range(queries)):
        retrieved = random.choice(pool, random.integers(1, depth), replace=False).tolist()
        scores = random.integers(random.choice([3, depth, 10_000]), size=len(retrieved)) / 4
        run[query] = dict(zip(retrieved, scores.tolist(), strict=True))
        judged = random.choice(pool, random.integers(1, depth), replace=False).tolist()
        # pytrec_eval crashes on a query whose grades are all negative.
        grades = [0, *random.integers(-1, 4, size=len(judged) - 1).tolist()]
        judgments[query] = dict(zip(judged, grades, strict=True))
    return run, judgments
