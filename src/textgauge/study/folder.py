"""A study on disk. Each command changes one of its three files, whole or not at all."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import ValidationError

from textgauge.core.arrays import Floats
from textgauge.core.errors import InputError, suggest
from textgauge.formats.atomic import replacing
from textgauge.study.records import Decision, Entry, Key, Manifest, Protocol, Record, Round

FORMAT = 1
MANIFEST, KEY, RATINGS = "study.json", "key.json", "ratings.jsonl"


@dataclass(frozen=True, eq=False)
class Folder:
    """What the folder held when it was opened."""

    path: Path
    manifest: Manifest
    key: Key
    entries: Sequence[Entry] = ()

    @classmethod
    def open(cls, path: Path) -> Self:
        file = _manifest_of(path)
        try:
            fields = json.loads(file.read_bytes())
            if fields["format"] > FORMAT:
                problem = f"its format is {fields['format']}, and this release reads {FORMAT}"
                raise InputError(problem, "Upgrade textgauge.", file=file)
            manifest = Manifest.model_validate(fields)
            key = Key.model_validate_json((file := path / KEY).read_bytes())
            lines = (file := path / RATINGS).read_bytes().splitlines()
            return cls(path, manifest, key, list(map(Entry.model_validate_json, lines)))
        except (ValidationError, json.JSONDecodeError, UnicodeError, KeyError, TypeError):
            raise InputError("the file is damaged", "Restore it from a copy.", file=file) from None
        except FileNotFoundError:
            raise InputError("the file is missing", "Put it back.", file=file) from None

    @classmethod
    @contextmanager
    def changing(cls, path: Path) -> Iterator[Self]:
        """The folder, which no other command may change meanwhile."""
        lock = _manifest_of(path).with_name(".lock")
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            remedy = "Wait for it. If none is running, delete this file."
            raise InputError("another command is changing the study", remedy, file=lock) from None
        try:
            yield cls.open(path)
        finally:
            lock.unlink(missing_ok=True)

    def save(self, record: Manifest | Key) -> None:
        self._write(KEY if isinstance(record, Key) else MANIFEST, [record], indent=1)

    def add(self, entries: Sequence[Entry]) -> None:
        self._write(RATINGS, [*self.entries, *entries])

    def check_outside(self, output: Path) -> None:
        """Refuse to write over the study's own files, or among those that go to raters."""
        own = (self.path.resolve() / name for name in (RATINGS, "packets", "discuss"))
        if any(map(output.resolve().is_relative_to, own)):
            raise InputError("this place is the study's own", "Choose another.", file=output)

    def decide(self, decision: Decision) -> None:
        if decision.rater not in self.round.packets:
            problem = f"{decision.rater!r} is not a rater of the round {self.round.name}"
            raise InputError(problem, suggest(decision.rater, self.round.packets))
        decisions = [*self.manifest.decisions, decision]
        self.save(self.manifest.model_copy(update={"decisions": decisions}))

    @property
    def protocol(self) -> Protocol:
        return self.manifest.protocol

    @property
    def round(self) -> Round:
        """The open round: the latest."""
        return self.key.rounds[-1]

    def decided(self, action: str, round_: Round) -> list[str]:
        """The raters for whom this was the last decision in that round."""
        last = {d.rater: d.action for d in self.manifest.decisions if d.round == round_.name}
        return [rater for rater in round_.packets if last.get(rater) == action]

    def raters(self, round_: Round) -> list[str]:
        """Those who got a packet and were not dropped."""
        dropped = self.decided("drop", round_)
        return [rater for rater in round_.packets if rater not in dropped]

    @cached_property
    def scores(self) -> dict[tuple[str, str], int]:
        """The latest score for each code and criterion."""
        return {(e.code, name): score for e in self.entries for name, score in e.scores.items()}

    @cached_property
    def comments(self) -> dict[str, str]:
        return {entry.code: entry.comment for entry in self.entries if entry.comment}

    def grid(self, round_: Round, rater: str) -> Floats:
        """A row for each of ``round_.items`` and a column for each criterion. NaN is unrated."""
        packet, names = round_.packets[rater], self.protocol.names
        codes = sorted(packet, key=packet.__getitem__)
        return np.array(
            [[self.scores.get((code, n), np.nan) for n in names] for code in codes], float
        )

    def owed(self, round_: Round, rater: str) -> int:
        """How many items still lack a score."""
        return int(np.isnan(self.grid(round_, rater)).any(1).sum())

    def _write(self, name: str, records: Sequence[Record], indent: int | None = None) -> None:
        with replacing(self.path / name) as stream:
            for record in records:
                stream.write(record.model_dump_json(indent=indent).encode() + b"\n")


def _manifest_of(path: Path) -> Path:
    if not (path / MANIFEST).is_file():
        raise InputError("this is not a study", "Start one with: textgauge study new.", file=path)
    return path / MANIFEST
