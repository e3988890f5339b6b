"""The files under deploy/, against real nginx and InfluxDB."""

import asyncio
import json
import re
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

import textgauge as tg
from support.events import START, WINDOW, as_file, request, traffic
from support.services import DEPLOY, InfluxServer, eventually, free_ports, program, running, serving
from textgauge.monitor.records import timestamp

DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/shadow.json").read_text())


@contextmanager
def nginx(folder, baseline, candidate, share="100%"):
    """A function that posts through nginx, always on one kept-alive connection."""
    command, (port, relay, acceptor) = program("nginx"), free_ports(3)
    filled = (DEPLOY / "nginx/shadow.conf.template").read_text()
    for name, value in {
        ":18115": f":{relay}",
        ":18116": f":{acceptor}",
        "${LISTEN}": f"127.0.0.1:{port}",
        "${SHADOW_SHARE}": share,
        "${BASELINE}": baseline.removeprefix("http://"),
        "${CANDIDATE}": candidate.removeprefix("http://"),
    }.items():
        filled = filled.replace(name, value)
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {}\n"
        f"http {{ access_log off; {paths}\n{filled} }}"
    )
    with (
        running([command, "-p", folder, "-c", "nginx.conf", "-e", "error.log"], port),
        closing(HTTPConnection("127.0.0.1", port, timeout=20)) as connection,
    ):

        def post(body, **headers):
            connection.request("POST", "/classify?v=1", body, headers)
            return connection.getresponse().read()

        yield post


def recorder(seen, answer):
    def serve(path, headers, body):
        seen.append((headers["X-Request-Id"], headers["X-Shadow-Sampled"], path, body))
        return 200, answer

    return serve


def test_a_share_is_mirrored_under_one_id(tmp_path):
    old, new = [], []
    with (
        serving(recorder(old, b"old")) as baseline,
        serving(recorder(new, b"new")) as candidate,
        nginx(tmp_path, baseline, candidate, "10%") as post,
    ):
        forged = {"X-Shadow-Sampled": "1", "X-Request-Id": "mine"}
        assert {post(str(number), **forged) for number in range(1000)} == {b"old"}
        sampled = [seen for seen in old if seen[1]]
        eventually(lambda: len(new) >= len(sampled))
    assert 50 < len(sampled) < 150
    assert sorted(new) == sorted(sampled)
    assert len({seen[0] for seen in old}) == 1000


def test_users_are_answered_while_the_shadow_hangs(tmp_path):
    release, waiting, body = threading.Event(), [], b"x" * 200_000

    def hang(path, headers, body):
        waiting.append(body)
        release.wait()
        return 200, b"new"

    with (
        serving(recorder([], b"old")) as baseline,
        serving(hang) as candidate,
        nginx(tmp_path, baseline, candidate) as post,
    ):
        try:
            # If a request waited for the shadow, it would time out before nginx gave the shadow up.
            assert [post(body) for _ in range(100)] == [b"old"] * 100
            eventually(lambda: len(waiting) >= 64)
        finally:
            release.set()
    assert waiting == [body] * 64


def test_users_are_answered_when_the_shadow_is_dead(tmp_path):
    def hang_up(*_):
        raise ConnectionResetError

    with (
        serving(recorder([], b"old")) as baseline,
        serving(hang_up) as candidate,
        nginx(tmp_path, baseline, candidate) as post,
    ):
        assert [post("x") for _ in range(50)] == [b"old"] * 50


def model(log, role, answer):
    """An ASGI service behind the middleware, as a function for `serving`."""

    async def app(scope, receive, send):
        question = json.loads((await receive())["body"])
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": answer(question).encode()})

    def event(question, label):
        return {"value": label, "time": question["time"], "input": question["text"]}

    service = tg.ShadowMiddleware(app, log, role, event)

    def serve(path, headers, body):
        sent = []

        async def receive():
            return {"type": "http.request", "body": body}

        async def send(message):
            sent.append(message)

        pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        asyncio.run(service({"type": "http", "headers": pairs}, receive, send))
        if role == "baseline" and headers["X-Shadow-Sampled"]:
            log.log(headers["X-Request-Id"], "reference", "refund", time=json.loads(body)["time"])
        return sent[0]["status"], sent[1]["body"]

    return serve


def test_from_requests_through_nginx_and_kafka_to_influxdb_and_an_alert(tmp_path, kafka, feishu):
    influx, log, stop = InfluxServer(tmp_path), tg.EventLog(kafka[0]), threading.Event()
    options = {"state": tmp_path / "state", "influx": influx.write_url, "notify": "feishu"}
    monitor = threading.Thread(
        target=tg.watch, args=("classification", kafka[0]), kwargs=options | {"stop": stop}
    )

    def closed_windows():
        rows = influx.query("SELECT n, difference FROM quality")
        return len(rows) >= 5 and rows

    with (
        influx.up(),
        serving(model(log, "baseline", lambda _: "refund")) as baseline,
        serving(
            model(log, "candidate", lambda q: "other" if q["broken"] else "refund")
        ) as candidate,
        nginx(tmp_path, baseline, candidate, "50%") as post,
    ):
        for number in range(800):
            time = timestamp(START + number * WINDOW // 100)
            question = {"text": "退款", "time": time, "broken": number >= 200}
            assert post(json.dumps(question)) == b"refund"
        log.flush(30)
        log.close()
        monitor.start()
        try:
            [alert, *_] = eventually(lambda: feishu.texts)
            windows = eventually(closed_windows)
            cases = influx.query("SELECT input, candidate FROM bad_cases")
        finally:
            stop.set()
            monitor.join()
    assert "accuracy has dropped: the candidate is at -" in alert
    assert [window["difference"] for window in windows[:5]] == [0, 0, -1, -1, -1]
    assert {(case["input"], case["candidate"]) for case in cases} == {("退款", "other")}
    assert log.dropped == 0


def queries_in(node):
    if isinstance(node, dict):
        yield from [node["query"]] if "query" in node else ()
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from queries_in(child)


def test_every_dashboard_query_returns_data(tmp_path):
    influx = InfluxServer(tmp_path)
    ranked = [
        event | {"link": "https://logs.example/1", "input": "退款"} | {"value": [event["value"]]}
        for event in traffic([0.4] * 5)
    ]
    rated = [e for n in range(200) for e in request(n, n * 6, n % 5, n % 4)[:2]]
    variables = {
        "$monitor": "ranking",
        "$metric": "ndcg@10",
        "$dimension": "region",
        "$timeFilter": f"time >= {START}s AND time <= {START + 3600}s",
    }
    with influx.up():
        for task, events, by in (("ranking", ranked, "region"), ("ratings", rated, None)):
            (tmp_path / task).write_bytes(as_file(events))
            options = {"state": tmp_path / f"{task}.db", "influx": influx.write_url, "by": by}
            tg.watch(task, tmp_path / task, once=True, **options)
        found = [
            influx.query(re.sub(r"\$\w+", lambda name: variables[name[0]], query))
            for query in queries_in(DASHBOARD)
        ]
    assert len(found) == 11
    for rows in found:
        assert rows
        assert None not in rows[0].values()
    assert [(row["change"], row["link"]) for row in found[-1]] == [
        (-1, "https://logs.example/1")
    ] * 10
    assert len({row["id"] for row in found[-1]}) == 10


def test_compose_keeps_to_loopback_and_has_no_default_password():
    yaml = pytest.importorskip("yaml", reason="PyYAML is not installed")
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert len(ports) == 4
    assert all(port.startswith("127.0.0.1:") for port in ports)
    settings = [pair for service in services.values() for pair in service["environment"].items()]
    secrets = [value for name, value in settings if re.search("PASSWORD|TOKEN", name)]
    assert len(secrets) == 6
    assert all(re.search(r"\$\{\w+:\?[^}]*\}$", value) for value in secrets)
    mounts = [
        volume.split(":")[0] for service in services.values() for volume in service["volumes"]
    ]
    assert all((DEPLOY / mount).is_dir() for mount in mounts if mount.startswith("."))
