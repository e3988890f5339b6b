from pathlib import Path

from support.browser import browser, page  # noqa: F401
from support.events import WINDOW, as_file, request, traffic

HOSTILE = "<script>alert(1)</script> $x$ [red]\x1b[2J"
REPLAY = ("monitor", "replay", "classification", "e", "--by", "region")


def hostile_stream():
    odd = {"input": HOSTILE, "region": HOSTILE, "link": 'https://logs.example/"><b>'}
    events = [*traffic([0.4] * 3), *request("a", 2 * WINDOW, candidate=HOSTILE, **odd)]
    return {"e": as_file([*events, b"junk"])}


def test_the_page_shows_the_alert_and_keeps_text_as_text(cli, page):  # noqa: F811
    assert cli(*REPLAY, "--html", "m.html", "--language", "zh", files=hostile_stream()).status == 0
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(Path("m.html").resolve().as_uri())
    assert "accuracy 下降" in page.inner_text(".verdict")
    assert page.locator("svg.plot").count() == 4
    assert "<script>alert(1)</script>" in page.inner_text("#cases")
    assert page.get_attribute("#cases a", "href") == 'https://logs.example/"><b>'
    assert "1 条事件格式有误" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_terminal_shows_the_same_and_cannot_be_driven(cli):
    shown = cli(*REPLAY, files=hostile_stream()).out
    assert "151 labelled pairs in 3 windows" in shown
    assert "ALERT accuracy has dropped" in shown
    assert "[red]" in shown
    assert "\x1b" not in shown


def test_without_labels_nothing_is_called_good(cli):
    files = {"e": as_file(event for event in traffic([0]) if event["role"] != "reference")}
    assert "disagree" in cli(*REPLAY, "--html", "m.html", files=files).out
    assert "No labels yet, so quality is unknown" in Path("m.html").read_text()


def test_the_demo_breaks_and_mends(cli):
    shown = cli("monitor", "demo").out
    assert (shown.count("ALERT"), shown.count("has recovered")) == (1, 1)
