import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import textgauge as tg
from support.projects import EVALUATION, mostly_right, table, target, write
from textgauge.project.history import FORMAT_VERSION, history_path

PROJECT = EVALUATION + target("at_least = 0.95")


def trend(path):
    stretches = tg.build_report(path).review.trends["topics"].get("accuracy", [])
    return [(s.change, [round(point.value, 2) for point in s.points]) for s in stretches]


def query(path, statement):
    with closing(sqlite3.connect(history_path(path))) as database:
        return database.execute(statement).fetchall()


def test_a_trend_breaks_where_the_test_set_or_the_signature_changed(tmp_path):
    path = write(tmp_path, PROJECT, new=mostly_right(20))
    assert trend(path) == []
    # New predictions in the same file, saved another way, are no new test set.
    trend(write(tmp_path, PROJECT, new=mostly_right(10).replace(",", ";")))
    trend(write(tmp_path, PROJECT, new=mostly_right(10, 200)))
    assert trend(write(tmp_path, PROJECT.replace("[[", "ignore_case = true\n[["))) == [
        (None, [0.8, 0.9]),
        ("test_set", [0.95]),
        ("signature", [0.95]),
    ]


def test_rows_in_another_order_are_the_same_test_set(tmp_path):
    rows = [(f"{row},{'ab'[row % 2]},a", 1) for row in range(20)]
    header = "id,reference,prediction"
    trend(write(tmp_path, PROJECT, new=table(*rows, header=header)))
    shuffled = write(tmp_path, PROJECT, new=table(*reversed(rows), header=header))
    assert trend(shuffled) == [(None, [0.5, 0.5])]


def test_the_gate_and_no_history_leave_nothing_behind(cli, tmp_path):
    path = write(tmp_path, PROJECT, new=mostly_right(20))
    assert (cli("gate").status, cli("report", "--no-history", "-o", "r.json").status) == (1, 0)
    assert not history_path(path).exists()


def test_runs_at_once_are_all_kept(tmp_path):
    path = write(tmp_path, PROJECT, new=mostly_right(20))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(tg.build_report, [path] * 6))
    assert query(path, "SELECT count(*), count(DISTINCT run) FROM score") == [(6, 6)]
    assert len(query(path, "SELECT * FROM action")) == 1


def test_a_crash_midway_loses_nothing(tmp_path):
    path = write(tmp_path, PROJECT, new=mostly_right(20))
    [action] = tg.build_report(path).actions
    dying = (
        "import os, sys, textgauge as tg; from textgauge.project.history import History;"
        "replace = History.replace_commitments;"
        "History.replace_commitments = lambda self, _: (replace(self, []), os._exit(9));"
        "tg.build_report(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", dying, path], check=False).returncode == 9
    assert query(path, "SELECT id FROM action") == [(action.id,)]
    assert trend(path) == [(None, [0.8, 0.8])]


def test_a_newer_or_damaged_history_is_refused_and_kept(tmp_path):
    path = write(tmp_path, PROJECT, new=mostly_right(20))
    tg.build_report(path)
    assert query(path, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    query(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(tg.InputError, match="Upgrade textgauge"):
        tg.build_report(path)
    history_path(path).write_text("not a database, but someone's notes")
    with pytest.raises(tg.InputError, match="--no-history"):
        tg.build_report(path)
    assert history_path(path).read_text() == "not a database, but someone's notes"
