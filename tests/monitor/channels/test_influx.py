import threading

import pytest

from support.events import START, WINDOW, as_file, request, traffic
from support.services import InfluxServer, eventually, serving
from textgauge.api.monitor import monitor_status, watch

AWKWARD = 'a, b="c" \\\n南\\'


def test_an_outage_delays_points_and_loses_none(tmp_path):
    server, path, stop = InfluxServer(tmp_path, most_bytes=2000), tmp_path / "e", threading.Event()
    odd = request("odd", 0, candidate="b", region=AWKWARD, input=AWKWARD, link="https://logs/1")
    path.write_bytes(as_file([*odd, *traffic([0] * 5)]))
    options = {"state": tmp_path / "state", "influx": server.write_url, "by": "region"}
    history = watch("classification", path, once=True, **options)
    assert "4 messages are waiting to be sent to influx" in map(str, history.notes)

    monitor = threading.Thread(
        target=watch, args=("classification", path), kwargs=options | {"stop": stop}
    )
    monitor.start()
    try:
        with server.up():
            eventually(lambda: not monitor_status(tmp_path / "state").notes)
            rows = server.query("SELECT * FROM quality WHERE slice = 'all'")
            cases = server.query("SELECT * FROM bad_cases WHERE id = 'odd' AND slice != 'all'")
    finally:
        stop.set()
        monitor.join()
    for row, window in zip(rows, history.windows[:4], strict=True):
        difference = window.overall.differences["accuracy"]
        assert (row["time"], row["n"]) == (window.start, window.overall.n)
        assert (row["difference"], row["candidate_low"]) == (
            difference.value,
            difference.candidate.low,
        )
    [case] = cases
    assert (case["input"], case["link"]) == (AWKWARD.replace("\n", " "), "https://logs/1")
    assert case["slice"] == 'a, b="c" ＼ 南＼'


def test_the_second_endpoint_gets_its_token(tmp_path, monkeypatch):
    seen = []

    def answer(path, headers, body):
        seen.append((path, headers["Authorization"], body.split()[-1].decode()))
        return 204, b""

    monkeypatch.setenv("TEXTGAUGE_INFLUX_TOKEN", "t0ken")
    (tmp_path / "e").write_bytes(as_file(traffic([0] * 3)))
    endpoint = "/api/v2/write?org=o&bucket=b"
    with serving(answer) as url:
        watch(
            "classification", tmp_path / "e", state=tmp_path / "s", once=True, influx=url + endpoint
        )
    assert seen == [(endpoint, "Token t0ken", f"{START + n * WINDOW}000000000") for n in range(2)]


@pytest.mark.parametrize("tail", ["", "/write?db=a&precision=s"])
def test_a_url_that_would_misplace_points_is_refused(cli, tail):
    with serving(None) as url:
        done = cli("monitor", "run", "qa", "e", "--once", "--influx", url + tail, files={"e": ""})
    assert (done.status, "not a write endpoint" in done.err) == (2, True)
