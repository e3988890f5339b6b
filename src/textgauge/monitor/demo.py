"""A made-up day of a customer-service classifier, whose candidate breaks for two hours."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textgauge.monitor.records import timestamp

START = 1_799_042_400
HOURS = 8
BROKEN_HOURS = range(3, 5)

_SECONDS_BETWEEN = 3
_QUESTIONS = {
    "refund": ("我想退货，钱什么时候到账？", "Can I get my money back for this order?"),
    "delivery": ("快递三天没动了，帮我查一下", "My parcel has not moved for three days"),
    "invoice": ("能补开一张发票吗？", "Please send me an invoice"),
    "account": ("手机号换了，登录不上", "I cannot log in with my new number"),
}


def events() -> Iterator[dict[str, Any]]:
    """While it is broken, the candidate takes many refunds for deliveries."""
    chance, intents = random.Random(0), list(_QUESTIONS)
    for number in range(HOURS * 3600 // _SECONDS_BETWEEN):
        elapsed, truth = number * _SECONDS_BETWEEN, chance.choice(intents)
        shared = truth if chance.random() < 0.92 else chance.choice(intents)
        baseline, candidate = (
            shared if chance.random() < 0.96 else chance.choice(intents) for _ in range(2)
        )
        if elapsed // 3600 in BROKEN_HOURS and truth == "refund" and chance.random() < 0.3:
            candidate = "delivery"
        request = {"id": f"r{number}", "time": timestamp(START + elapsed)}
        about = {
            "input": chance.choice(_QUESTIONS[truth]),
            "channel": chance.choice(["app", "web"]),
        }
        yield {**request, "role": "baseline", "value": baseline, **about}
        if chance.random() < 0.99:
            yield {**request, "role": "candidate", "value": candidate, **about}
            if chance.random() < 0.8:
                yield {**request, "role": "reference", "value": truth}


def write(path: Path) -> None:
    lines = (json.dumps(event, ensure_ascii=False) + "\n" for event in events())
    path.write_text("".join(lines), encoding="utf-8")
