"""Made-up queries in Chinese, and logs of them."""

import datetime as dt
import random
import signal
import subprocess
import sys

import polars as pl

TODAY = dt.date(2027, 1, 31)
CHARACTERS = [chr(0x4E00 + 7 * at) for at in range(600)]


def queries(count, seed=0, length=10):
    """Texts that are no duplicates of each other."""
    draw = random.Random(seed)
    return ["".join(draw.choices(CHARACTERS, k=length)) for _ in range(count)]


def labelled(texts, first=0, **fields):
    ids = [f"c{at}" for at in range(first, first + len(texts))]
    labels = ["ab"[ord(text[0]) % 2] for text in texts]
    return pl.DataFrame({"id": ids, "text": texts, "label": labels, **fields})


def log_of(texts, last_day=TODAY, days=20, **fields):
    end = dt.datetime.combine(last_day, dt.time(12))
    times = [f"{end - dt.timedelta(at % days):%Y-%m-%d %H:%M:%S}" for at in range(len(texts))]
    return pl.DataFrame({"time": times, "query": texts, **fields})


def run_killed(renames, *arguments):
    """Runs a command that is killed when it has put so many files in place."""
    script = f"""
import os, signal, sys
from textgauge.cli import run
done, replace = [], os.replace
def replace_or_die(*paths):
    if len(done) < {renames}:
        done.append(replace(*paths))
    if len(done) == {renames}:
        os.kill(os.getpid(), signal.SIGKILL)
os.replace = replace_or_die
run(sys.argv[1:])
"""
    finished = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], check=False)
    assert finished.returncode == -signal.SIGKILL
