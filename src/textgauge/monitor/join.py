"""Events become requests, whatever their order, and each labelled pair comes out once."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import NamedTuple

from textgauge.monitor.clock import Ticked
from textgauge.monitor.events import SYSTEMS, Event
from textgauge.monitor.records import SetAside, timestamp
from textgauge.monitor.settings import Settings, spell
from textgauge.monitor.signals import count_output, differ

Request = Mapping[str, Event] | int
"""The events so far by role. Once it is scored, only its window is kept, to know a duplicate."""
Fields = tuple[str | None, ...]


class Revision(NamedTuple):
    """A change to a window, to be reported when the window numbered `due` closes."""

    due: int
    window: int


class Pair(NamedTuple):
    baseline: Event
    candidate: Event
    reference: Event | None

    @property
    def input(self) -> object:
        return (
            self.baseline.input or self.candidate.input or (self.reference and self.reference.input)
        )


@dataclass
class Joined:
    """What a batch of events adds."""

    pairs: defaultdict[tuple[int, int, Fields], list[Pair]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By revision and fields, as are the counts."""
    counts: defaultdict[tuple[int, int, Fields], dict[str, float]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )
    duplicates: int = 0


def join(
    settings: Settings,
    events: Iterable[Ticked],
    requests: MutableMapping[str, Request],
    set_aside: list[SetAside],
) -> Joined:
    """`requests` holds what is known of these events' ids, and is brought up to date."""
    joined, roles_needed = Joined(), 2 + settings.needs_labels
    kept = settings.windows_in(settings.lateness)
    for tick, event in events:
        before = requests.get(event.id, {})
        if isinstance(before, int) or event.role in before:
            joined.duplicates += 1
            continue
        request = {**before, event.role: event}
        window = window_of(request, settings)
        if window < tick - kept and (before or event.role != "reference"):
            start, lateness = timestamp(window * settings.window), spell(settings.lateness)
            reason = f"its window of {start} closed more than {lateness} before"
            set_aside.append(event.set_aside("late", reason))
            continue
        if event.is_ahead and any(other.is_ahead for other in before.values()):
            set_aside.append(_ahead(event))
            continue
        if event.role != "reference":
            _count_output(joined, settings, tick, event, before, window)
        if len(request) < roles_needed:
            requests[event.id] = request
        else:
            pair = Pair(request["baseline"], request["candidate"], request.get("reference"))
            joined.pairs[settings.scoring_due(tick, window), window, _fields(*pair)].append(pair)
            requests[event.id] = window
    return joined


def window_of(request: Request, settings: Settings) -> int:
    """That of the earliest output. A label with no output yet waits in the window of its time."""
    if isinstance(request, int):
        return request
    baseline, candidate = request.get("baseline"), request.get("candidate")
    if baseline and candidate:
        return int(min(baseline.time, candidate.time) // settings.window)
    event = baseline or candidate or request["reference"]
    return int((event.time if event.ahead_of is None else event.ahead_of) // settings.window)


def restore_request(saved: str | bytes) -> Request:
    # Not the events' own parser: a value may be nested right up to its limit.
    request = json.loads(saved)
    if isinstance(request, int):
        return request
    return {role: Event.restore(event) for role, event in request.items()}


def unused(request: Request) -> Iterator[SetAside]:
    """For a request that is given up: its events that were counted nowhere."""
    if isinstance(request, int):
        return
    yield from (_ahead(event) for event in request.values() if event.is_ahead)
    if "reference" in request:
        lacking = " or ".join(role for role in SYSTEMS if role not in request)
        yield request["reference"].set_aside("unmatched", f"it has no {lacking} output")


def _ahead(event: Event) -> SetAside:
    times = timestamp(event.time), timestamp(event.ahead_of or 0)
    return event.set_aside("ahead", "its time is {}, the stream's {}".format(*times))


def _count_output(
    joined: Joined,
    settings: Settings,
    tick: int,
    event: Event,
    before: Mapping[str, Event],
    window: int,
) -> None:
    other = before.get("baseline" if event.role == "candidate" else "candidate")
    if other is None:
        if not event.is_ahead:
            counts = joined.counts[max(tick, window), window, event.fields]
            counts[f"lone_{event.role}"] += 1
            count_output(counts, event, 1)
        return
    if not other.is_ahead:
        # The first output was counted by itself, perhaps in a later window or under other fields.
        its_window = int(other.time // settings.window)
        undone = joined.counts[max(tick, its_window), its_window, other.fields]
        undone[f"lone_{other.role}"] -= 1
        count_output(undone, other, -1)
    baseline, candidate = (event, other) if event.role == "baseline" else (other, event)
    counts = joined.counts[max(tick, window), window, _fields(baseline, candidate)]
    counts["pairs"] += 1
    count_output(counts, baseline, 1)
    count_output(counts, candidate, 1)
    disagree, overlap = differ(settings.task, baseline.value, candidate.value)
    counts["disagreements"] += disagree
    counts["overlap"] += overlap


def _fields(first: Event, *others: Event | None) -> Fields:
    """Each field from the first event that has it."""
    fields = first.fields
    for other in others:
        if other and None in fields:
            fields = tuple(a or b for a, b in zip(fields, other.fields, strict=True))
    return fields
