"""One SQLite file for state, offsets and messages still to send, so that they change together."""

import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from textgauge.core.errors import InputError
from textgauge.core.notes import Note
from textgauge.monitor.join import Request, restore_request
from textgauge.monitor.records import Notice, SetAside

FORMAT = 1
MOST_SET_ASIDE = 10_000
MOST_NOTICES = 10_000

_APPLICATION = int.from_bytes(b"tgmo")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE requests (id TEXT PRIMARY KEY, window INTEGER NOT NULL, events BLOB) WITHOUT ROWID;
CREATE TABLE notices (number INTEGER PRIMARY KEY, notice BLOB NOT NULL);
CREATE TABLE set_aside (number INTEGER PRIMARY KEY, kind TEXT, reason TEXT, content TEXT);
CREATE TABLE outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT, key TEXT, body TEXT,
    UNIQUE (channel, key)
);
COMMIT;
"""
_CACHE_KIB = 32_000


class Store:
    def __init__(self, path: Path | None) -> None:
        """With no path, a temporary file that goes when it is closed."""
        self.path = path
        self._claim = b""
        try:
            self._db = sqlite3.connect(path or "", timeout=600, isolation_level=None)
            self._check_format()
            self._db.execute(f"PRAGMA journal_mode = {'WAL' if path else 'MEMORY'}")
            self._db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        except sqlite3.DatabaseError as error:
            problem = f"it cannot be opened as a monitor's state ({error})"
            raise InputError(problem, "Give another --state.", file=path) from None

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with self._db:
            query = "SELECT value FROM state WHERE key = 'owner'"
            if self._claim and self._db.execute(query).fetchone() != (self._claim,):
                problem = "another monitor has started on this state, and takes over"
                raise InputError(problem, "Give each its own --state.", file=self.path)
            yield

    def claim(self) -> None:
        """Two writers would count events twice, so any earlier one is stopped at its next write."""
        owner = uuid.uuid4().hex
        self.save([("owner", owner)])
        self._claim = to_json(owner)

    def state(self) -> dict[str, Any]:
        return {key: json.loads(value) for key, value in self._db.execute("SELECT * FROM state")}

    def save(self, changes: Iterable[tuple[str, Any]]) -> None:
        for key, value in changes:
            if value is None:
                self._db.execute("DELETE FROM state WHERE key = ?", [key])
            else:
                self._db.execute("REPLACE INTO state VALUES (?, ?)", [key, to_json(value)])

    def requests(self, ids: Iterable[str]) -> dict[str, Request]:
        query = "SELECT r.* FROM json_each(?) AS wanted JOIN requests AS r ON r.id = wanted.value"
        rows = self._db.execute(query, [to_json(sorted(ids)).decode()])
        return {name: restore_request(events) if events else w for name, w, events in rows}

    def save_requests(self, requests: Iterable[tuple[str, int, Request]]) -> None:
        rows = ((name, w, None if isinstance(r, int) else to_json(r)) for name, w, r in requests)
        self._db.executemany("REPLACE INTO requests VALUES (?, ?, ?)", rows)

    def pop_requests_outside(self, first: int, last: int) -> Iterator[Request]:
        outside = "FROM requests WHERE window NOT BETWEEN ? AND ?"
        for [events] in self._db.execute(
            f"SELECT events {outside} AND events NOTNULL", [first, last]
        ):
            yield restore_request(events)
        self._db.execute(f"DELETE {outside}", [first, last])

    def add_notices(self, notices: Sequence[Notice]) -> None:
        rows = ([to_json(notice)] for notice in notices)
        self._db.executemany("INSERT INTO notices VALUES (NULL, ?)", rows)
        self._keep_last("notices", MOST_NOTICES)

    def notices(self) -> Iterator[Notice]:
        for [saved] in self._db.execute("SELECT notice FROM notices ORDER BY number"):
            notice = json.loads(saved)
            note, where = notice.pop("message"), tuple(notice.pop("where"))
            message = Note(note["en"], note["zh"], **note["values"])
            yield Notice(message=message, where=where, **notice)

    def add_set_aside(self, entries: Sequence[SetAside]) -> None:
        self._db.executemany("INSERT INTO set_aside VALUES (NULL, ?, ?, ?)", entries)
        self._keep_last("set_aside", MOST_SET_ASIDE)

    def set_aside(self) -> list[SetAside]:
        rows = self._db.execute("SELECT kind, reason, content FROM set_aside ORDER BY number")
        return [SetAside(*row) for row in rows]

    def post(self, channel: str, messages: Mapping[str, str]) -> None:
        """A message takes the place of an unsent one with the same key."""
        rows = ((channel, key, body) for key, body in messages.items())
        self._db.executemany("REPLACE INTO outbox VALUES (NULL, ?, ?, ?)", rows)

    def next_message(self, channel: str) -> tuple[int, str] | None:
        query = "SELECT number, body FROM outbox WHERE channel = ? ORDER BY number LIMIT 1"
        found: tuple[int, str] | None = self._db.execute(query, [channel]).fetchone()
        return found

    def remove_message(self, number: int) -> None:
        self._db.execute("DELETE FROM outbox WHERE number = ?", [number])

    def unsent(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT channel, count(*) FROM outbox GROUP BY channel"))

    def _keep_last(self, table: str, most: int) -> None:
        newest = f"(SELECT max(number) FROM {table})"
        self._db.execute(f"DELETE FROM {table} WHERE number <= {newest} - {most}")

    def _check_format(self) -> None:
        [application], [version], [tables] = (
            self._db.execute(query).fetchone()
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if not tables:
            self._db.executescript(_SCHEMA)
        elif application != _APPLICATION:
            raise sqlite3.DatabaseError("it belongs to another program")
        elif version > FORMAT:
            problem = f"it is in format {version}, and this textgauge reads up to {FORMAT}"
            raise InputError(problem, "Upgrade textgauge.", file=self.path)
