"""For model services: write events to a file or Kafka, and never block or fail a request."""

import atexit
import json
import logging
import os
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from textgauge.monitor import kafka

MOST_QUEUED = 10_000
LONGEST_BODY = 2**19

_LINES_A_WRITE = 500
_WARN_EVERY = 60
_log = logging.getLogger(__name__)

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class _Line(NamedTuple):
    id: str
    time: float
    text: bytes


class EventLog:
    """Writes from a thread of its own. What cannot be written is counted in `dropped`.

    Args:
        destination: A file to append to, or ``kafka://HOST:PORT/TOPIC``.
    """

    def __init__(self, destination: str | os.PathLike[str]) -> None:
        self._address = kafka.address_in(destination)
        if self._address:
            kafka.import_client()
        self._path = Path(destination).absolute()
        self._producer: Any
        self.dropped = 0
        self._next_warning = 0.0
        self._forget_writer()
        if hasattr(os, "register_at_fork"):
            # Threads and Kafka clients do not survive the fork of a server's workers.
            os.register_at_fork(after_in_child=self._forget_writer)
        atexit.register(self.close)

    def log(self, id: object, role: str, value: object, **fields: object) -> None:  # noqa: A002
        """Queue an event. `fields` may hold ``input``, ``link``, ``time`` and any field."""
        try:
            when = fields.pop("time", None) or datetime.now(UTC)
            when = when if isinstance(when, datetime) else datetime.fromisoformat(str(when))
            event = {"id": id, "time": when.astimezone(UTC), "role": role, "value": value, **fields}
            text = json.dumps(event, ensure_ascii=False, default=_plain).encode(errors="replace")
            self._queue.put_nowait(_Line(str(id), when.timestamp(), text))
            if self._starting.acquire(blocking=False):
                threading.Thread(target=self._write_forever, daemon=True).start()
        except Exception as error:
            self.drop(1, error)

    def flush(self, timeout: float = 5.0) -> None:
        """Wait until what is queued has been written, or for `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while self._queue.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.005)
        if self._producer is not None:
            self._producer.flush(max(deadline - time.monotonic(), 0))

    def close(self) -> None:
        """Flush, and hang up on Kafka. It is done at exit too."""
        self.flush()
        self._producer = None

    def drop(self, count: int, error: object) -> None:
        """Count events that are lost, and warn at most once a minute."""
        self.dropped += count
        if time.monotonic() >= self._next_warning:
            self._next_warning = time.monotonic() + _WARN_EVERY
            _log.warning("textgauge has dropped %d events; the latest for %r", self.dropped, error)

    def _forget_writer(self) -> None:
        self._queue = queue.Queue[_Line](MOST_QUEUED)
        self._starting = threading.Lock()
        self._producer = None

    def _write_forever(self) -> None:
        while True:
            lines = [self._queue.get()]
            with suppress(queue.Empty):
                while len(lines) < _LINES_A_WRITE:
                    lines.append(self._queue.get_nowait())
            try:
                self._write(lines)
            except Exception as error:
                self.drop(len(lines), error)
            for _ in lines:
                self._queue.task_done()

    def _write(self, lines: list[_Line]) -> None:
        if self._address is None:
            # Opened each time to follow a rotation; one write, so that processes do not interleave.
            with self._path.open("ab", buffering=0) as file:
                file.write(b"".join(line.text + b"\n" for line in lines))
            return
        if self._producer is None:
            own = {"on_delivery": lambda error, _: self.drop(1, error) if error else None}
            self._producer = kafka.connect("Producer", {**self._address.client_settings(), **own})
        for line in lines:
            # Flink takes its watermarks from the records' timestamps.
            topic, timestamp = self._address.topics[0], round(line.time * 1000)
            self._producer.produce(topic, line.text, line.id, timestamp=timestamp)
        self._producer.poll(0)


class ShadowMiddleware:
    """ASGI middleware that logs the answer to each request that nginx marked as sampled.

    Args:
        app: The model's service.
        log: Where events go.
        role: ``baseline`` or ``candidate``.
        event: Given the request's and the response's JSON, the event's ``value`` and any other
            keys. If the service fails, the response is None, and the answer counts as wrong.
    """

    def __init__(
        self,
        app: Callable[[Message, Receive, Send], Awaitable[None]],
        log: EventLog,
        role: str,
        event: Callable[[Any, Any], Mapping[str, Any]] = lambda _, response: {"value": response},
    ) -> None:
        self._app, self._log, self._role, self._event = app, log, role, event

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ())) if scope["type"] == "http" else {}
        if not (headers.get(b"x-shadow-sampled") and headers.get(b"x-request-id")):
            await self._app(scope, receive, send)
            return
        started, request, response = datetime.now(UTC), bytearray(), bytearray()
        status, is_whole = 500, False

        async def receiving() -> Message:
            message = await receive()
            request.extend(message.get("body", b"")[: LONGEST_BODY - len(request)])
            return message

        async def sending(message: Message) -> None:
            nonlocal status, is_whole
            status = message.get("status", status)
            if message["type"] == "http.response.body":
                response.extend(message.get("body", b"")[: LONGEST_BODY - len(response)])
                is_whole = not message.get("more_body")
            await send(message)

        try:
            await self._app(scope, receiving, sending)
        finally:
            answer = response if is_whole and status < 400 else None
            self._record(headers[b"x-request-id"].decode("latin-1"), started, request, answer)

    def _record(
        self, name: str, started: datetime, request: bytearray, response: bytearray | None
    ) -> None:
        try:
            if response is not None and len(response) == LONGEST_BODY:
                raise ValueError(f"a response is longer than {LONGEST_BODY:,} bytes")
            event = dict(self._event(_decoded(request), response and _decoded(response)))
        except Exception as error:
            if response is not None:
                self._log.drop(1, error)
                return
            event = {}
        value = event.pop("value", None) if response else None
        fields = {key: event[key] for key in event.keys() - {"id", "role", "value"}}
        self._log.log(name, self._role, value, **{"time": started, **fields})


def _decoded(body: bytearray) -> Any:
    try:
        return json.loads(body)
    except ValueError:
        return body.decode(errors="replace")


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return value.tolist() if hasattr(value, "tolist") else str(value)
