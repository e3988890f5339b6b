"""Each report's results and its actions, in a SQLite file beside the project."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from textgauge.core.errors import InputError
from textgauge.core.results import Score
from textgauge.project.actions import Commitment
from textgauge.project.goals import Goal

FORMAT_VERSION = 1
MOST_POINTS = 52
_WAIT_SECONDS = 120
_SCHEMA = (
    "CREATE TABLE run (id INTEGER PRIMARY KEY, time TEXT NOT NULL, gate TEXT NOT NULL)",
    """CREATE TABLE score (
        evaluation TEXT, metric TEXT, run INTEGER REFERENCES run, value REAL, low REAL, high REAL,
        signature TEXT NOT NULL, test_set TEXT NOT NULL, PRIMARY KEY (evaluation, metric, run))""",
    """CREATE TABLE action (
        id TEXT PRIMARY KEY, opened TEXT NOT NULL, due TEXT NOT NULL, closed TEXT, goal TEXT)""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@dataclass(frozen=True)
class Point:
    time: datetime
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Stretch:
    """Runs whose scores can be compared, and what parts them from those before."""

    change: Literal["test_set", "signature"] | None
    points: list[Point]

    def to_dict(self) -> dict[str, Any]:
        points = [{**vars(point), "time": point.time.isoformat()} for point in self.points]
        return {"change": self.change, "points": points}


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_run(self, time: datetime, gate: Mapping[str, Any]) -> int:
        values = time.isoformat(), json.dumps(gate, ensure_ascii=False)
        return self._database.execute("INSERT INTO run VALUES (NULL, ?, ?)", values).lastrowid or 0

    def add_scores(
        self, run: int, evaluation: str, scores: Mapping[str, Score], test_set: str
    ) -> None:
        self._database.executemany(
            "INSERT INTO score VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (evaluation, m, run, s.value, s.low, s.high, s.signature, test_set)
                for m, s in scores.items()
            ],
        )

    def trend(self, evaluation: str, metric: str) -> Sequence[Stretch]:
        """The latest runs, oldest first."""
        rows = self._database.execute(
            "SELECT test_set, signature, time, value, low, high FROM score JOIN run ON id = run"
            " WHERE evaluation = ? AND metric = ? ORDER BY run DESC LIMIT ?",
            (evaluation, metric, MOST_POINTS),
        ).fetchall()
        stretches: list[Stretch] = []
        before = None
        for test_set, signature, time, *score in reversed(rows):
            if before is None:
                stretches.append(Stretch(None, []))
            elif before != (test_set, signature):
                stretches.append(Stretch("test_set" if before[0] != test_set else "signature", []))
            stretches[-1].points.append(Point(datetime.fromisoformat(time), *score))
            before = test_set, signature
        return stretches

    def commitments(self) -> list[Commitment]:
        day = date.fromisoformat
        rows = self._database.execute("SELECT * FROM action ORDER BY rowid")
        return [
            Commitment(
                key,
                day(opened),
                day(due),
                closed and day(closed),
                goal and Goal(**json.loads(goal)),
            )
            for key, opened, due, closed, goal in rows
        ]

    def replace_commitments(self, commitments: Iterable[Commitment]) -> None:
        self._database.execute("DELETE FROM action")
        self._database.executemany(
            "INSERT INTO action VALUES (?, ?, ?, ?, ?)",
            [
                (
                    c.id,
                    str(c.opened),
                    str(c.due),
                    c.closed and str(c.closed),
                    c.goal and json.dumps(asdict(c.goal), ensure_ascii=False),
                )
                for c in commitments
            ],
        )


def history_path(project: Path) -> Path:
    return project.with_suffix(".history.sqlite")


@contextmanager
def open_history(path: Path | None) -> Iterator[History]:
    """One transaction, which another run waits for. With no path, nothing is read or kept."""
    try:
        database = sqlite3.connect(path or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None)
        with closing(database):
            database.execute("BEGIN IMMEDIATE")
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                problem = f"this history has format {version}, and we read up to {FORMAT_VERSION}"
                raise InputError(problem, "Upgrade textgauge.", file=path)
            for statement in () if version else _SCHEMA:
                database.execute(statement)
            yield History(database)
            database.execute("COMMIT")
    except sqlite3.Error as error:
        remedy = "Mend it, move it away, or report with --no-history."
        raise InputError(f"the history cannot be used: {error}", remedy, file=path) from error
