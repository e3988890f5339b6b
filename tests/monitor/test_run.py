import gzip
import json
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from support.events import as_file, as_lines, rounded, traffic
from support.services import eventually, serving
from textgauge import InputError
from textgauge.api.monitor import monitor_status, replay, settings_for, watch
from textgauge.monitor.engine import Monitor
from textgauge.monitor.kafka import address_in
from textgauge.monitor.sources import GrowingFile
from textgauge.monitor.store import Store

EVENTS = list(traffic([0] * 4 + [0.3] * 6, pairs=100))
SMALL_BATCHES = """
import sys
from textgauge.cli import main
from textgauge.monitor import sources
sources.BATCH_BYTES, sources.BATCH_MESSAGES = 10_000, 100
main()
"""


def outcome(history):
    found = rounded(history.to_dict())
    return {key: found[key] for key in ("windows", "counts")}


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def produce(producer, events):
    for event, line in zip(events, as_lines(events), strict=True):
        producer.produce("events", line, event["id"])
    assert producer.flush(30) == 0


@pytest.mark.parametrize("kind", ["file", "kafka"])
def test_kill_nine_loses_nothing_and_counts_nothing_twice(kind, tmp_path, request, monkeypatch):
    source, state, received = tmp_path / "events.jsonl", tmp_path / "state", []
    if kind == "file":
        source.write_bytes(as_file(EVENTS))
    else:
        source, producer = request.getfixturevalue("kafka")
        produce(producer, EVENTS)

    def hook(path, headers, body):
        received.append(json.loads(body))
        return 200, b""

    def progress():
        with closing(Store(state)) as store:
            return store.state().get("counts", {}).get("events", 0)

    Store(state).close()
    command = [sys.executable, "-c", SMALL_BATCHES, "monitor", "run", "classification", source]
    command += ["--state", state, "--by", "region", "--notify", "webhook"]
    chance, stops = random.Random(0), [0]
    with serving(hook) as url:
        monkeypatch.setenv("TEXTGAUGE_WEBHOOK_URL", url)
        for _ in range(4):
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                try:
                    eventually(lambda: progress() > min(stops[-1], len(EVENTS) - 1))
                    time.sleep(chance.random() / 20)
                finally:
                    process.kill()
            stops.append(progress())
        options = {"state": state, "by": "region", "notify": "webhook"}
        history = watch("classification", source, once=True, **options)
    assert stops[1] < len(EVENTS)
    assert outcome(history) == outcome(replay("classification", EVENTS, by="region"))
    assert history.alerts
    assert len({message["key"] for message in received}) == len(history.notices)


def test_a_step_that_fails_leaves_no_trace(tmp_path):
    class Broken:
        name = "broken"

        def messages(self, news):
            raise OSError("disk full")

    store = Store(tmp_path / "state")
    with pytest.raises(OSError, match="disk full"):
        Monitor(settings_for("classification"), store, [Broken()]).feed(as_lines(EVENTS), {"at": 1})
    assert (store.state(), store.requests(["w0r0"]), list(store.notices())) == ({}, {}, [])


def test_rotations_while_stopped_lose_nothing(tmp_path):
    path, state = tmp_path / "events.jsonl", tmp_path / "state"
    parts = [as_file(EVENTS[start : start + 500]) for start in range(0, 3000, 500)]
    path.write_bytes(parts[0])
    watch("classification", path, state=state, once=True)
    (tmp_path / "events.jsonl.2.gz").write_bytes(gzip.compress(parts[0] + parts[1]))
    (tmp_path / "events.jsonl.1").write_bytes(parts[2])
    (tmp_path / "events.jsonl.bak").write_bytes(parts[5])
    path.write_bytes(parts[3])
    watch("classification", path, state=state, once=True)
    path.rename(tmp_path / "old")
    append(tmp_path / "old", parts[4])
    path.write_bytes(parts[5].rstrip())
    history = watch("classification", path, state=state, once=True)
    assert outcome(history) == outcome(replay("classification", EVENTS))


def test_a_growing_file_gives_whole_lines_once(tmp_path):
    path = tmp_path / "log"
    stream = GrowingFile(path, {}, once=False)

    def read():
        return [line for batch in iter(stream.poll, None) for line in batch.lines if line]

    assert read() == []
    one, two, three, four, five = as_lines(EVENTS[:5])
    path.write_bytes(one + b"\n" + two[:9])
    assert read() == [one]
    append(path, two[9:] + b"\n")
    assert read() == [two]
    (tmp_path / "log.1").write_bytes(as_file([one, two, three]))
    path.write_bytes(as_file([four] * 4))
    assert read() == [three, *[four] * 4]
    append(tmp_path / "log.1", as_file([five]))
    assert read() == [five]


@pytest.mark.parametrize("banner", [True, False])
def test_a_file_that_begins_as_the_last_did_is_read_from_its_start(banner, tmp_path):
    path, state = tmp_path / "events.jsonl", tmp_path / "state"
    first, cut = (b"log opened", 100) if banner else (EVENTS[0], 2000)
    for part in (EVENTS[:cut], EVENTS[cut:]):
        path.write_bytes(as_file([first, *part]))
        history = watch("classification", path, state=state, once=True)
    assert history.pairs == 1000


def test_a_run_that_stops_by_itself_has_reported_all_it_read(tmp_path):
    path, news = tmp_path / "events.jsonl", []
    options = {"state": tmp_path / "state", "once": True, "on_news": news.append}
    path.write_bytes(as_file(EVENTS[:3]))
    assert watch("classification", path, **options).pairs == 1
    append(path, as_file(sorted(EVENTS[3:], key=lambda event: event["role"] == "reference")))
    watch("classification", path, **options)
    reported = {window.start: window.overall.n for step in news for window in step.windows}
    assert list(reported.values()) == [100] * 9


def test_the_command_follows_a_file_and_stops_cleanly(tmp_path):
    path = tmp_path / "events.jsonl"
    command = [
        sys.executable,
        "-m",
        "textgauge",
        "monitor",
        "run",
        "classification",
        path,
        "--json",
    ]
    path.write_bytes(as_file(EVENTS[:450]))
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["window"]["n"] == 100
            append(path, b"junk\n" + as_file(EVENTS[450:]))
            lines = map(json.loads, process.stdout)
            assert next(line for line in lines if "alert" in line)["alert"]["rule"] == "drop"
            assert len(monitor_status(tmp_path / "monitor.db").windows) == 10
        finally:
            process.send_signal(signal.SIGTERM)
            process.stdout.read()
    assert process.returncode == 0


def test_a_state_refuses_what_would_corrupt_it(tmp_path):
    path, state = tmp_path / "events.jsonl", tmp_path / "state"
    path.write_bytes(as_file(EVENTS[:300]))

    def refusal(**options):
        with pytest.raises(InputError) as caught:
            watch("classification", path, once=True, **{"state": state, **options})
        return str(caught.value)

    watch("classification", path, state=state, once=True)
    watch("classification", path, state=state, once=True, drop=0.1)
    assert "started with window 300, not 60" in refusal(window="1m")
    assert "started with lateness" in refusal(lateness="2d")
    assert "cannot be opened as a monitor's state" in refusal(state=path)
    with closing(sqlite3.connect(state)) as database:
        database.execute("PRAGMA user_version = 2")
    assert "format 2" in refusal()


def test_a_second_monitor_stops_the_first(tmp_path):
    first, second = Store(tmp_path / "state"), Store(tmp_path / "state")
    first.claim()
    second.claim()
    with pytest.raises(InputError, match="another monitor"):
        Monitor(settings_for("qa"), first).feed([])


def test_kafka_goes_on_from_its_oldest_event_if_ours_is_gone(kafka, tmp_path, capsys):
    source, producer = kafka
    produce(producer, EVENTS)
    with closing(Store(tmp_path / "state")) as store:
        store.save([("positions", {"partitions": {"events/0": 10**6}})])
    history = watch("classification", source, state=tmp_path / "state", once=True)
    assert history.counts == {"events": len(EVENTS)}
    assert "no longer holds the next event of events/0" in capsys.readouterr().err


def test_kafka_settings_come_from_the_environment(kafka, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_KAFKA_SASL_PASSWORD", "hunter2")
    assert address_in(kafka[0]).client_settings()["sasl.password"] == "hunter2"
    monkeypatch.setenv("TEXTGAUGE_KAFKA_SECURITY_PROTOCOL", "pigeon")
    with pytest.raises(InputError, match=r"security\.protocol"):
        watch("qa", kafka[0], state=tmp_path / "state", once=True)
    with pytest.raises(InputError, match="not a Kafka address") as caught:
        address_in("kafka://user:hunter2@127.0.0.1/events")
    assert "hunter2" not in str(caught.value)
