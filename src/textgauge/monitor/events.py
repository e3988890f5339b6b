"""Lines of JSON become events. A line that cannot is set aside with the reason."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import polars as pl
from pydantic_core import from_json, to_json

from textgauge.formats.cells import key_of, text_of
from textgauge.formats.times import as_times
from textgauge.monitor.records import Fault, SetAside
from textgauge.monitor.settings import Settings

LONGEST_EVENT = 2**20
SYSTEMS = ("baseline", "candidate")
ROLES = (*SYSTEMS, "reference")

_LONGEST_KEPT = 2**16
_KEYS = ("id", "time", "role", "value")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Event(NamedTuple):
    time: float
    id: str
    role: str
    value: Any
    fields: tuple[str | None, ...]
    """The value of each field that is sliced by."""
    input: Any
    link: Any
    ahead_of: float | None = None
    """The stream's time, if its own is too far ahead to believe."""

    @property
    def is_ahead(self) -> bool:
        return self.ahead_of is not None

    @classmethod
    def restore(cls, saved: list[Any]) -> "Event":
        saved[4] = tuple(saved[4])
        return cls(*saved)

    def set_aside(self, kind: Fault, reason: str) -> SetAside:
        keys = {key: getattr(self, key) for key in (*_KEYS, "input", "link")}
        return SetAside(
            kind, f"{self.role} {self.id!r}: {reason}", to_json(keys).decode()[:_LONGEST_KEPT]
        )


def parse(lines: Iterable[bytes], settings: Settings, set_aside: list[SetAside]) -> list[Event]:
    by, parsed, times, kept = settings.by, [], [], []
    roles = ROLES if settings.needs_labels else SYSTEMS
    for line in lines:
        try:
            record = _record(line, roles)
        except ValueError as error:
            if line.strip():
                set_aside.append(_malformed(line, str(error)))
            continue
        get, time = record.get, record["time"]
        fields = tuple([_key(get(field)) for field in by]) if by else ()
        own = record["id"], record["role"], record["value"]
        parsed.append((*own, fields, get("input"), get("link")))
        times.append(time if type(time) is str else text_of(time))
        kept.append(line)
    events = []
    for line, time, rest in zip(kept, _seconds(times, settings), parsed, strict=True):
        if time is None:
            set_aside.append(_malformed(line, "its time is not like 2027-01-04T10:00:03Z"))
        else:
            events.append(Event(time, *rest))
    return events


def id_in(line: bytes) -> str:
    """The request that a line belongs to; empty if it is malformed."""
    try:
        return str(_record(line, ROLES)["id"])
    except ValueError:
        return ""


def _record(line: bytes, roles: Sequence[str]) -> dict[str, Any]:
    if len(line) > LONGEST_EVENT:
        raise ValueError(f"it is longer than {LONGEST_EVENT:,} bytes")
    try:
        record = from_json(line.removeprefix(_BYTE_ORDER_MARK))
    except ValueError as error:
        raise ValueError(f"it is not JSON in UTF-8: {str(error).split(' at line')[0]}") from None
    if type(record) is not dict:
        raise ValueError("it is not a JSON object")
    for key in _KEYS:
        if key not in record:
            record[key] = _in_any_case(record, key)
    if record["role"] not in roles:
        record["role"] = str(record["role"]).strip().lower()
        if record["role"] not in roles:
            raise ValueError(f"its role is none of {', '.join(roles)}")
    record["id"] = _key(record["id"])
    if record["id"] is None or "\0" in record["id"]:
        raise ValueError("its id is blank or not text")
    return record


def _in_any_case(record: dict[str, Any], key: str) -> Any:
    for name, value in record.items():
        if name.strip().lower() == key:
            return value
    raise ValueError(f"it has no {key}")


def _key(value: Any) -> str | None:
    return key_of(value if type(value) is str else text_of(value) or "")


def _seconds(times: list[str | None], settings: Settings) -> list[float | None]:
    texts = pl.Series(times, dtype=pl.String)
    if settings.times.date_order is None:
        # What 04/01/2027 means must not hang on the other lines that happen to be in its batch.
        texts = texts.set(texts.str.contains(r"\b\d\d?[-/.]\d\d?[-/.]\d{4}"), None)
    instants = as_times(texts, settings.times).instants
    seconds = instants.set(~instants.dt.year().is_between(1000, 9000), None).dt.epoch("us") / 1e6
    return seconds.to_list()


def _malformed(line: bytes, reason: str) -> SetAside:
    return SetAside("malformed", reason, line[:_LONGEST_KEPT].decode(errors="replace").rstrip())
