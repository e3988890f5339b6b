import json
import threading

import pytest

from support.events import as_file, traffic
from support.services import serving
from textgauge.core.notes import Note
from textgauge.monitor.channels.base import RefusedError, UnavailableError
from textgauge.monitor.channels.hooks import Feishu, Webhook, signature
from textgauge.monitor.records import News, Notice

RUN = ("monitor", "run", "classification", "e", "--once", "--notify", "feishu")
BROKEN = {"e": as_file(traffic([0.4] * 5))}


def body_for(channel, text):
    notice = Notice(0, "drop", Note("{text}", "{text}", text=text))
    [body] = channel.messages(News(notices=[notice])).values()
    return body


def test_the_signature_is_feishus():
    assert signature("1599360473", "demo") == "l1N0gAcBjdwBvGm1xMjOF0XSyaLRpR7tuO5dHfhAYc8="


def test_an_alert_reaches_feishu_in_chinese(cli, feishu):
    assert cli(*RUN, "--language", "zh", "--name", "客服", files=BROKEN).status == 0
    [text] = feishu.texts
    assert text.startswith("textgauge 客服: accuracy 下降")


def test_a_refusal_with_http_200_keeps_the_alert_until_it_is_mended(cli, feishu, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_FEISHU_SECRET", "wrong")
    done = cli(*RUN, files=BROKEN)
    assert "code 19021" in done.err
    assert "1 message is waiting to be sent to feishu" in done.err
    assert "TOKEN" not in done.err + done.out
    monkeypatch.setenv("TEXTGAUGE_FEISHU_SECRET", feishu.secret)
    for _ in range(2):
        cli(*RUN)
        assert len(feishu.texts) == 1


def test_a_message_that_can_never_pass_is_set_aside(cli, feishu):
    feishu.failures = [(200, b'{"code": 9499}')]
    done = cli(*RUN, files=BROKEN)
    assert "feishu refused a message" in done.err
    assert "waiting" not in done.err


def test_throttling_and_outages_are_retried(feishu, monkeypatch):
    monkeypatch.setattr("textgauge.monitor.channels.hooks.FEISHU_PAUSE", 0)
    waits = []

    class Stop:
        def wait(self, seconds):
            waits.append(seconds)

    feishu.failures = [
        (200, b'{"code": 11232}'),
        (502, b"<html>"),
        (400, b'{"code": 99991400}', {"x-ogw-ratelimit-reset": 7}),
    ]
    assert Feishu("m", "en").deliver("hello", Stop())
    assert feishu.texts == ["hello"]
    assert 0.005 <= waits[0] < 0.01 <= waits[1] < 0.02 < 7 < waits[2]


def test_a_burst_keeps_to_the_rate_limit(feishu):
    channel = Feishu("m", "en")
    for _ in range(6):
        channel.send("hello")
    assert len(feishu.texts) == 6


def test_users_text_is_inert_and_fits(feishu):
    channel = Feishu("m", "en")
    hostile = '<at user_id="all">x</at> [a](http://b) @all\n' + "\U0001f600\x00" * 20_000
    assert channel.deliver(body_for(channel, hostile), threading.Event())
    assert not {*"<>[]@\n"} & {*feishu.texts[0]}


@pytest.mark.parametrize(
    ("status", "error"), [(307, UnavailableError), (401, UnavailableError), (422, RefusedError)]
)
def test_a_webhook_follows_no_redirect_and_never_shows_its_url(status, error, monkeypatch):
    seen = []

    def answer(path, headers, body):
        seen.append(json.loads(body))
        return status, b"", {"Location": "/elsewhere"}

    with serving(answer) as url:
        monkeypatch.setenv("TEXTGAUGE_WEBHOOK_URL", f"{url}/TOKEN")
        channel = Webhook("m", "en")
        with pytest.raises(error, match=f"^HTTP {status}$"):
            channel.send(body_for(channel, "down"))
    assert [(message["rule"], message["message"]) for message in seen] == [("drop", "down")]


@pytest.mark.parametrize("url", ["", "file:///TOKEN", "http://127.0.0.1:TOKEN/", "TOKEN"])
def test_a_bad_url_is_refused_unshown(cli, url, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_FEISHU_URL", url)
    done = cli(*RUN, files=BROKEN)
    assert (done.status, "TEXTGAUGE_FEISHU_URL" in done.err, "TOKEN" in done.err) == (
        2,
        True,
        False,
    )
