from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from textgauge.cli import options
from textgauge.cli.output import print_json
from textgauge.monitor import VALUE_OPTIONS

if TYPE_CHECKING:
    from textgauge.monitor.records import History, News

app = Typer(help="Watch a candidate that runs in the shadow of the baseline.")

State = Annotated[Path, Option(metavar="FILE", help="Holds the state and the offsets.")]
Language = Annotated[str, Option(metavar="en|zh", help="Of the alerts and the report.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Write the HTML report.")]
SetAside = Annotated[
    Path | None, Option(metavar="FILE", help="Write the events that were set aside, and why.")
]
Once = Annotated[bool, Option("--once", help="Stop when all there is has been read.")]
Source = Annotated[str, Argument(metavar="SOURCE", help="A file, or kafka://HOST:PORT/TOPIC.")]


def _text(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning)


def _measuring(
    *,
    metrics: options.Metrics = None,
    by: Annotated[list[str] | None, _text("FIELD", "Slice by a key of the events.")] = None,
    window: Annotated[str | None, _text("TIME", "The windows' length; 5m.")] = None,
    grace: Annotated[str | None, _text("TIME", "A window is reported this late; 30s.")] = None,
    lateness: Annotated[str | None, _text("TIME", "It can be revised this long; 24h.")] = None,
) -> None:
    """What is counted."""


def _alerting(
    *,
    drop: Annotated[float | None, _text("SIZE", "The drop to alert on; 0.03 of the scale.")] = None,
    lasting: Annotated[str | None, _text("TIME", "How long it must last; 15m.")] = None,
    rule: Annotated[
        str | None, _text("RULE", "evidence (default), or threshold for the bare rule.")
    ] = None,
    false_alarm_every: Annotated[str | None, _text("TIME", "At most, on average; 30d.")] = None,
    silence: Annotated[str | None, _text("TIME", "Alert after no output so long; 15m.")] = None,
    margin: Annotated[
        float | None, _text("SIZE", "How much worse may still be promoted; 0.")
    ] = None,
) -> None:
    """When to speak up."""


def _times(
    *,
    timezone: Annotated[str | None, _text("ZONE", "Of times that name none; UTC.")] = None,
    date_order: Annotated[str | None, _text("dmy|mdy", "For dates like 04/01/2027.")] = None,
) -> None:
    """How times are read."""


def _values() -> None:
    """How values are read, as in offline scoring."""


_values.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        option
        for name, option in signature(options.reading).parameters.items()
        if name in VALUE_OPTIONS
    ]
)


def _sending(
    *,
    name: Annotated[str | None, _text("TEXT", "What alerts and dashboards call this.")] = None,
    influx: Annotated[str | None, _text("URL", "InfluxDB's write endpoint.")] = None,
    notify: Annotated[list[str] | None, _text("HOOK", "feishu or webhook; repeatable.")] = None,
    language: Language = "en",
) -> None:
    """Where news goes."""


@app.command()
@options.taking(_measuring, _alerting, _times, _values)
def replay(
    task: options.Task,
    events: Annotated[str, Argument(metavar="EVENTS", help="A JSON object a line; - for a pipe.")],
    as_json: options.Json = False,
    html: Html = None,
    language: Language = "en",
    set_aside: SetAside = None,
    encoding: Annotated[str | None, _text("NAME", "The file's encoding; UTF-8.")] = None,
    **given: Any,
) -> None:
    """Run the live logic over a file."""
    from textgauge.api.monitor import replay

    _present(replay(task, events, encoding=encoding, **given), as_json, html, language, set_aside)


@app.command()
@options.taking(_measuring, _sending, _alerting, _times, _values)
def run(
    task: options.Task,
    source: Source,
    state: State = Path("monitor.db"),
    once: Once = False,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object a line.")] = False,
    **given: Any,
) -> None:
    """Follow a growing file or Kafka, from where the last run left off."""
    import signal
    import threading

    from textgauge.api.monitor import watch
    from textgauge.core.progress import announce
    from textgauge.report.terminal import layout, monitor

    def show(news: "News") -> None:
        if as_json:
            for line in news.json_lines():
                print(line, flush=True)
        elif lines := monitor.log(news):
            layout.show(lines)

    stop = threading.Event()
    earlier = {s: signal.signal(s, lambda *_: stop.set()) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        history = watch(task, source, state=state, once=once, on_news=show, stop=stop, **given)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    for note in history.notes:
        announce(layout.printable(note))


@app.command()
@options.taking(_measuring, _sending, _alerting, _times, _values)
def flink(
    task: options.Task,
    source: Source,
    output: Annotated[str, Option(metavar="FOLDER", help="Gets a JSON object a line.")],
    once: Once = False,
    parallelism: Annotated[int | None, Option(metavar="N", min=1, help="Of the scoring.")] = None,
    jar: Annotated[list[Path] | None, _text("FILE", "The Kafka connector; repeatable.")] = None,
    **given: Any,
) -> None:
    """Do as run does, as a Flink job."""
    from textgauge.api.monitor import watch_on_flink

    watch_on_flink(
        task, source, output=output, once=once, parallelism=parallelism, jars=jar or (), **given
    )


@app.command()
def status(
    state: State = Path("monitor.db"),
    as_json: options.Json = False,
    html: Html = None,
    language: Language = "en",
    set_aside: SetAside = None,
) -> None:
    """Show what a running or stopped monitor holds."""
    from textgauge.api.monitor import monitor_status

    _present(monitor_status(state), as_json, html, language, set_aside)


@app.command()
def demo(
    html: Html = None,
    language: Language = "en",
    events: Annotated[Path | None, Option(metavar="FILE", help="Write the events too.")] = None,
) -> None:
    """Play a made-up regression through the monitor."""
    from textgauge.api.monitor import replay
    from textgauge.monitor import demo

    if events:
        demo.write(events)
    _present(replay("classification", demo.events(), by="channel"), False, html, language, None)


def _present(
    history: "History", as_json: bool, html: Path | None, language: str, set_aside: Path | None
) -> None:
    if html:
        from textgauge.api.monitor import language_named
        from textgauge.report.monitor import write_page

        write_page(history, html, language_named(language))
    if set_aside:
        from textgauge.formats.sheets import write_table

        write_table(history.set_aside_table(), set_aside)
    if as_json:
        print_json(history.to_dict())
    else:
        from textgauge.report.terminal import layout, monitor

        layout.show(monitor.view(history))
