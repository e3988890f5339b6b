"""A Dask cluster as an ordinary executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from textgauge.core.errors import InputError, MissingExtraError

_CONNECT_SECONDS = 10


@contextmanager
def workers(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingExtraError("--scheduler", "cluster") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {scheduler}", "Give its address, as tcp://HOST:8786."
        ) from error
    with client:
        # The same path may hold other data by the next run, so no result is reused.
        yield client.get_executor(pure=False)
