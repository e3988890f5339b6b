"""Which model passed which case, and when."""

import datetime as dt
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.analysis.counted import Counted
from textgauge.analysis.errors import find_faults, headline
from textgauge.analysis.scoring import conclude
from textgauge.analysis.summary import summarise
from textgauge.analysis.systems import Brief, count_whole
from textgauge.core.errors import InputError, suggest
from textgauge.core.results import Result
from textgauge.core.tasks import ScoredTask
from textgauge.formats.frozen import Manifest, Record, Version
from textgauge.formats.request import Reading, Request
from textgauge.inference.settings import Inference
from textgauge.testset import store
from textgauge.testset.cases import Cases

_RIGHT_OR_WRONG = ("classification", "ner", "tagging")


@dataclass(frozen=True, eq=False)
class Judged:
    """A model's counts on a version, row for row with its cases."""

    version: Version
    part: str
    cases: Cases
    counted: Counted


@dataclass(frozen=True)
class Recorded:
    record: Record
    result: Result


@dataclass(frozen=True)
class History:
    versions: tuple[Version, ...]
    records: tuple[Record, ...]


def history(manifest: Manifest, model: str | None) -> History:
    """Everything, or a model's release record: its results and the versions that they are on."""
    if model is None:
        return History(manifest.versions, manifest.records)
    if not (own := tuple(entry for entry in manifest.records if entry.model == model)):
        known = dict.fromkeys(entry.model for entry in manifest.records)
        raise InputError(f"there is no record of the model {model!r}", suggest(model, known))
    names = {entry.version for entry in own}
    return History(tuple(v for v in manifest.versions if v.name in names), own)


def judge(
    manifest: Manifest,
    name: str,
    part: str,
    prediction: Any,
    brief: Brief,
    reading: Reading,
    task: ScoredTask,
) -> Judged:
    version = manifest.version(name)
    cases = Cases.stored(manifest, version, part, task)
    if cases.task == "ratings":
        problem = "ratings are scored without a reference, so no model is judged on them"
        raise InputError(problem, "Name another --task.", file=manifest.folder)
    references = [manifest.open(version.name, part)]
    request = Request(
        task=cases.task, prediction=prediction, references=references, reading=reading
    )
    [counted] = count_whole([request], brief)
    if len(counted.examples) < len(cases):
        cases = cases.filter(cases["id"].is_in(counted.examples["id"].implode()))
    return Judged(version, part, cases, counted)


def record(
    folder: Path,
    judged: Judged,
    inference: Inference,
    *,
    model: str,
    date: dt.date,
    pass_mark: float | None,
) -> Recorded:
    """A second record of one model on one version and day takes the place of the first."""
    if not model.strip():
        raise InputError("the model has no name", "Give one with --model.")
    passed, rule = _passes(judged.counted, pass_mark)
    result = conclude(summarise(judged.counted), inference)
    rows = pl.DataFrame({"id": judged.cases["id"], "key": judged.cases.keys, "passed": passed})
    with store.editing(folder) as manifest:
        entry = Record(
            model=model,
            date=date,
            version=judged.version.name,
            part=judged.part,
            hash=judged.version.hash,
            task=judged.cases.task,
            rule=rule,
            cases=len(rows),
            passed=int(passed.sum()),
            scores={name: score.to_dict() for name, score in result.scores.items()},
            file=store.put(folder, "records", rows),
        )
        others = (old for old in manifest.records if _occasion(old) != _occasion(entry))
        store.commit(replace(manifest, records=(*others, entry)))
    return Recorded(entry, result)


def _occasion(entry: Record) -> tuple[object, ...]:
    return entry.model, entry.version, entry.part, entry.date


def _passes(counted: Counted, pass_mark: float | None) -> tuple[pl.Series, str]:
    """Whether each case passes, and the rule in words. A case with no score has a null."""
    name, task = headline(counted), counted.plan.task
    if pass_mark is None and task in _RIGHT_OR_WRONG and (found := find_faults(counted, name)):
        rows = pl.int_range(len(counted.examples), eager=True)
        is_faultless = ~rows.is_in(found.faults["row"].cast(pl.Int64).implode())
        return is_faultless & counted.examples.prediction.is_not_null(), f"no error under {name}"
    metric, scores = counted.plan.metrics[name], counted.per_example()
    if name not in scores:
        remedy = "Name first, with -m, a metric that scores a single example."
        raise InputError(f"{name} cannot say whether one case is right", remedy)
    side = "at least" if metric.higher_is_better else "at most"
    if pass_mark is None:
        if metric.name != "exact_match":
            remedy = f"Give --pass-mark: a case is right when its {name} is {side} that."
            raise InputError(f"{name} is graded, so what counts as right must be stated", remedy)
        pass_mark = 1
    if not metric.scale.low <= pass_mark <= metric.scale.high:
        remedy = f"It runs from {metric.scale.low:g} to {metric.scale.high:g}."
        raise InputError(f"{name} cannot be {pass_mark:g}", remedy)
    margin = scores[name] - pass_mark if metric.higher_is_better else pass_mark - scores[name]
    # An F1 of one half may come out as 0.49999999999999994.
    return margin >= -1e-9, f"{name} {side} {pass_mark:g}"
