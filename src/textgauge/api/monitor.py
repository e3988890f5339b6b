"""Watch a candidate that runs in the shadow of the baseline."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from itertools import batched
from pathlib import Path
from typing import Any

from textgauge.analysis.plan import MetricLike, name_metrics
from textgauge.api.arguments import several
from textgauge.core.errors import InputError, MissingExtraError, suggest
from textgauge.core.notes import Language
from textgauge.core.tasks import scored_task
from textgauge.formats.request import Reading
from textgauge.formats.times import TimeReading
from textgauge.monitor import VALUE_OPTIONS
from textgauge.monitor.channels import Channel
from textgauge.monitor.engine import Monitor
from textgauge.monitor.records import History, News, Window
from textgauge.monitor.settings import DURATIONS, Settings, seconds
from textgauge.monitor.sources import BATCH_MESSAGES, open_stream, whole_file
from textgauge.monitor.store import Store

Place = str | os.PathLike[str]

_TIMES = tuple(field.name for field in fields(TimeReading))
_RULES = (*DURATIONS, "drop", "rule", "margin")
_COUNTING = ("task", "metrics", "by", "window", "lateness", *VALUE_OPTIONS)
"""What stored counts depend on. The rules for alerts may change between runs."""


def replay(
    task: str,
    events: Place | Iterable[Mapping[str, Any]],
    *,
    encoding: str | None = None,
    **options: Any,
) -> History:
    """Run the live logic over events that have already happened.

    Args:
        task: As for `score`.
        events: A file with a JSON object a line, or the objects themselves.
        encoding: The file's, if it is not UTF-8.
        options: The command's other options, such as ``metrics``, ``by`` or ``window="5m"``.
    """
    settings = settings_for(task, **options)
    file = os.fspath(events) if isinstance(events, str | os.PathLike) else None
    batches = _encoded(events) if file is None else whole_file(file, encoding)
    windows: dict[int, Window] = {}
    with closing(Store(None)) as store:
        monitor = Monitor(settings, store, wall_clock=lambda: 0)
        for lines in batches:
            windows |= {window.start: window for window in monitor.feed(lines).windows}
        windows |= {window.start: window for window in monitor.finish().windows}
        history = monitor.history(windows[start] for start in sorted(windows))
    if not history.windows:
        cause = f" ({history.notes[0]})" if history.notes else ""
        remedy = 'Write one a line: {"id": ..., "time": ..., "role": "candidate", "value": ...}.'
        raise InputError(f"it holds no outputs of a model{cause}", remedy, file=file)
    for objection in monitor.objections.values():
        raise objection
    return history


def watch(
    task: str,
    source: Place,
    *,
    state: Place = "monitor.db",
    once: bool = False,
    on_news: Callable[[News], object] = lambda _: None,
    stop: threading.Event | None = None,
    name: str | None = None,
    influx: str | None = None,
    notify: str | Iterable[str] | None = None,
    language: Language = "en",
    **options: Any,
) -> History:
    """Follow a growing file or Kafka, from where the last run on this `state` left off.

    Args:
        task: As for `score`.
        source: A file, or ``kafka://HOST:PORT/TOPIC``.
        state: The SQLite file that holds the state and the offsets.
        once: Return when all that is there has been read.
        on_news: Called with the windows and notices of each step, once they are stored.
        stop: Set it, from another thread, to return.
        name: What alerts and dashboards call this monitor. By default, the task.
        influx: InfluxDB's write endpoint.
        notify: ``feishu``, ``webhook`` or both. Their URLs come from the environment.
        language: Of the alerts: en or zh.
        options: As for `replay`.
    """
    from textgauge.monitor.channels.courier import delivering

    settings = settings_for(task, **options)
    channels = channels_for(name or task, influx, several(notify), language)
    with closing(Store(Path(state))) as store:
        _record_options(store, settings)
        monitor = Monitor(settings, store, channels)
        with (
            closing(open_stream(source, monitor.positions, once)) as stream,
            delivering(channels, Path(state)),
        ):
            while not (stop and stop.is_set()):
                if (batch := stream.poll()) is None and once:
                    on_news(monitor.pause())
                    break
                on_news(monitor.feed(*batch) if batch else monitor.idle())
        return monitor.history()


def watch_on_flink(
    task: str,
    source: str,
    *,
    output: str,
    once: bool = False,
    parallelism: int | None = None,
    jars: Sequence[Path] = (),
    name: str | None = None,
    influx: str | None = None,
    notify: str | Iterable[str] | None = None,
    language: Language = "en",
    **options: Any,
) -> None:
    """As `watch`, but as a Flink job that writes its news to files under `output`."""
    settings = settings_for(task, **options)
    if find_spec("pyflink") is None:
        raise MissingExtraError("Flink", "flink")
    from textgauge.monitor.flink.job import run_job

    channels = partial(channels_for, name or task, influx, several(notify), language)
    run_job(settings, channels, source, output, once=once, parallelism=parallelism, jars=jars)


def monitor_status(state: Place = "monitor.db") -> History:
    """The windows that a running or stopped monitor still holds, with its notices."""
    if not Path(state).is_file():
        raise InputError("there is no such file", "Name the --state of monitor run.", file=state)
    with closing(Store(Path(state))) as store, store.transaction(writes=False):
        if (options := store.state().get("options")) is None:
            raise InputError("no monitor has run on it", "Start textgauge monitor run.", file=state)
        return Monitor(settings_for(**options), store).history()


def settings_for(
    task: str,
    *,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    by: str | Iterable[str] | None = None,
    **options: Any,
) -> Settings:
    known = (*VALUE_OPTIONS, *_TIMES, *_RULES)
    for name in options.keys() - known:
        raise InputError(f"there is no option {name!r}", suggest(name, ["metrics", "by", *known]))

    def among(names: Iterable[str]) -> dict[str, Any]:
        return {name: options[name] for name in names if options.get(name) is not None}

    rules: dict[str, Any] = among(_RULES) | {
        name: seconds(value) for name, value in among(DURATIONS).items()
    }
    names: list[str] = several(by)
    return Settings(
        task=scored_task(task),
        metrics=name_metrics(scored_task(task), several(metrics)),
        by=tuple(dict.fromkeys(names)),
        reading=Reading(**among(VALUE_OPTIONS)),
        times=TimeReading(**among(_TIMES)),
        **rules,
    )


def channels_for(name: str, influx: str | None, notify: list[str], language: str) -> list[Channel]:
    from textgauge.monitor.channels.hooks import Feishu, Webhook
    from textgauge.monitor.channels.influx import Influx

    hooks = {hook.name: hook for hook in (Feishu, Webhook)}
    for unknown in set(notify) - hooks.keys():
        raise InputError(f"there is no way to notify {unknown!r}", suggest(unknown, hooks))
    spoken = language_named(language)
    channels: list[Channel] = [hooks[kind](name, spoken) for kind in dict.fromkeys(notify)]
    return [*channels, Influx(name, influx)] if influx else channels


def language_named(name: str) -> Language:
    if name not in {"en", "zh"}:
        raise InputError(f"there is no language {name!r}", "Choose en or zh.")
    return "zh" if name == "zh" else "en"


def _record_options(store: Store, settings: Settings) -> None:
    options = {name: getattr(settings, name) for name in ("task", *_RULES)}
    options |= {"metrics": list(settings.metrics), "by": list(settings.by)}
    options |= {name: getattr(settings.reading, name) for name in VALUE_OPTIONS}
    saved = store.state()
    for name in _COUNTING if "counts" in saved else ():
        if (earlier := saved["options"][name]) != options[name]:
            raise InputError(
                f"it was started with {name} {earlier!r}, not {options[name]!r}",
                "Give the same options, or another --state.",
                file=store.path,
            )
    store.claim()
    store.save([("options", options)])


def _encoded(events: Any) -> Iterable[list[bytes]]:
    lines = (json.dumps(event, default=str).encode() for event in events)
    return map(list, batched(lines, BATCH_MESSAGES, strict=False))
