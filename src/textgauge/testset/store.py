"""Writing to a test set's folder.

A table's name holds its hash, so none is ever overwritten with other content. Replacing the
manifest is the one step that changes the set: before it the old state stands, after it the new.
"""

import datetime as dt
import hashlib
import io
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.tasks import ScoredTask
from textgauge.formats.atomic import replacing
from textgauge.formats.frozen import (
    LATEST,
    MANIFEST,
    NAME,
    RESTORE,
    File,
    Layout,
    Manifest,
    Part,
    Version,
    digest,
)

LOCK = ".lock"
LONGEST_WAIT_SECONDS = 600


class Content(NamedTuple):
    """One part of a version, not yet stored."""

    rows: pl.DataFrame
    layout: Layout
    cases: int | None = None


@dataclass(frozen=True)
class Verified:
    versions: tuple[str, ...]
    records: int
    unlisted: tuple[str, ...]
    """Tables that the manifest does not name, as a killed release may leave. They are not read."""


@contextmanager
def editing(folder: Path) -> Iterator[Manifest]:
    """The manifest, or an empty one, while no other process can change it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        problem = f"it cannot be made a folder: {error.strerror}"
        raise InputError(problem, "Give the test set's folder first.", file=folder) from None
    try:
        # SQLite's lock works on every platform, and ends with its process.
        with closing(sqlite3.connect(folder / LOCK, timeout=LONGEST_WAIT_SECONDS)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            yield manifest_or_empty(folder)
    except sqlite3.Error as error:
        remedy = f"Check that the folder is writable. If no release is running, delete {LOCK}."
        raise InputError(f"it cannot be locked: {error}", remedy, file=folder) from None


def manifest_or_empty(folder: Path) -> Manifest:
    return Manifest.read(folder) if (folder / MANIFEST).exists() else Manifest(folder)


def check_name(manifest: Manifest, name: str) -> None:
    if not re.fullmatch(NAME, name) or name.lower() == LATEST:
        remedy = "Use up to 50 letters, digits, dots and dashes, as in v202701."
        raise InputError(f"a version cannot be called {name!r}", remedy)
    if any(version.name == name for version in manifest.versions):
        problem = f"{name} has been released, and a version never changes"
        raise InputError(problem, "Choose a new name.", file=manifest.folder)


def add_version(
    manifest: Manifest,
    name: str,
    parts: Mapping[str, Content],
    *,
    task: ScoredTask | None,
    date: dt.date,
    added: int | None,
    message: str,
) -> Version:
    """Store the next version. The caller is `editing`."""
    stored = {
        part: Part(put(manifest.folder, part, content.rows), content.cases, content.layout)
        for part, content in parts.items()
    }
    version = Version(
        name=name,
        date=date,
        parent=manifest.versions[-1].name if manifest.versions else None,
        task=task,
        hash=content_hash({part: content.rows for part, content in parts.items()}),
        added=added,
        message=message,
        parts=stored,
    )
    commit(replace(manifest, versions=(*manifest.versions, version)))
    return version


def put(folder: Path, kind: str, rows: pl.DataFrame) -> File:
    data = io.BytesIO()
    rows.rechunk().write_parquet(data)
    sha256 = hashlib.sha256(data.getbuffer()).hexdigest()
    file = File(f"{kind}/{sha256[:16]}.parquet", sha256)
    with replacing(folder / file.name) as stream:
        stream.write(data.getbuffer())
    return file


def commit(manifest: Manifest) -> None:
    with replacing(manifest.folder / MANIFEST) as stream:
        # A name typed in another encoding holds surrogates, which JSON can escape.
        stream.write(manifest.text().encode(errors="backslashreplace"))


def content_hash(parts: Mapping[str, pl.DataFrame]) -> str:
    """Of the values alone, whatever wrote the Parquet and however it was compressed."""
    return digest(
        {part: {c.name: digest(c.to_list()) for c in rows} for part, rows in parts.items()}
    )


def verify(folder: Path) -> Verified:
    """Reads everything, and names every version and record that is not as it was stored."""
    manifest = Manifest.read(folder)
    faults = []
    listed = set()

    def checked(file: File, owner: str) -> pl.DataFrame | None:
        listed.add(file.name)
        try:
            return manifest.rows(file)
        except InputError as error:
            faults.append(f"{owner}: {file.name}: {error.problem}")
            return None

    for version in manifest.versions:
        found = {name: checked(part.file, version.name) for name, part in version.parts.items()}
        whole = {name: rows for name, rows in found.items() if rows is not None}
        if len(whole) == len(found) and content_hash(whole) != version.hash:
            faults.append(f"{version.name}: its content does not have its hash")
    for record in manifest.records:
        checked(record.file, f"the record of {record.model} on {record.version}")
    if faults:
        problem = "\n  ".join(["the test set is damaged:", *faults])
        raise InputError(problem, RESTORE, file=folder)
    present = {path.relative_to(folder).as_posix() for path in folder.glob("*/*.parquet")}
    names = tuple(version.name for version in manifest.versions)
    return Verified(names, len(manifest.records), tuple(sorted(present - listed)))
