import random
from datetime import datetime

import pytest

from support.events import START, WINDOW, as_lines, request, traffic
from textgauge.api.monitor import replay, settings_for
from textgauge.monitor.engine import Monitor
from textgauge.monitor.store import Store


def said(events, task="classification", **options):
    notices = replay(task, events, **options).notices
    return [(notice.rule, (notice.time - START) // WINDOW) for notice in notices]


def exactly(losses):
    """Windows of 100 pairs, in which the candidate is wrong so many times."""
    return [
        event
        for window, lost in enumerate(losses)
        for n in range(100)
        for event in request(f"{window}-{n}", window * WINDOW + n, candidate="ab"[n < lost])
    ]


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "mcc"])
def test_a_drop_alerts_once_and_clears(metric):
    events = traffic([0] * 10 + [0.1] * 20 + [0] * 30, pairs=100)
    [(first, alerted), (second, cleared)] = said(events, metrics=metric, by="region")[-2:]
    assert (first, second) == ("drop", "recovered")
    assert 13 <= alerted <= 18
    assert cleared >= 33


def test_the_bare_rule_is_the_teams_own_and_the_default_wants_evidence():
    events = exactly([3, 3, 2, 3, 3, 3, 0, 0, 3, 0, 0, 0])
    assert said(events, rule="threshold") == [("drop", 6), ("recovered", 12)]
    assert said(events, rule="threshold", lasting="10m")[0] == ("drop", 2)
    assert said(events, rule="threshold", drop=0.04) == []
    assert said(exactly([3, 3, 3])) == []


def test_a_sure_but_small_drop_is_no_alert():
    assert said(exactly([2] * 30)) == []


def test_lower_may_be_better():
    def latencies(extra):
        return [e for n in range(900) for e in request(n, n * 3, 100, 100 + extra + n % 7 - 3)[:2]]

    options = {"metrics": "mean(better=lower)", "drop": 1}
    assert said(latencies(2), "ratings", **options)[0][0] == "drop"
    assert said(latencies(-2), "ratings", **options)[0][0] == "promote"


def test_a_slice_can_alert_while_the_whole_is_level():
    events = [
        event
        for n in range(1200)
        for event in request(
            n, n, *("ab" if n % 10 == 0 else "ba" if n % 10 == 1 else "aa"), kind=n % 2
        )
    ]
    [alert] = replay("classification", events, by="kind").to_dict()["alerts"]
    assert (alert["rule"], alert["metric"], alert["slice"]) == ("drop", "accuracy", {"kind": "0"})


def test_labels_that_all_come_later_still_raise_the_alert():
    events = sorted(traffic([0] * 5 + [0.3] * 5), key=lambda event: event["role"] == "reference")
    assert [rule for rule, _ in said(events)] == ["drop"]


def delayed(events, delay, role="reference"):
    """In the order of arrival, when each event of one role comes `delay(event)` seconds late."""

    def arrival(event):
        seconds = datetime.fromisoformat(event["time"]).timestamp()
        return seconds + (delay(event) if event["role"] == role else 0)

    return sorted(events, key=arrival)


def test_labels_that_trickle_in_alert_once_and_clear_once():
    chance = random.Random(1)
    events = traffic([0] * 36 + [0.2] * 24 + [-0.05] * 48, pairs=60, seed=2)
    found = said(delayed(events, lambda _: chance.uniform(0, 4 * 3600)))
    [(first, alerted), (second, cleared)] = found
    assert (first, second) == ("drop", "recovered")
    assert 36 < alerted < 52 < 60 < cleared


def test_so_do_labels_that_come_newest_first():
    events = traffic([0.8] * 3 + [0] * 30)
    waits = {"w0": 7200, "w1": 3600, "w2": 0}
    found = said(delayed(events, lambda event: waits.get(event["id"].partition("r")[0], 0)))
    assert found[0][0] == "drop"


def skipping(events, is_skipped):
    """The candidate's log, less the requests for which `is_skipped(window, number)`."""

    def is_kept(event):
        place = map(int, event["id"][1:].split("r"))
        return event["role"] != "candidate" or not is_skipped(*place)

    return list(filter(is_kept, events))


@pytest.mark.parametrize("roles", [2, 3])
def test_a_candidate_that_skips_requests_alerts_with_or_without_labels(roles):
    events = skipping(traffic([-0.1] * 24), lambda window, n: window < 10 and n % 4 == 0)
    events = [event for event in events if roles == 3 or event["role"] != "reference"]
    notices = replay("classification", events).notices
    assert [(n.rule, n.metric) for n in notices] == [
        ("drop", "answered"),
        ("recovered", "answered"),
    ]
    assert "-0.260 against the baseline, over 150 requests" in str(notices[0].message)


def test_a_few_skipped_requests_count_as_the_worst_against_promotion():
    events = list(traffic([-0.02] * 60, pairs=200))
    assert [rule for rule, _ in said(events)] == ["promote"]
    assert said(skipping(events, lambda _, n: n % 50 == 0)) == []


def test_a_candidate_that_has_died_is_not_promoted_by_late_labels():
    events = skipping(traffic([-0.5] * 204, pairs=20), lambda window, _: window >= 200)
    assert [rule for rule, _ in said(delayed(events, lambda _: 86_000))] == ["silence"]


def test_a_slow_candidate_has_skipped_nothing():
    assert said(delayed(traffic([0] * 12), lambda _: 200, "candidate")) == []


@pytest.mark.parametrize(
    ("task", "worse", "better"), [("ratings", 3, 4), ("perplexity", [-2.0], [-1.0])]
)
def test_failed_answers_alert_where_there_is_no_reference_to_miss(task, worse, better):
    events = (
        e for n in range(250) for e in request(n, n * 6, worse, better if n % 3 else None)[:2]
    )
    assert said(events, task) == [("drop", 4)]


@pytest.mark.parametrize(
    ("task", "right", "broken"),
    [("classification", ["a", "b"], None), ("ranking", ["a"], ""), ("qa", "a", None)],
)
def test_a_candidate_that_is_broken_from_the_start_alerts_once(task, right, broken):
    events = (e for n in range(300) for e in request(n, n * 6, right, broken, right))
    assert said(events, task) == [("drop", 3)]


def test_promotion_is_said_once_and_only_with_evidence():
    assert [rule for rule, _ in said(traffic([-0.05] * 40))] == ["promote"]
    assert said(traffic([0] * 40)) == []
    assert [rule for rule, _ in said(traffic([0] * 40), margin=0.05)] == ["promote"]


def test_a_silence_alerts_once_and_ends():
    assert said(traffic([0, 0, None, None, 0])) == []
    assert said(traffic([0, 0, *[None] * 12, 0, 0])) == [("silence", 5), ("resumed", 15)]
    assert said(traffic([0, *[None] * 12, 0], pairs=2)) == [("silence", 4), ("resumed", 14)]


def test_a_dead_shadow_is_a_silence_too():
    events = [e for n, e in enumerate(traffic([0] * 8)) if n < 300 or e["role"] != "candidate"]
    [alert] = replay("classification", events).alerts
    assert "no output of the candidate since 2027-01-04T10:10:00Z" in str(alert.message)


def test_so_is_a_shadow_that_never_started():
    assert said(e for e in traffic([0] * 8) if e["role"] == "baseline") == [("silence", 4)]


def test_a_silence_stands_until_both_are_back():
    events = skipping(traffic([0, *[None] * 4, 0, 0]), lambda window, _: window > 0)
    assert [alert.rule for alert in replay("classification", events).standing] == ["silence"]


def test_a_burst_of_wrong_times_does_not_hold_alerts_back():
    now = [0.0]
    monitor = Monitor(settings_for("classification"), Store(None), wall_clock=lambda: now[0])
    monitor.feed(as_lines([*traffic([0]), *traffic([0], first=96)]))
    for window in range(1, 5):
        now[0] += WINDOW + 1
        monitor.feed(as_lines(traffic([0.4], first=window, seed=window)))
        assert monitor.idle().windows[0].start == START + window * WINDOW
    assert "drop" in [alert.rule for alert in monitor.history().alerts]


def test_with_no_traffic_the_wall_clock_closes_windows_and_reports_late_labels():
    now, events = [0.0], list(traffic([0], pairs=5))
    monitor = Monitor(settings_for("classification"), Store(None), wall_clock=lambda: now[0])

    def after(seconds):
        now[0] += seconds
        news = monitor.idle()
        return [window.overall.n for window in news.windows], [n.rule for n in news.notices]

    monitor.feed(as_lines(event for event in events if event["role"] != "reference"))
    assert after(60) == ([], [])
    assert after(200) == ([0], [])
    assert after(1000) == ([], ["silence"])
    assert after(10 * 86_400) == ([], [])
    monitor.feed(as_lines(event for event in events if event["role"] == "reference"))
    assert after(1) == ([5], [])
