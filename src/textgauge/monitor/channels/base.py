"""What the channels share: a POST that never shows its URL, and retries with jitter."""

import os
import random
import threading
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Mapping
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import URLError
from urllib.parse import urlsplit

from textgauge.core.errors import InputError
from textgauge.core.progress import announce
from textgauge.monitor.records import News

FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0

_TIMEOUT = 10
_LONGEST_REPLY = 2**16


class UnavailableError(Exception):
    """The message may get through later."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class RefusedError(Exception):
    """The message will never get through as it is."""


class Reply(NamedTuple):
    status: int
    body: bytes
    wait: float
    """The seconds that the server asked for before another try."""

    def check(self, detail: str = "") -> None:
        """Only a fault of the message is final: credentials and addresses can be mended."""
        reason = f"HTTP {self.status} {detail}".strip()
        if self.status in {400, 413, 422}:
            raise RefusedError(reason)
        if not 200 <= self.status < 300:
            raise UnavailableError(reason, self.wait)


class Channel(ABC):
    name: str

    @abstractmethod
    def messages(self, news: News) -> Mapping[str, str]:
        """Bodies by key. A later body makes an unsent one with its key needless."""

    @abstractmethod
    def send(self, body: str) -> None:
        """Try once."""

    def deliver(self, body: str, stop: threading.Event) -> bool:
        """Try until it gets through, or `stop` is set. Raises `RefusedError`."""
        longest, told = FIRST_WAIT, ""
        while True:
            try:
                self.send(body)
                return True
            except UnavailableError as error:
                if told != (told := str(error)):
                    announce(f"cannot send to {self.name} ({told}); trying again")
                # Windows end on the hour, as everyone else's do.
                if stop.wait(min(error.wait, 600) + random.uniform(longest / 2, longest)):
                    return False
                longest = min(2 * longest, LONGEST_WAIT)


def checked_url(url: str, name: str) -> str:
    try:
        parts = urlsplit(url)
        is_plain = url.isascii() and url.isprintable() and " " not in url and not parts.username
        if parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0 and is_plain:
            return url
    except ValueError:
        pass
    raise InputError(f"{name} is not a URL", "Give it as https://host/path, with no password.")


def url_from(variable: str) -> str:
    if not (url := os.environ.get(variable, "").strip()):
        raise InputError(f"{variable} is not set", "Put the hook's URL in it: that is a secret.")
    return checked_url(url, variable)


def post(url: str, body: bytes, headers: Mapping[str, str]) -> Reply:
    # No handler for redirects or errors: credentials follow no redirect, and any status is a reply.
    opener = urllib.request.OpenerDirector()
    for kind in (urllib.request.ProxyHandler, urllib.request.HTTPHandler):
        opener.add_handler(kind())
    if url.startswith("https"):
        opener.add_handler(urllib.request.HTTPSHandler())
    try:
        with opener.open(urllib.request.Request(url, body, dict(headers)), None, _TIMEOUT) as reply:
            wait = reply.headers["Retry-After"] or reply.headers["x-ogw-ratelimit-reset"] or ""
            seconds = int(wait) if wait.isdecimal() else 0
            return Reply(reply.status, reply.read(_LONGEST_REPLY), seconds)
    except (OSError, HTTPException, ValueError) as error:
        # An exception's own words may quote the URL or a header.
        cause = error.reason if isinstance(error, URLError) else error
        raise UnavailableError(type(cause).__name__) from None
