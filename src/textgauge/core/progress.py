"""Signs of life on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 1.0


def announce(message: str) -> None:
    """Warn of a wait before it starts, in logs too."""
    print(f"textgauge: {message}", file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A function to call with each amount done. On a terminal, long work gets a bar."""
    started, done = time.monotonic(), 0.0
    draw: Callable[[float], None] | None = None

    def advance(amount: float) -> None:
        nonlocal done, draw
        done += amount
        if draw is None and time.monotonic() - started > QUIET_SECONDS and sys.stderr.isatty():
            draw = stack.enter_context(_bar(description, total))
        if draw is not None:
            draw(done)

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(description), total=total)
        yield lambda done: bars.update(task, completed=done)
