"""Logging a report to Weights & Biases."""

import os
from collections.abc import Iterator

from textgauge.core.errors import MissingExtraError, TextgaugeError
from textgauge.project.cases import BadCase
from textgauge.project.review import Review

_ROLES = ["input", "reference", "prediction"]
_COLUMNS = ["case", "score", "baseline_score", "regressed", "errors", *_ROLES]


def log(review: Review, page: str) -> None:
    """Into the active run, or else a new one. The client's own variables say where it goes."""
    try:
        import wandb
    except ImportError as error:
        raise MissingExtraError("Logging to Weights & Biases", "wandb") from error

    try:
        logged = {
            "verdict": review.judgement.verdict,
            "report": wandb.Html(page, inject=False, data_is_not_path=True),
            **{key: value for key, value in _numbers(review) if value is not None},
        }
        for name, cases in review.cases.items():
            logged[f"{name}/bad_cases"] = wandb.Table(_COLUMNS, list(map(_row, cases)))
        if wandb.run:
            wandb.run.log(logged)
        else:
            project = os.environ.get("WANDB_PROJECT", "textgauge")
            with wandb.init(project=project, job_type="report") as run:
                run.log(logged)
    except (wandb.Error, OSError, ValueError) as error:
        raise TextgaugeError(f"nothing was logged to Weights & Biases: {error}") from None


def _numbers(review: Review) -> Iterator[tuple[str, float | None]]:
    for name, examined in review.evaluations.items():
        for metric, standing in examined.measured.standings.items():
            for suffix, found in [("", standing.score), ("/change", standing.difference)]:
                if found is not None:
                    key = f"{name}/{metric}{suffix}"
                    yield from [
                        (key, found.value),
                        (f"{key}/low", found.low),
                        (f"{key}/high", found.high),
                    ]


def _row(case: BadCase) -> list[object]:
    texts = ("\n".join(p.text for p in case.passages if p.role == role) for role in _ROLES)
    return [
        case.name,
        case.score,
        case.baseline_score,
        case.regressed,
        ", ".join(case.kinds),
        *texts,
    ]
