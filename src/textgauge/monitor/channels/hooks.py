"""Notices, to a Feishu (Lark) custom bot or to any webhook. Each hook's URL is a secret."""

import base64
import hashlib
import hmac
import json
import os
import time
from collections.abc import Mapping

from textgauge.core.notes import Language
from textgauge.monitor.channels.base import Channel, RefusedError, UnavailableError, post, url_from
from textgauge.monitor.records import News, Notice

_JSON = {"Content-Type": "application/json; charset=utf-8"}

# Feishu takes 100 messages a minute, of at most 20 KB. A character takes at most six bytes.
FEISHU_PAUSE = 0.65
_LONGEST_TEXT = 3000
_BAD_BODY = 9499
_FEISHU_CODES = {
    _BAD_BODY: "the body is bad",
    11232: "too many messages",
    19001: "the hook's token is wrong",
    19021: "TEXTGAUGE_FEISHU_SECRET or this machine's clock is wrong",
    19022: "this address is not on the bot's list",
    19024: "the bot's keyword is missing; put it in --name",
}


class Webhook(Channel):
    """Posts each notice as JSON. A retry repeats its ``key``, so the receiver can tell."""

    name = "webhook"

    def __init__(self, monitor: str, language: Language) -> None:
        self._url = url_from("TEXTGAUGE_WEBHOOK_URL")
        self._monitor, self._language = monitor, language

    def messages(self, news: News) -> Mapping[str, str]:
        def body(notice: Notice) -> str:
            message = _inert(notice.message.text(self._language))
            own = {"key": _key(self._monitor, notice), "monitor": self._monitor, "message": message}
            return json.dumps(notice.to_dict() | own, ensure_ascii=False)

        return {_key(self._monitor, notice): body(notice) for notice in news.notices}

    def send(self, body: str) -> None:
        post(self._url, body.encode(), _JSON).check()


class Feishu(Channel):
    name = "feishu"

    def __init__(self, monitor: str, language: Language) -> None:
        self._url = url_from("TEXTGAUGE_FEISHU_URL")
        self._secret = os.environ.get("TEXTGAUGE_FEISHU_SECRET", "").strip()
        self._monitor, self._language = monitor, language
        self._next_turn = 0.0

    def messages(self, news: News) -> Mapping[str, str]:
        return {
            _key(self._monitor, notice): _inert(
                f"textgauge {self._monitor}: {notice.message.text(self._language)}"
            )[:_LONGEST_TEXT]
            for notice in news.notices
        }

    def send(self, body: str) -> None:
        time.sleep(max(self._next_turn - time.monotonic(), 0))
        self._next_turn = time.monotonic() + FEISHU_PAUSE
        # A card's plain text is the one kind that Feishu does not search for tags.
        text = {"tag": "div", "text": {"tag": "plain_text", "content": body}}
        message: dict[str, object] = {"msg_type": "interactive", "card": {"elements": [text]}}
        if self._secret:
            now = str(int(time.time()))
            message |= {"timestamp": now, "sign": signature(now, self._secret)}
        reply = post(self._url, json.dumps(message, ensure_ascii=False).encode(), _JSON)
        # A refusal may come with HTTP 200, and throttling with HTTP 400.
        try:
            code = int(json.loads(reply.body)["code"])
        except (ValueError, KeyError, TypeError):
            raise UnavailableError(f"HTTP {reply.status} with no code", reply.wait) from None
        reason = f"code {code}: {_FEISHU_CODES.get(code, 'refused')}"
        if code == _BAD_BODY:
            raise RefusedError(reason)
        if code:
            raise UnavailableError(reason, reply.wait)


def signature(timestamp: str, secret: str) -> str:
    """Feishu's rule: the time and the secret are the key, and the message is empty."""
    digest = hmac.digest(f"{timestamp}\n{secret}".encode(), b"", "sha256")
    return base64.b64encode(digest).decode()


def _inert(text: str) -> str:
    """A slice's name comes from the traffic, and chat tools read tags, links and mentions."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable.translate(str.maketrans("<>[]@", "＜＞［］＠")).replace("://", "：//")


def _key(monitor: str, notice: Notice) -> str:
    return hashlib.sha256(json.dumps([monitor, notice.to_dict()]).encode()).hexdigest()[:24]
