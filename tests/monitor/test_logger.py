import asyncio
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from textgauge.monitor import logger
from textgauge.monitor.logger import EventLog, ShadowMiddleware

SAMPLED = [(b"x-request-id", b"r1"), (b"x-shadow-sampled", b"1")]


def written(log, path):
    log.flush(30)
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def call(app, headers, path, **options):
    log, sent = EventLog(path), []

    async def receive():
        return {"type": "http.request", "body": '{"text": "退款"}'.encode()}

    async def send(message):
        sent.append(message)

    middleware = ShadowMiddleware(app, log, "candidate", **options)
    try:
        asyncio.run(middleware({"type": "http", "headers": headers}, receive, send))
    except RuntimeError as error:
        sent.append(error)
    return sent, written(log, path), log.dropped


def service(status=200, fails=False):
    async def app(scope, receive, send):
        await receive()
        await send({"type": "http.response.start", "status": status})
        await send({"type": "http.response.body", "body": b'{"label": ', "more_body": True})
        if fails:
            raise RuntimeError("out of memory")
        await send({"type": "http.response.body", "body": b'"refund"}'})

    return app


def label_and_text(request, response):
    return {"value": response["label"], "input": request["text"]}


def test_events_are_written_as_they_were_when_logged(tmp_path):
    log, ranking = EventLog(tmp_path / "e"), ["a"]
    log.log("r1", "baseline", ranking, time="2027-01-04T18:00:00+08:00", rank=np.int64(1))
    ranking.append("b")
    time = "2027-01-04T10:00:00.000+00:00"
    assert written(log, tmp_path / "e") == [
        {"id": "r1", "time": time, "role": "baseline", "value": ["a"], "rank": 1}
    ]


def test_the_file_stays_where_it_was_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = EventLog("e")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    log.log("r1", "baseline", "a")
    assert len(written(log, tmp_path / "e")) == 1


def test_failures_are_counted_and_never_raised(tmp_path, caplog):
    log, loop = EventLog(tmp_path / "no folder" / "e"), []
    loop.append(loop)
    log.log("r1", "baseline", loop)
    log.log("r2", "baseline", "a")
    log.flush(30)
    assert (log.dropped, len(caplog.records)) == (2, 1)


def test_a_stuck_destination_blocks_no_request(tmp_path, monkeypatch):
    monkeypatch.setattr(logger, "MOST_QUEUED", 10)
    os.mkfifo(tmp_path / "pipe")
    log = EventLog(tmp_path / "pipe")
    for number in range(2000):
        log.log(number, "baseline", "a")
    assert log.dropped > 1000
    reader = os.open(tmp_path / "pipe", os.O_RDWR)
    log.flush(30)
    os.close(reader)


def test_forked_workers_write_and_nothing_heavy_is_imported(tmp_path):
    script = """
import os, sys, textgauge as tg
log = tg.EventLog("e")
log.log("before", "baseline", "a")
log.flush()
if child := os.fork():
    os.waitpid(child, 0)
log.log("parent" if child else "child", "baseline", "a")
assert not {"numpy", "polars"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    ids = [json.loads(line)["id"] for line in (tmp_path / "e").read_text().splitlines()]
    assert ids == ["before", "child", "parent"]


def test_the_middleware_logs_sampled_requests_only(tmp_path):
    plain, events, _ = call(service(), SAMPLED[:1], tmp_path / "e")
    assert events == []
    sent, [event], _ = call(service(), SAMPLED, tmp_path / "e", event=label_and_text)
    assert sent == plain
    assert (event["id"], event["value"], event["input"]) == ("r1", "refund", "退款")


@pytest.mark.parametrize("app", [service(500), service(fails=True)])
def test_a_failed_request_is_a_missing_answer(app, tmp_path):
    _, [event], _ = call(app, SAMPLED, tmp_path / "e", event=label_and_text)
    assert event["value"] is None


def test_a_fault_in_the_users_function_fails_no_request(tmp_path):
    sent, events, dropped = call(service(), SAMPLED, tmp_path / "e", event=lambda _, r: r["typo"])
    assert (len(sent), events, dropped) == (3, [], 1)
