"""The next version: a whole file, or the last version with newly labelled cases."""

import datetime as dt
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats.folders import files_of
from textgauge.formats.frozen import CORE, Manifest, Version, thaw
from textgauge.formats.inputs import name_of
from textgauge.formats.labelling import labelled_rows
from textgauge.formats.labels.spelling import case_twins
from textgauge.formats.load import locate
from textgauge.formats.request import Reading
from textgauge.formats.table import Table, first_true
from textgauge.testset import store
from textgauge.testset.cases import Cases
from textgauge.testset.changes import Changes, between
from textgauge.testset.intake import as_rows, guess_task, read_as
from textgauge.testset.store import Content
from textgauge.testset.tokens import as_tags


@dataclass(frozen=True)
class Release:
    version: Version | None
    """None in a preview."""
    changes: Changes | None
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class _Core:
    content: Content
    cases: Cases | None
    notes: tuple[Note, ...] = ()


def release(
    folder: Path,
    name: str,
    file: Any,
    *,
    task: ScoredTask | None,
    add: bool,
    preview: bool,
    date: dt.date,
    message: str,
    reading: Reading,
) -> Release:
    """Cases outside the core stay where they are, unless the file brings them back."""
    store.check_name(Manifest.read(folder) if add else store.manifest_or_empty(folder), name)
    files = [
        (name_of(one) or "the cases", *as_rows(locate(one), reading)) for one in files_of(file)
    ]
    with (
        nullcontext(store.manifest_or_empty(folder))
        if preview
        else store.editing(folder) as manifest
    ):
        store.check_name(manifest, name)
        parent = manifest.version() if manifest.versions else None
        task = task or (manifest.task_of(parent) if parent else None)
        before = Cases.every_part(manifest, parent, task) if parent and (task or add) else {}
        values = [thaw(rows, layout, source) for source, rows, layout in files]
        if add:
            core = _with_labels(before, values, reading)
        else:
            core = _whole(task, values, Content(*files[0][1:], None), reading)
        after, changes = {}, None
        if core.cases is not None:
            kept = {part: old.filter(~old.among(core.cases)) for part, old in before.items()}
            after = {part: old for part, old in kept.items() if part != CORE and len(old)}
            changes = between(
                before, {CORE: core.cases, **after}, parent.name if parent else None, name
            )
        if preview:
            return Release(None, changes, core.notes)
        version = store.add_version(
            manifest,
            name,
            {CORE: core.content, **{part: cases.content() for part, cases in after.items()}},
            task=None if core.cases is None else core.cases.task,
            date=date,
            added=changes.counts["added"] if changes else None,
            message=message,
        )
        return Release(version, changes, core.notes)


def _whole(task: ScoredTask | None, values: list[Any], rows: Content, reading: Reading) -> _Core:
    """One file is stored as it is, unless options that say how to read it must be kept with it."""
    try:
        known = task or guess_task(values[0], reading)
    except InputError as error:
        if "--reference-column" not in error.remedy or len(values) > 1:
            raise
        note = Note(
            "no column is known to hold the reference, so scoring will need --reference-column",
            "无法确定参考答案所在的列，评分时需指定 --reference-column",
        )
        return _Core(rows, None, (note,))
    cases, notes = _gathered(known, [read_as(known, value, reading) for value in values])
    if len(values) == 1 and replace(reading, encoding=None, sheet=None) == Reading():
        return _Core(rows._replace(cases=len(cases)), cases, notes)
    return _Core(cases.content(), cases, notes)


def _gathered(task: ScoredTask, read: list[Examples]) -> tuple[Cases, tuple[Note, ...]]:
    cases = Cases.together([Cases.of(examples, task) for examples in read])
    if (row := first_true(cases["id"].is_duplicated())) is not None:
        remedy = "Give every case an id of its own."
        raise InputError(f"the id {cases['id'][row]!r} stands in two of the files", remedy)
    return cases, tuple(note for examples in read for note in examples.notes)


def _with_labels(before: Mapping[str, Cases], values: list[Any], reading: Reading) -> _Core:
    """A known id takes its new reference and keeps its fields. Other cases go to the end."""
    core, known = before[CORE], Cases.together(list(before.values()))
    filled = [labelled_rows(core.task, v) if isinstance(v, Table) else v for v in values]
    blank = sum(len(a) - len(b) for a, b in zip(values, filled, strict=True) if a is not b)
    filled = [value for value in filled if not isinstance(value, Table) or len(value)]
    if not filled:
        raise InputError("no row has been labelled", "Fill it in first.", file=values[0].name)
    read = [read_as(core.task, value, reading) for value in filled]
    if not all(any(name in examples for name in ("id", "text", "tokens")) for examples in read):
        problem = "the rows have neither ids nor texts, so they cannot be told from the set's"
        raise InputError(problem, "Add a column named id or text.", file=values[0].name)
    new, notes = _gathered(core.task, read)
    if new.has_tags and not core.has_tags:
        raise InputError("the labels are tags, and the set holds spans", "Give them as spans.")
    if core.has_tags and not new.has_tags:
        new = as_tags(new, core)
    _check_same_texts(new, known, values[0].name)
    notes += _new_labels_note(new, known, values[0].name)
    if blank:
        left_out = Note(
            "{count:row has no label and is|rows have no label and are} left out",
            "{count:,} 行尚未标注，未收录",
            count=blank,
        )
        notes += (left_out,)
    stacked = Cases.together([core, known.filter(known.among(new) & ~known.among(core)), new])
    latest = pl.selectors.by_name("reference", "tokens", require_all=False)
    merged = stacked.frame.group_by("id", maintain_order=True).agg(
        latest.last(ignore_nulls=True), (~latest).exclude("id").first(ignore_nulls=True)
    )
    cases = Cases(core.task, merged.select(stacked.frame.columns))
    return _Core(cases.content(), cases, notes)


def _check_same_texts(new: Cases, known: Cases, file: str) -> None:
    """Two batches that are both numbered from 1 must not overwrite each other."""
    ours, theirs = (
        pl.DataFrame({"id": cases["id"], "text": cases.texts.str.replace_all(r"\s", "")})
        for cases in (new, known)
    )
    clashes = ours.join(theirs, "id", maintain_order="left").filter(
        pl.col("text") != pl.col("text_right")
    )
    if len(clashes):
        name, text, other = clashes.row(0)
        problem = f"id {name!r} has the text {text[:60]!r}, but in the set it has {other[:60]!r}"
        raise InputError(problem, "Give new cases ids of their own, or none.", file=file)


def _new_labels_note(new: Cases, known: Cases, file: str) -> tuple[Note, ...]:
    unknown = sorted(set(new.labels) - set(labels := known.labels))
    for label, twin in case_twins(set(unknown), labels).items():
        problem = f"the label {label!r} differs only in letter case from the set's {twin!r}"
        raise InputError(problem, "Spell them alike.", file=file)
    note = Note(
        "{count:label is|labels are} new to the set: {names}",
        "有 {count:,} 个标签是测试集中没有的：{names}",
        count=len(unknown),
        names=listing(map(repr, unknown)),
    )
    return (note,) if unknown else ()
