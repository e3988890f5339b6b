"""False alarms and delays, in five-minute windows whose paired differences have a deviation of 0.3.

For the table in the manual: ``SIMULATED_RUNS=500 pytest -s tests/monitor/test_simulation.py``.
"""

import os

import numpy as np
import pytest

from textgauge.api.monitor import settings_for
from textgauge.inference.sequential import Evidence
from textgauge.monitor.alarms import Drops
from textgauge.monitor.records import EVERYTHING

RUNS = int(os.environ.get("SIMULATED_RUNS", "30"))
DAY = 288


def alerts(seed, drops, pairs, rule):
    """The windows after which an alert goes out, given each window's true drop."""
    settings = settings_for("classification", metrics="accuracy", rule=rule, lateness="5m")
    alarms, drops = Drops(settings), np.array(drops)
    chances = np.stack([(0.09 - drops) / 2, (0.09 + drops) / 2, np.full(len(drops), 0.91)], axis=1)
    counts = np.random.default_rng(seed).multinomial(pairs, chances).tolist()
    for window, (gains, losses, _) in enumerate(counts):
        evidence = {("accuracy", EVERYTHING): Evidence(pairs, gains - losses, gains, losses)}
        notices = list(alarms.update(0, window, settings.metrics, evidence))
        alarms.forget_before(window)
        if any(notice.is_alert for notice in notices):
            yield window


@pytest.mark.parametrize(
    ("rule", "pairs", "days", "least", "most"),
    [
        ("threshold", 50, 1, 0.8, 1.0),
        ("threshold", 200, 1, 0.0, 0.35),
        ("evidence", 50, 7, 0.0, 7 / 30),
        ("evidence", 200, 7, 0.0, 7 / 30),
    ],
)
def test_false_alarms(rule, pairs, days, least, most):
    found = [list(alerts(seed, [0.0] * days * DAY, pairs, rule)) for seed in range(RUNS)]
    share, monthly = np.mean([bool(f) for f in found]), 30 * sum(map(len, found)) / RUNS / days
    print(f"{rule}, {pairs} pairs: {share:.0%} within {days} days; {monthly:.2f} in 30 days")
    assert least <= share <= most


@pytest.mark.parametrize(
    ("rule", "pairs", "most"),
    [("threshold", 50, 8), ("threshold", 200, 4), ("evidence", 50, 18), ("evidence", 200, 6)],
)
def test_the_delay_for_a_drop_of_five_points(rule, pairs, most):
    drops = [0.0] * DAY + [0.05] * DAY
    found = [
        [w - DAY + 1 for w in alerts(seed, drops, pairs, rule) if w >= DAY] for seed in range(RUNS)
    ]
    # A false alarm that is still standing when the drop comes has no delay to measure.
    delays = [windows[0] for windows in found if windows]
    median, slow = np.quantile(delays, [0.5, 0.9])
    print(f"{rule}, {pairs} pairs: median {median:.0f} windows, nine in ten within {slow:.0f}")
    assert len(delays) >= 0.9 * RUNS
    assert median <= most
    assert rule == "threshold" or max(map(len, found)) == 1
