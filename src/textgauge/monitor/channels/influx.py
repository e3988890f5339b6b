"""Windows, bad cases and notices as InfluxDB points. Writing a point again only revises it."""

import os
import re
from collections.abc import Iterator, Mapping
from math import isfinite
from urllib.parse import urlsplit

from textgauge.core.errors import InputError
from textgauge.monitor.channels.base import Channel, checked_url, post
from textgauge.monitor.records import News, Slice, Window

_NANOSECONDS = 10**9
_TOO_LARGE = 413
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Influx(Channel):
    name = "influx"

    def __init__(self, monitor: str, url: str) -> None:
        parts = urlsplit(checked_url(url, "--influx"))
        if not parts.path.endswith("/write") or "precision=" in parts.query:
            raise InputError(
                "--influx is not a write endpoint",
                "Give http://HOST:8086/write?db=NAME, or for InfluxDB 2 "
                "http://HOST:8086/api/v2/write?org=NAME&bucket=NAME, with no precision.",
            )
        self._url, self._monitor = url, monitor
        self._headers = {"Content-Type": "text/plain; charset=utf-8"}
        if token := os.environ.get("TEXTGAUGE_INFLUX_TOKEN", "").strip():
            self._headers["Authorization"] = f"Token {token}"

    def messages(self, news: News) -> Mapping[str, str]:
        bodies = {str(window.start): "\n".join(self._points(window)) for window in news.windows}
        for notice in news.notices:
            tags = self._tags(notice.where) | {
                "rule": notice.rule,
                "metric": notice.metric or "all",
            }
            line = _point("notices", tags, {"message": str(notice.message)}, notice.time)
            bodies[line] = line
        return bodies

    def send(self, body: str) -> None:
        reply, lines = post(self._url, body.encode(), self._headers), body.split("\n")
        if reply.status == _TOO_LARGE and len(lines) > 1:
            self.send("\n".join(lines[: len(lines) // 2]))
            self.send("\n".join(lines[len(lines) // 2 :]))
        else:
            reply.check(_CONTROL.sub(" ", reply.body[:200].decode(errors="replace")))

    def _tags(self, where: Slice) -> dict[str, str]:
        return {
            "monitor": self._monitor,
            "dimension": where[0] or "all",
            "slice": where[1] or "all",
        }

    def _points(self, window: Window) -> Iterator[str]:
        for where, figures in window.parts.items():
            tags, start = self._tags(where), window.start
            traffic = {"requests": figures.requests, "labelled": figures.n, **figures.signals}
            yield _point("traffic", tags, traffic, start)
            for metric, difference in figures.differences.items():
                fields: dict[str, float | None] = {"n": figures.n}
                for name, part in (
                    ("baseline", difference.baseline),
                    ("candidate", difference.candidate),
                    ("difference", difference),
                ):
                    fields |= {name: part.value, f"{name}_low": part.low, f"{name}_high": part.high}
                yield _point("quality", tags | {"metric": metric}, fields, start)
            for rank, case in enumerate(figures.cases, 1):
                yield _point("bad_cases", tags | {"rank": f"{rank:02}"}, case._asdict(), start)


def _point(
    measurement: str, tags: Mapping[str, str], fields: Mapping[str, str | float | None], time: int
) -> str:
    """A line of the line protocol. Numbers are all floats, so that types never conflict."""
    named = ",".join(f"{name}={_tag(value)}" for name, value in sorted(tags.items()))
    values = ",".join(
        f"{name}={_quoted(value) if isinstance(value, str) else float(value)}"
        for name, value in fields.items()
        if isinstance(value, str) or (value is not None and isfinite(value))
    )
    return f"{measurement},{named} {values} {time * _NANOSECONDS}"


def _tag(text: str) -> str:
    # The protocol has no way to write a backslash before a separator.
    return re.sub(r"[, =]", r"\\\g<0>", _CONTROL.sub(" ", text).replace("\\", "＼"))


def _quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", _CONTROL.sub(" ", text)))
