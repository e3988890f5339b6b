"""Flink lives in an environment of its own, whose Python `.ci/services` prints.

Kafka into Flink also needs FLINK_TEST_KAFKA (the HOST:PORT of a broker to make a topic on) and
FLINK_TEST_JARS (the connector's jars, separated as in PATH).
"""

import json
import os
import subprocess
import uuid
from datetime import datetime

import polars as pl
import pytest

import textgauge as tg
from support.events import as_file, as_lines, rounded, traffic
from support.services import serving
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


def on_flink(source, folder, *options):
    command = [setting("FLINK_TEST_PYTHON"), "-m", "textgauge", "monitor", "flink"]
    command += ["classification", source, "--output", folder / "out", *OPTIONS, *options]
    received = []

    def hook(path, headers, body):
        received.append(json.loads(body))
        return (503 if len(received) == 1 else 200), b""

    with serving(hook) as url:
        environment = os.environ | {"TEXTGAUGE_WEBHOOK_URL": url}
        subprocess.run([*command, "--notify", "webhook"], env=environment, check=True, timeout=900)
    files = sorted((folder / "out").glob("*/part-*"), key=lambda file: file.stat().st_mtime)
    lines = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return lines, received[1:]


def check_against_the_embedded_engine(lines, delivered, events):
    windows = {line["window"]["start"]: line["window"] for line in lines if "window" in line}
    windows = [windows[start] for start in sorted(windows)]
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


def test_kafka_into_flink(request, tmp_path):
    broker, jars = setting("FLINK_TEST_KAFKA"), setting("FLINK_TEST_JARS").split(os.pathsep)
    from confluent_kafka import Producer
    from confluent_kafka.admin import AdminClient, NewTopic

    events, topic = request.getfixturevalue("events"), f"textgauge-test-{uuid.uuid4().hex}"
    admin = AdminClient({"bootstrap.servers": broker})
    admin.create_topics([NewTopic(topic, 4, 1)])[topic].result(60)
    producer = Producer({"bootstrap.servers": broker, "queue.buffering.max.messages": 10**6})
    for number, (event, line) in enumerate(zip(events, as_lines(events), strict=True)):
        stamp = round(1000 * datetime.fromisoformat(event["time"]).timestamp())
        # Some brokers give a wrong end offset unless each partition's last batch is of one record.
        if number >= len(events) - 4:
            producer.flush(120)
        producer.produce(topic, line, partition=number % 4, timestamp=stamp)
    assert producer.flush(120) == 0
    options = [option for jar in jars for option in ("--jar", jar)]
    lines, delivered = on_flink(f"kafka://{broker}/{topic}", tmp_path, "--once", *options)
    check_against_the_embedded_engine(lines, delivered, events)
