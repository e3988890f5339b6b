"""Flink lives in an environment of its own, whose Python `.ci/services` prints.

Kafka into Flink also needs FLINK_TEST_KAFKA (the HOST:PORT of a broker to make a topic on) and
FLINK_TEST_JARS (the connector's jars, separated as in PATH).
"""

import json
import os
import signal
import subprocess
import uuid
from datetime import datetime

import polars as pl
import pytest

import textgauge as tg
from support.events import as_file, as_lines, request, rounded, traffic
from support.services import eventually, serving
from textgauge.monitor.records import timestamp

OPTIONS = ["-m", "accuracy", "-m", "macro_f1", "--by", "region", "--parallelism", "2"]


def setting(name):
    return os.environ.get(name) or pytest.skip(f"Flink: {name} is not set")


@pytest.fixture(scope="module")
def events():
    """Over 200,000, in 2024: Flink refuses events from the future."""
    setting("FLINK_TEST_PYTHON")
    made = list(traffic([0] * 12 + [0.1] * 12, pairs=2780, first=-300_000))
    return [*made, *made[:100]]


def command_for(source, folder, *options):
    command = [setting("FLINK_TEST_PYTHON"), "-m", "textgauge", "monitor", "flink"]
    return [*command, "classification", source, "--output", folder / "out", *OPTIONS, *options]


def written(folder):
    files = sorted((folder / "out").glob("*/part-*"), key=lambda file: file.stat().st_mtime)
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def windows_in(lines):
    latest = {line["window"]["start"]: line["window"] for line in lines if "window" in line}
    return [latest[start] for start in sorted(latest)]


def on_flink(source, folder, *options):
    command = command_for(source, folder, *options)
    received = []

    def hook(path, headers, body):
        received.append(json.loads(body))
        return (503 if len(received) == 1 else 200), b""

    with serving(hook) as url:
        environment = os.environ | {"TEXTGAUGE_WEBHOOK_URL": url}
        subprocess.run([*command, "--notify", "webhook"], env=environment, check=True, timeout=900)
    return written(folder), received[1:]


def check_against_the_embedded_engine(lines, delivered, events):
    windows = windows_in(lines)
    expected = tg.replay("classification", events, metrics=["accuracy", "macro_f1"], by="region")
    assert rounded(windows) == rounded(expected.to_dict()["windows"])
    assert [line["alert"] for line in lines if "alert" in line] == expected.to_dict()["alerts"]
    assert [message["rule"] for message in delivered] == ["drop", "drop"]
    return windows


def test_flink_equals_the_embedded_engine_and_offline_scoring(events, tmp_path):
    wild = events[0] | {"id": "wild", "time": timestamp(4e9)}
    (tmp_path / "events").write_bytes(as_file([*events[:9], b"junk", wild, *events[9:]]))
    lines, delivered = on_flink(tmp_path / "events", tmp_path)
    windows = check_against_the_embedded_engine(lines, delivered, events)
    kinds = [line["set_aside"]["kind"] for line in lines if "set_aside" in line]
    assert sorted(kinds) == ["ahead", "malformed"]

    table = pl.DataFrame(events[:-100]).pivot("role", index="id", values="value")
    table = table.with_columns(window=pl.col("id").str.extract(r"w(-\d+)"))
    parts = table.partition_by("window")
    for role in ("baseline", "candidate"):
        for window, part in zip(windows, parts, strict=True):
            offline = tg.score("classification", prediction=part[role], reference=part["reference"])
            for metric, difference in window["differences"].items():
                assert difference[role] == pytest.approx(offline[metric].value, abs=1e-12)


@pytest.fixture
def topic():
    """A new topic's address, the connector as options, and a function that sends events to it."""
    broker, jars = setting("FLINK_TEST_KAFKA"), setting("FLINK_TEST_JARS").split(os.pathsep)
    from confluent_kafka import Producer
    from confluent_kafka.admin import AdminClient, NewTopic

    name, admin = f"textgauge-test-{uuid.uuid4().hex}", AdminClient({"bootstrap.servers": broker})
    admin.create_topics([NewTopic(name, 4, 1)])[name].result(60)
    producer = Producer({"bootstrap.servers": broker, "queue.buffering.max.messages": 10**6})

    def send(events):
        for number, (event, line) in enumerate(zip(events, as_lines(events), strict=True)):
            stamp = round(1000 * datetime.fromisoformat(event["time"]).timestamp())
            # Some brokers give a wrong end offset unless the last batches are of one record.
            if number >= len(events) - 4:
                producer.flush(120)
            producer.produce(name, line, partition=number % 4, timestamp=stamp)
        assert producer.flush(120) == 0

    return f"kafka://{broker}/{name}", [word for jar in jars for word in ("--jar", jar)], send


def test_kafka_into_flink(topic, events, tmp_path):
    source, jars, send = topic
    send(events)
    check_against_the_embedded_engine(*on_flink(source, tmp_path, "--once", *jars), events)


def test_kafka_into_flink_survives_a_kill_and_notices_idle_partitions(topic, tmp_path):
    source, jars, send = topic
    events = [
        event
        for n in range(1200)
        for event in request(n, n / 10 - 10**8, candidate="ab"[n % 7 == 0], region="north")
    ]
    times = {"window": "10s", "grace": "1s", "silence": "20s"}
    options = [word for name, value in times.items() for word in (f"--{name}", value)]

    def run_until(condition):
        command = command_for(source, tmp_path, *jars, *options)
        with subprocess.Popen(command, start_new_session=True) as job:
            try:
                eventually(lambda: job.poll() is not None or condition(written(tmp_path)), 300)
                assert job.poll() is None
            finally:
                os.killpg(job.pid, signal.SIGKILL)

    # The cut falls between two events of one request.
    send(events[:1700])
    run_until(windows_in)
    send(events[1700:])
    expected = tg.replay(
        "classification", events, metrics=["accuracy", "macro_f1"], by="region", **times
    )
    last = f"since {timestamp(expected.windows[-1].end)}"
    run_until(lambda lines: any(last in line.get("alert", {}).get("message", "") for line in lines))
    assert rounded(windows_in(written(tmp_path))) == rounded(expected.to_dict()["windows"])
    starts = [line["window"]["start"] for line in written(tmp_path) if "window" in line]
    assert starts.count(starts[0]) == 1
