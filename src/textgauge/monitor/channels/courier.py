"""Empties the outbox in the background, so that an outage holds up nothing but its own channel."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from textgauge.core.progress import announce
from textgauge.monitor.channels.base import Channel, RefusedError
from textgauge.monitor.records import SetAside
from textgauge.monitor.store import Store

_POLL_SECONDS = 0.2


@contextmanager
def delivering(channels: Sequence[Channel], state: Path) -> Iterator[None]:
    """On the way out, each channel goes on until its outbox is empty or a try fails."""
    stop = threading.Event()
    couriers = [
        threading.Thread(target=_carry, args=(channel, state, stop), daemon=True)
        for channel in channels
    ]
    for courier in couriers:
        courier.start()
    try:
        yield
    finally:
        stop.set()
    for courier in couriers:
        courier.join()


def _carry(channel: Channel, state: Path, stop: threading.Event) -> None:
    with closing(Store(state)) as store:
        while True:
            is_last_look = stop.is_set()
            if (message := store.next_message(channel.name)) is None:
                if is_last_look:
                    return
                stop.wait(_POLL_SECONDS)
                continue
            number, body = message
            try:
                if not channel.deliver(body, stop):
                    return
            except RefusedError as error:
                announce(f"{channel.name} refused a message ({error}); it is set aside")
                store.add_set_aside([SetAside("refused", f"{channel.name}: {error}", body)])
            store.remove_message(number)
