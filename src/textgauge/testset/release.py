"""The next version: a whole file, or the last version with newly labelled cases."""

import datetime as dt
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from textgauge.core.errors import InputError
from textgauge.core.notes import Note, sum_notes
from textgauge.core.tasks import ScoredTask
from textgauge.formats.folders import files_of
from textgauge.formats.frozen import CORE, Frozen, Manifest, Version, thaw
from textgauge.formats.inputs import name_of
from textgauge.formats.load import locate
from textgauge.formats.request import Reading
from textgauge.testset import store
from textgauge.testset.cases import Cases
from textgauge.testset.changes import Changes, between
from textgauge.testset.intake import as_rows, guess_task
from textgauge.testset.labels import with_labels

_NO_REFERENCE = Note(
    "no column is known to hold the reference, so scoring will need --reference-column",
    "无法确定参考答案所在的列，评分时需指定 --reference-column",
)


@dataclass(frozen=True)
class Release:
    version: Version | None
    """None in a preview."""
    changes: Changes | None
    notes: tuple[Note, ...]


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
    manifest = Manifest.read(folder) if add else store.manifest_or_empty(folder)
    store.check_name(manifest, name)
    files, notes = [], list[Note]()
    for one in files_of(locate(file)):
        content, found = as_rows(one, reading)
        files.append(thaw(content.rows, content.layout, name_of(one) or "the cases"))
        notes += found
    with nullcontext(manifest) if preview else store.editing(folder) as manifest:
        store.check_name(manifest, name)
        parent = manifest.version() if manifest.versions else None
        inherited = manifest.task_of(parent) if parent else None
        before = Cases.every_part(manifest, parent, task) if parent and (inherited or add) else {}
        core = (
            with_labels(before, files, reading)
            if add
            else _whole(task or inherited, files, reading)
        )
        parts, changes = {CORE: content}, None
        if core is not None:
            kept = {part: old.filter(~old.among(core)) for part, old in before.items()}
            after = {CORE: core} | {p: old for p, old in kept.items() if p != CORE and len(old)}
            changes = between(before, after, parent.name if parent else None, name)
            parts = {part: cases.content() for part, cases in after.items()}
            # One file is stored as it is, unless it took options to read it.
            if (
                not add
                and len(files) == 1
                and replace(reading, encoding=None, sheet=None) == Reading()
            ):
                parts[CORE] = content._replace(cases=len(core))
        notes += [_NO_REFERENCE] if core is None else core.notes
        if preview:
            return Release(None, changes, sum_notes(notes))
        version = store.add_version(
            manifest,
            name,
            parts,
            task=None if core is None else core.task,
            date=date,
            added=changes.counts["added"] if changes else None,
            message=message,
        )
        return Release(version, changes, sum_notes(notes))


def _whole(task: ScoredTask | None, files: Sequence[Frozen], reading: Reading) -> Cases | None:
    """None for a table that can be scored once its column of references is named."""
    try:
        task = task or guess_task(files[0], reading)
    except InputError as error:
        if "--reference-column" in error.remedy and len(files) == 1:
            return None
        raise
    return Cases.read(task, files, reading)
