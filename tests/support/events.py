"""Made-up streams of monitor events."""

import json
import random

from textgauge.monitor.records import timestamp

START = 1_799_056_800  # 2027-01-04T10:00:00Z
WINDOW = 300


def event(name, seconds, role, value, **fields):
    return {"id": name, "time": timestamp(START + seconds), "role": role, "value": value, **fields}


def request(name, seconds, baseline="a", candidate="a", reference="a", **fields):
    values = {"baseline": baseline, "candidate": candidate, "reference": reference}
    return [event(name, seconds, role, value, **fields) for role, value in values.items()]


def traffic(drops, pairs=50, seed=0, first=0):
    """A window for each of `drops`: the candidate's true loss, or None for no traffic.

    The paired differences in accuracy have a standard deviation of 0.3.
    """
    chance = random.Random(seed)
    for window, drop in enumerate(drops, first):
        for number in range(0 if drop is None else pairs):
            truth, wrong = chance.sample("abc", 2)
            draw, differing = chance.random(), max(0.09, abs(drop))
            baseline = wrong if draw < (differing - drop) / 2 or draw > 0.95 else truth
            candidate = (
                wrong if (differing - drop) / 2 <= draw < differing or draw > 0.95 else truth
            )
            seconds, region = (window + number / pairs) * WINDOW, chance.choice(["north", "南"])
            yield from request(
                f"w{window}r{number}", seconds, baseline, candidate, truth, region=region
            )


def as_lines(events):
    return [e if isinstance(e, bytes) else json.dumps(e).encode() for e in events]


def as_file(events):
    return b"".join(line + b"\n" for line in as_lines(events))


def rounded(value):
    """Sums in another order differ in their last digits."""
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 9))
