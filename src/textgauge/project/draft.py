"""A first project file's evaluations."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from textgauge.analysis.counted import count
from textgauge.analysis.plan import make_plan, name_metrics
from textgauge.analysis.scoring import conclude
from textgauge.analysis.summary import summarise
from textgauge.core.examples import Examples
from textgauge.core.results import Score
from textgauge.inference.settings import Inference
from textgauge.project import advice
from textgauge.project.survey import Files


@dataclass(frozen=True, kw_only=True)
class Draft:
    name: str
    files: Files
    """As seen from the project's folder."""
    metrics: Mapping[str, str]
    """Each with the reason for it."""
    by: Sequence[str]
    unit: str | None
    chinese: bool
    task: str
    n: int
    scores: Mapping[str, Score]
    """Today's, which have no value if there is no candidate yet."""


def draft(files: Files, examples: Examples, folder: Path) -> Draft:
    def seen(path: Path) -> Path:
        return Path(os.path.relpath(path, folder))

    metrics, (by, unit) = advice.metrics_for(examples), advice.fields_for(examples)
    named = name_metrics(examples.task, metrics)
    scores: Mapping[str, Score] = dict.fromkeys(named, Score(None))
    if files.candidate:
        counted = count(make_plan(examples, named, unit=unit), examples)
        scores = conclude(summarise(counted), Inference()).scores
    # A folder named after the task may hold an evaluation of its own.
    by_task = f"{examples.task}_main" if (folder / examples.task).is_dir() else examples.task
    return Draft(
        name=seen(files.candidate or files.references[0]).parent.name.strip(".") or by_task,
        files=Files(
            candidate=files.candidate and seen(files.candidate),
            baseline=files.baseline and seen(files.baseline),
            references=list(map(seen, files.references)),
            meta=files.meta and seen(files.meta),
            others=list(map(seen, files.others)),
        ),
        metrics=metrics,
        by=by,
        unit=unit,
        chinese=advice.is_chinese(examples),
        task=examples.task,
        n=len(examples),
        scores=scores,
    )
