"""The tasks' names."""

from typing import Literal, get_args

from textgauge.core.errors import InputError, suggest

ScoredTask = Literal[
    "classification", "tagging", "ner", "qa", "generation", "ranking", "perplexity", "ratings"
]
Task = ScoredTask | Literal["agree"]

SCORED_TASKS: tuple[ScoredTask, ...] = get_args(ScoredTask)


def scored_task(name: str) -> ScoredTask:
    if name not in SCORED_TASKS:
        raise InputError(f"there is no task {name!r}", suggest(name, SCORED_TASKS))
    return name
