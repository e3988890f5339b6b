"""A test set's folder: its manifest, and ``FOLDER@VERSION`` as something that readers take.

A version holds the rows of the file that was released, and the usual readers read them, so it
scores as that file did.
"""

import datetime as dt
import hashlib
import io
import json
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.core.errors import InputError, suggest
from textgauge.core.tasks import ScoredTask
from textgauge.formats.source import Source
from textgauge.formats.table import VALUE, Table, line_numbers

FORMAT = 1
MANIFEST = "manifest.json"
LATEST = "latest"
CORE, REGRESSION, RETIRED = "core", "regression", "retired"
NAME = r"\w[\w.+-]{0,49}"
"""What a version may be called."""
RESTORE = "Restore it from version control or a backup."

_ADDRESS = re.compile(rf"(.+)@({NAME})(?::(\w+))?", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    """How stored rows are handed to a reader."""

    format: str = "parquet"
    """That of the released table, or ``text`` for a file kept line by line."""
    suffix: str = ""
    headed: bool = True
    first_line: int | None = None
    line_column: str | None = None
    """Of each row's line in the released file, stored only where some were skipped."""
    json_columns: list[str] = field(default_factory=list)
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From what the released file called a column to what it is called now."""


@dataclass(frozen=True)
class File:
    name: str
    sha256: str


@dataclass(frozen=True)
class Part:
    file: File
    cases: int | None
    layout: Layout


@dataclass(frozen=True, kw_only=True)
class Version:
    name: str
    date: dt.date
    parent: str | None
    task: ScoredTask | None
    """What its cases are read as, to count and to change them. Scoring takes any task."""
    hash: str
    added: int | None
    message: str
    parts: Mapping[str, Part]


@dataclass(frozen=True, kw_only=True)
class Record:
    """One model judged on one version. Its file says which cases it passed."""

    model: str
    date: dt.date
    version: str
    part: str
    hash: str
    task: ScoredTask
    rule: str
    cases: int
    passed: int
    scores: Mapping[str, Mapping[str, Any]]
    file: File


@dataclass(frozen=True)
class Manifest:
    folder: Path
    versions: tuple[Version, ...] = ()
    """In the order of their release."""
    records: tuple[Record, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            remedy = "Check the path, or start one with: textgauge testset release."
            raise InputError(f"this is no test set: it has no {MANIFEST}", remedy, file=folder)
        try:
            content = json.loads(path.read_bytes())
            if content["format"] > FORMAT:
                problem = f"it has format {content['format']}, and this textgauge reads {FORMAT}"
                raise InputError(problem, "Upgrade textgauge.", file=path)
            if content.pop("checksum") == digest(content):
                versions, records = content["versions"], content["records"]
                return cls(folder, tuple(map(_version, versions)), tuple(map(_record, records)))
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise InputError("the manifest is damaged, or was edited", RESTORE, file=path)

    def text(self) -> str:
        content = {
            "format": FORMAT,
            "versions": list(map(asdict, self.versions)),
            "records": list(map(asdict, self.records)),
        }
        signed = {**content, "checksum": digest(content)}
        return json.dumps(signed, ensure_ascii=False, indent=2, default=str) + "\n"

    def version(self, name: str = LATEST) -> Version:
        known = {version.name: version for version in self.versions} | {LATEST: self.versions[-1]}
        if name not in known:
            raise InputError(
                f"there is no version {name!r}", suggest(name, known), file=self.folder
            )
        return known[name]

    def task_of(self, version: Version) -> ScoredTask | None:
        """The task that a model was last judged by on it, which corrects one told from its file."""
        judged = (r.task for r in reversed(self.records) if r.version == version.name)
        return next(judged, version.task)

    def rows(self, file: File) -> pl.DataFrame:
        """A stored table, refused if a byte of it has changed."""
        path = self.folder / file.name
        if not path.is_file():
            raise InputError("the file is missing from its test set", RESTORE, file=path)
        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != file.sha256:
            raise InputError("the file has changed since it was frozen", RESTORE, file=path)
        return pl.read_parquet(io.BytesIO(data))

    def open(self, name: str = LATEST, part: str = CORE) -> "Frozen":
        version = self.version(name)
        if part not in version.parts:
            problem = f"{version.name} has no {part} cases"
            raise InputError(problem, suggest(part, version.parts), file=self.folder)
        label = version.name if part == CORE else f"{version.name}:{part}"
        stored = version.parts[part]
        return thaw(self.rows(stored.file), stored.layout, f"{self.folder}@{label}", label)


@dataclass(frozen=True, eq=False)
class FrozenTable(Table):
    version: str = ""
    aliases: Mapping[str, str] = field(default_factory=dict)

    def named(self, chosen: str | int) -> str | None:
        """An option that picked a column of the released file still picks it."""
        return self.aliases.get(str(chosen)) or super().named(chosen)


class FrozenText(Source):
    """Lines whose layout only the task can tell, such as CoNLL's or TREC's."""

    def __init__(self, lines: pl.Series, suffix: str, name: str, version: str) -> None:
        folder = tempfile.mkdtemp(prefix="textgauge-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "lines")
        lines.to_frame().write_csv(path, include_header=False, quote_style="never")
        super().__init__(path)
        self.name, self.suffix, self.version = name, suffix, version


Frozen = FrozenTable | FrozenText


def thaw(rows: pl.DataFrame, layout: Layout, name: str, version: str = "") -> Frozen:
    if layout.format == "text":
        return FrozenText(rows[VALUE], layout.suffix, name, version)
    lines = None if layout.first_line is None else line_numbers(layout.first_line, len(rows))
    if layout.line_column is not None:
        lines, rows = rows[layout.line_column], rows.drop(layout.line_column)
    parsed = (
        pl.Series(column, list(map(json.loads, rows[column])), pl.Object)
        for column in layout.json_columns
    )
    frame = rows.with_columns(parsed)
    return FrozenTable(
        name, layout.format, frame, lines, layout.headed, version=version, aliases=layout.aliases
    )


def address_of(value: object) -> tuple[Path, str, str] | None:
    """The folder, version and part of ``FOLDER@VERSION[:PART]``, unless a file has that name."""
    if not isinstance(value, str | os.PathLike):
        return None
    given = os.path.expanduser(value)  # noqa: PTH111 (Path's raises on "~name")
    found = _ADDRESS.fullmatch(given)
    # Path's own tests raise on a name that is too long.
    if not found or os.path.exists(given) or not os.path.isdir(found[1]):  # noqa: PTH110, PTH112
        return None
    return Path(found[1]), found[2], found[3] or CORE


def is_frozen(value: object) -> bool:
    return address_of(value) is not None


def version_of(value: object) -> Version | None:
    address = address_of(value)
    return address and Manifest.read(address[0]).version(address[1])


def digest(value: object) -> str:
    """The SHA-256 of a value as JSON with sorted keys, no spaces and only ASCII."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def _version(entry: dict[str, Any]) -> Version:
    parts = {
        name: Part(File(**part["file"]), part["cases"], Layout(**part["layout"]))
        for name, part in entry["parts"].items()
    }
    entry |= {"date": dt.date.fromisoformat(entry["date"]), "parts": parts}
    return Version(**entry)


def _record(entry: dict[str, Any]) -> Record:
    entry |= {"date": dt.date.fromisoformat(entry["date"]), "file": File(**entry["file"])}
    return Record(**entry)
