"""Real services where they are installed, and fakes of those that cannot be, all on loopback."""

import base64
import hmac
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"


def program(name):
    if found := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"):
        return found
    pytest.skip(f"{name} is not installed")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.05)
    pytest.fail("it never happened")


@contextmanager
def running(command, port, seconds=90, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            eventually(lambda: not socket.create_connection(("127.0.0.1", port)).close(), seconds)
            yield
        finally:
            process.terminate()


@contextmanager
def serving(answer):
    """An HTTP server. `answer` maps (path, headers, body) to (status, body[, headers])."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, reply, *extra = answer(self.path, self.headers, body)
            with suppress(OSError):
                self.send_response(status)
                for name, value in {"Content-Length": len(reply), **dict(*extra)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(reply)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class InfluxServer:
    def __init__(self, folder, most_bytes=25_000_000):
        self._program, (self._port, backup_port) = program("influxd"), free_ports(2)
        self._config = folder / "influxdb.conf"
        self._config.write_text(
            f"""
            reporting-enabled = false
            reporting-disabled = true
            bind-address = "127.0.0.1:{backup_port}"
            [meta]
            dir = "{folder}/meta"
            [data]
            dir = "{folder}/data"
            wal-dir = "{folder}/wal"
            [monitor]
            store-enabled = false
            [http]
            bind-address = "127.0.0.1:{self._port}"
            max-body-size = {most_bytes}
            """
        )
        self.write_url = f"http://127.0.0.1:{self._port}/write?db=textgauge"

    @contextmanager
    def up(self):
        command = [self._program, "run", "-config", self._config]
        with running(command, self._port, stderr=subprocess.DEVNULL):
            self.query("CREATE DATABASE textgauge")
            yield self

    def query(self, text):
        """The rows, each with its series' tags."""
        form = urllib.parse.urlencode({"db": "textgauge", "q": text, "epoch": "s"}).encode()
        with urllib.request.urlopen(f"http://127.0.0.1:{self._port}/query", form) as reply:
            [result] = json.load(reply)["results"]
        assert "error" not in result, result
        return [
            series.get("tags", {}) | dict(zip(series["columns"], row, strict=True))
            for series in result.get("series", ())
            for row in series["values"]
        ]


@pytest.fixture
def kafka():
    """librdkafka's mock cluster, which lives as long as this producer: its address, and it."""
    library = pytest.importorskip("confluent_kafka", reason="confluent-kafka is not installed")
    holder = library.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = holder.list_topics("events", timeout=30).brokers.values()
    yield f"kafka://{broker.host}:{broker.port}/events", holder
    holder.flush(5)


class FakeFeishu:
    """A custom bot, after its documented contract. Refusals come with HTTP 200."""

    def __init__(self, secret):
        self.secret, self.texts, self.times, self.failures = secret, [], [], []

    def __call__(self, path, headers, body):
        message, now = json.loads(body), time.time()
        if self.failures:
            return self.failures.pop(0)
        stamp = message.get("timestamp", "0")
        digest = hmac.new(f"{stamp}\n{self.secret}".encode(), digestmod="sha256").digest()
        faults = {
            19001: path != "/open-apis/bot/v2/hook/TOKEN",
            9499: len(body) > 20_000 or message.get("msg_type") != "interactive",
            19021: message.get("sign") != base64.b64encode(digest).decode()
            or abs(int(stamp) - now) > 3600,
            11232: sum(now - then < 1 for then in self.times) >= 5,
        }
        code = next((code for code, is_at_fault in faults.items() if is_at_fault), 0)
        if not code:
            [element] = message["card"]["elements"]
            assert element["text"]["tag"] == "plain_text"
            self.texts.append(element["text"]["content"])
            self.times.append(now)
        return 200, json.dumps({"code": code, "StatusCode": 0}).encode()


@pytest.fixture
def feishu(monkeypatch):
    bot = FakeFeishu("s3cret")
    with serving(bot) as url:
        monkeypatch.setenv("TEXTGAUGE_FEISHU_URL", f"{url}/open-apis/bot/v2/hook/TOKEN")
        monkeypatch.setenv("TEXTGAUGE_FEISHU_SECRET", bot.secret)
        yield bot
