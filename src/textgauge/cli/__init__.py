"""The command line: arguments in, exit status out."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from textgauge import __version__
from textgauge.core.errors import TextgaugeError

COMMANDS = (
    "score",
    "compare",
    "cases",
    "metrics",
    "init",
    "gate",
    "report",
    "agree",
    "annotation",
    "study",
    "testset",
    "monitor",
    "demo",
)
BAD_INPUT = 2


def main() -> NoReturn:
    # Start-up makes many objects and no garbage, and nothing needs collecting on the way out.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    # Triton, which comes with PyTorch, would print what is left uncollected as leaks.
    if "torch" not in sys.modules:
        gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Carry out one command line, and return its exit status."""
    try:
        _application(arguments)(list(arguments), prog_name="textgauge")
    except SystemExit as done:
        return int(done.code or 0)
    except TextgaugeError as error:
        return _refuse(str(error))
    except OSError as error:
        place = (
            f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        )
        return _refuse(f"{place}{error.strerror or error}")
    return 0


def _refuse(message: str) -> int:
    from textgauge.report.terminal.layout import printable

    print("textgauge:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return BAD_INPUT


def _application(arguments: Sequence[str]) -> typer.Typer:
    # Rich's help pages would double the time that --help takes.
    application = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    application.callback()(_root)
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        module = import_module(f"textgauge.cli.commands.{name}")
        if hasattr(module, "app"):
            application.add_typer(module.app, name=name, no_args_is_help=True)
        else:
            application.command(name)(module.command)
    return application


def _print_version(asked: bool) -> None:
    if asked:
        print(f"textgauge {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Is your text model good, and is the new one better?

    Start with: textgauge demo
    """
