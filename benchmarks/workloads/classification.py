"""Classification from labels and from scores, against scikit-learn."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Race, peak_megabytes
from sklearn import metrics

import textgauge as tg

ROWS = 1_000_000


def races(data: Path, scratch: Path) -> Iterator[Race]:
    yield _report("Per-class report, 1M string labels", *_labels(ROWS, 20), goal=20)

    reference, prediction = _labels(100_000, 5000)
    path = scratch / "many-labels.csv"
    pl.DataFrame({"reference": reference, "prediction": prediction}).write_csv(path)
    yield _report(
        "Per-class report, 100,000 examples of 5,000 labels",
        reference,
        prediction,
        remark=lambda: f"{peak_megabytes('textgauge', 'score', 'classification', path):.0f} MB",
    )

    random = np.random.default_rng(0)
    truth = (random.random(ROWS) < 0.3).astype(np.int64)
    scores = 1 / (1 + np.exp(1 - 2 * truth - random.normal(size=ROWS)))

    def roc_auc(**options: str) -> float:
        run = tg.score(
            "classification", prediction=scores, reference=truth, metrics="roc_auc", **options
        )
        return run["roc_auc"].value

    def peer() -> float:
        return metrics.roc_auc_score(truth, scores)

    yield Race(
        work="ROC-AUC, 1M rows, no interval",
        peer_name="scikit-learn",
        ours=lambda: roc_auc(interval="none"),
        peer=peer,
        goal=2,
    )
    yield Race(work="ROC-AUC, 1M rows", peer_name="scikit-learn", ours=roc_auc, peer=peer, goal=1)


def _labels(size: int, count: int) -> tuple[list[str], list[str]]:
    """Zipf-distributed labels, four in five of them predicted right."""
    random = np.random.default_rng(0)
    names = np.array([f"intent_{number}" for number in range(count)])
    shares = 1 / np.arange(1, count + 1)
    reference, guess = random.choice(names, (2, size), p=shares / shares.sum())
    return reference.tolist(), np.where(random.random(size) < 0.8, reference, guess).tolist()


def _report(work: str, reference: list[str], prediction: list[str], **rest: object) -> Race:
    labels = sorted(set(reference))

    def ours() -> list[float]:
        run = tg.score("classification", prediction=prediction, reference=reference)
        return [row["f1"] for _, row in sorted(run.to_dict()["labels"].items())]

    def peer() -> list[float]:
        report = metrics.classification_report(
            reference, prediction, output_dict=True, zero_division=0
        )
        return [report[label]["f1-score"] for label in labels]

    return Race(work=work, peer_name="scikit-learn", ours=ours, peer=peer, **rest)
