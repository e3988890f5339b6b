"""Cases that every model passes, or none does, and what moving them would do to the score."""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from textgauge.analysis.counted import Counted, count
from textgauge.analysis.plan import make_plan, name_metrics
from textgauge.analysis.scoring import score_part
from textgauge.analysis.summary import gather
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.formats.frozen import CORE, REGRESSION, RETIRED, Manifest, Version
from textgauge.formats.labelling import tool_of, write_for_labelling
from textgauge.formats.table import SHEETS
from textgauge.inference.settings import Inference
from textgauge.testset import store
from textgauge.testset.cases import Cases
from textgauge.testset.records import Judged
from textgauge.testset.traffic import check_days

MOST_MODELS_SHOWN = 5


@dataclass(frozen=True)
class Effect:
    """One unchanged model's score on the core, as cases leave it. None if none would be left."""

    model: str
    metric: str
    now: Score | None
    without_solved: Score | None
    without_unsolved_too: Score | None


@dataclass(frozen=True, kw_only=True)
class Ageing:
    version: str
    date: dt.date
    days: int
    cases: int
    solved: tuple[str, ...]
    unsolved: tuple[str, ...]
    """Ids, as are `solved`."""
    effects: tuple[Effect, ...]
    notes: tuple[Note, ...]
    review: tuple[Path, ...] = ()
    released: Version | None = None
    """None in a preview."""


def survey(
    manifest: Manifest, date: dt.date, days: int, scored: Mapping[str, Judged], inference: Inference
) -> Ageing:
    """The latest version's solved and unsolved cases. A relabelled case starts afresh."""
    check_days(days)
    records = [record for record in manifest.records if record.date <= date]
    if not records:
        problem = f"no model's results had been recorded by {date}"
        raise InputError(problem, "Run textgauge testset record first.", file=manifest.folder)
    version = manifest.version()
    core = Cases.stored(manifest, version)
    keys = pl.DataFrame({"id": core["id"], "key": core.keys})
    history = pl.concat(
        manifest.rows(record.file)
        .select("key", "passed", date=pl.lit(record.date), model=pl.lit(record.model))
        .drop_nulls()
        for record in sorted(records, key=lambda record: record.date)
    ).join(keys, "key", maintain_order="left")
    solved, unsolved = _verdicts(history, date - dt.timedelta(days))
    stages = ((), solved, (*solved, *unsolved))
    systems = [
        *((model, judged.cases["id"], judged.counted) for model, judged in scored.items()),
        *_pass_rates(history),
    ]
    effects = []
    for model, ids, counted in systems:
        scores = [_without(counted, ids.is_in(gone), inference) for gone in stages]
        effects += [Effect(model, m, *(s.get(m) for s in scores)) for m in counted.plan.metrics]
    return Ageing(
        version=version.name,
        date=date,
        days=days,
        cases=len(core),
        solved=solved,
        unsolved=unsolved,
        effects=tuple(effects),
        notes=tuple(_notes(history, len(core), {record.rule for record in records})),
    )


def write_review(manifest: Manifest, ageing: Ageing, path: Path) -> Ageing:
    """The unsolved cases with their present references, to be checked and added back."""
    core = Cases.stored(manifest, manifest.version(ageing.version))
    cases = core.filter(core["id"].is_in(ageing.unsolved))
    if not len(cases):
        return ageing
    if cases.task == "ner" and cases.has_tags and tool_of(path) not in SHEETS:
        remedy = "End the name with .xlsx or .csv."
        raise InputError(
            "entities that are held as tags are reviewed in a sheet", remedy, file=path
        )
    items = cases.frame.with_columns(text=cases.texts).rename(
        {"reference": "suggestion"}, strict=False
    )
    task = "tagging" if cases.has_tags else cases.task
    return replace(ageing, review=tuple(write_for_labelling(task, items, path, labels=core.labels)))


def apply(folder: Path, ageing: Ageing, name: str, *, retire_unsolved: bool) -> Ageing:
    """Release a version in which the cases have moved."""
    moves = {REGRESSION: ageing.solved, RETIRED: ageing.unsolved if retire_unsolved else ()}
    if not (moved := sum(map(len, moves.values()))):
        note = Note(
            "no case is to move, so nothing is released", "没有需要移动的样本，未发布新版本"
        )
        return replace(ageing, notes=(*ageing.notes, note))
    if moved == ageing.cases:
        raise InputError("no case would be left in the core", "Add new cases first.", file=folder)
    with store.editing(folder) as manifest:
        store.check_name(manifest, name)
        if (parent := manifest.version()).name != ageing.version:
            raise InputError(
                f"{parent.name} was released meanwhile", "Run this again.", file=folder
            )
        parts = Cases.every_part(manifest, parent)
        for part, ids in moves.items():
            if ids:
                is_moving = parts[CORE]["id"].is_in(ids)
                earlier = [parts[part]] if part in parts else []
                parts[part] = Cases.together([*earlier, parts[CORE].filter(is_moving)])
                parts[CORE] = parts[CORE].filter(~is_moving)
        version = store.add_version(
            manifest,
            name,
            {part: cases.content() for part, cases in parts.items()},
            task=parts[CORE].task,
            date=ageing.date,
            added=0,
            message=", ".join(f"{len(ids):,} to {part}" for part, ids in moves.items() if ids),
        )
    return replace(ageing, released=version)


def _verdicts(history: pl.DataFrame, cutoff: dt.date) -> tuple[tuple[str, ...], ...]:
    """Either needs results from both sides of the cutoff: one old result shows no lasting state."""
    date, passed = pl.col("date"), pl.col("passed")
    last_failure = date.filter(~passed).max().fill_null(dt.date.min)
    cases = history.group_by("id", maintain_order=True).agg(
        solved=date.filter(date > last_failure).min() <= cutoff,
        unsolved=~passed.any() & (date.min() <= cutoff),
        is_current=date.max() > cutoff,
    )
    return tuple(tuple(cases.filter("is_current", kind)["id"]) for kind in ("solved", "unsolved"))


def _pass_rates(history: pl.DataFrame) -> Iterator[tuple[str, pl.Series, Counted]]:
    """The latest models' last results, as a system that is right where the model passed."""
    for model in history["model"].reverse().unique(maintain_order=True)[:MOST_MODELS_SHOWN]:
        last = history.filter(model=model).unique("id", keep="last", maintain_order=True)
        frame = last.select(
            "id", reference=pl.lit("true"), prediction=pl.col("passed").cast(pl.String)
        )
        examples = Examples("classification", frame)
        plan = make_plan(examples, name_metrics("classification", ["accuracy"]))
        yield model, last["id"], count(plan.renamed({"pass rate": "accuracy"}), examples)


def _without(counted: Counted, gone: pl.Series, inference: Inference) -> Mapping[str, Score]:
    if gone.all():
        return {}
    return score_part(gather(counted.subset(np.flatnonzero(~gone.to_numpy()))), inference)


def _notes(history: pl.DataFrame, cases: int, rules: set[str]) -> Iterator[Note]:
    if unseen := cases - history["id"].n_unique():
        yield Note(
            "{count:case has|cases have} no recorded result yet",
            "{count:,} 条样本尚无评测记录",
            count=unseen,
        )
    if len(rules) > 1:
        yield Note(
            "the records differ in what counts as right: {rules}",
            "各次记录的通过标准不同：{rules}",
            rules="; ".join(sorted(rules)),
        )
