"""Where lines come from. A source says where it stands, and the engine stores that."""

import codecs
import gzip
import hashlib
import os
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from textgauge.core.errors import InputError
from textgauge.core.progress import announce, progress
from textgauge.formats.source import Source
from textgauge.monitor import kafka

BATCH_BYTES = 4 * 2**20
BATCH_MESSAGES = 20_000
POLL_SECONDS = 0.5

_ABANDONED_AFTER = 60
_GONE_FILES_KEPT = 20
_NAMING_BYTES, _NAMING_LINES = 4096, 100
_PARTITIONS_CHECKED_EVERY = 10
_METADATA_TIMEOUT = 10


class Batch(NamedTuple):
    lines: list[bytes]
    positions: Mapping[str, Any]


class Stream(Protocol):
    def poll(self) -> Batch | None:
        """The next lines; None if there are none for now."""

    def close(self) -> None: ...


def open_stream(place: str | os.PathLike[str], positions: Mapping[str, Any], once: bool) -> Stream:
    """With `once`, what is there now is taken to be all there will be."""
    if address := kafka.address_in(place):
        return Topics(address, positions, once)
    return GrowingFile(Path(place), positions, once)


def whole_file(path: str | os.PathLike[str], encoding: str | None) -> Iterator[list[bytes]]:
    """JSON is UTF-8 unless it is marked or said not to be, so a stray byte spoils one line only."""
    source = Source(path, encoding)
    if encoding or source.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from (piece.data.split(b"\n") for piece in source.pieces(BATCH_BYTES))
        return
    with (
        (gzip.open if source.compressed else open)(source.path, "rb") as file,
        progress("replaying", None if source.compressed else source.size) as advance,
    ):
        try:
            while data := file.read(BATCH_BYTES):
                if source.compressed:
                    source.check_expansion(file.tell())
                yield (data + file.readline(BATCH_BYTES)).split(b"\n")
                advance(len(data))
        except (EOFError, zlib.error):
            raise source.error("it is cut short or damaged", "Copy it again.") from None


class GrowingFile:
    """A log and its rotations. Each is known by its first event, which no renaming changes."""

    def __init__(self, path: Path, positions: Mapping[str, Any], once: bool) -> None:
        if path.is_dir() or not path.parent.is_dir() or (once and not path.exists()):
            raise InputError("there is no such file", "Name the file of events.", file=path)
        if not path.exists():
            announce(f"waiting for {path} to appear")
        self._path, self._once = path, once
        self._files: dict[str, list[int]] = dict(positions.get("files", {}))
        """By a hash of the first event: the offset to read from, and the inode last seen."""
        self._drained: dict[Path, tuple[int, int, int]] = {}
        self._rotated = re.compile(rf"{re.escape(path.name)}[._-]\d[\d._-]*(\.gz)?")

    def poll(self) -> Batch | None:
        found = self._oldest_first()
        self._drained = {path: self._drained[path] for path, _ in found if path in self._drained}
        for path, status in found:
            mark = status.st_ino, status.st_size, status.st_mtime_ns
            if self._drained.get(path) == mark:
                continue
            # It may be renamed, or be half compressed, at this very moment.
            with suppress(FileNotFoundError, EOFError, zlib.error, gzip.BadGzipFile):
                lines, is_drained = self._read(path, status)
                if lines:
                    for gone in list(self._files)[: -len(found) - _GONE_FILES_KEPT]:
                        del self._files[gone]
                    return Batch(lines, {"files": self._files})
                if is_drained:
                    self._drained[path] = mark
        if not self._once:
            time.sleep(POLL_SECONDS)
        return None

    def close(self) -> None:
        pass

    def _oldest_first(self) -> list[tuple[Path, os.stat_result]]:
        inodes, found = {inode for _, inode in self._files.values()}, []
        for entry in os.scandir(self._path.parent):
            is_ours = entry.name == self._path.name or self._rotated.fullmatch(entry.name)
            with suppress(FileNotFoundError):
                if (is_ours or entry.inode() in inodes) and entry.is_file():
                    found.append((self._path.with_name(entry.name), entry.stat()))
        return sorted(found, key=lambda file: (file[0] == self._path, file[1].st_mtime_ns))

    def _read(self, path: Path, status: os.stat_result) -> tuple[list[bytes], bool]:
        """Whole lines, and whether nothing follows them. A writer may be midway through a line."""
        is_left = self._once or time.time() - status.st_mtime > _ABANDONED_AFTER
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            first = _first_event(file)
            if not (first.endswith(b"\n") or len(first) == _NAMING_BYTES or is_left):
                return [], False
            name = hashlib.sha256(first.rstrip()).hexdigest()[:16]
            is_ours = path == self._path or self._rotated.fullmatch(path.name)
            if not (is_ours or name in self._files):
                return [], True
            offset, _ = self._files.get(name, (0, 0))
            if (
                path == self._path
                and path.suffix != ".gz"
                and offset > os.fstat(file.fileno()).st_size
            ):
                offset = 0  # It was cut short, or written anew.
            file.seek(offset)
            data = file.read(BATCH_BYTES)
        end = data.rfind(b"\n") + 1 or len(data) * (is_left or len(data) == BATCH_BYTES)
        self._files.pop(name, None)
        self._files[name] = [offset + end, status.st_ino]
        return data[:end].split(b"\n") if end else [], end == len(data)


def _first_event(file: BufferedIOBase) -> bytes:
    """A banner is passed over, since each rotation may begin with the same."""
    lines = list(islice(iter(lambda: file.readline(_NAMING_BYTES), b""), _NAMING_LINES))
    events = (line for line in lines if b'role"' in line.lower())
    return next(events, lines[-1] if len(lines) == _NAMING_LINES else b"")


class Topics:
    """Every partition of some topics. The offsets are the engine's, so no group is joined."""

    def __init__(self, address: kafka.Address, positions: Mapping[str, Any], once: bool) -> None:
        own = {
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "error",
        }
        self._kafka = kafka.import_client()
        settings = {"group.id": "textgauge", **address.client_settings(), **own}
        self._consumer = kafka.connect("Consumer", settings)
        self._topics, self._once = address.topics, once
        self._offsets: dict[str, int] = dict(positions.get("partitions", {}))
        self._assigned: set[str] = set()
        self._behind: set[str] = set()
        self._next_check = 0.0

    def poll(self) -> Batch | None:
        while True:
            if time.monotonic() >= self._next_check:
                self._assign_new_partitions()
            lines = []
            for message in self._consumer.consume(BATCH_MESSAGES, POLL_SECONDS):
                name = f"{message.topic()}/{message.partition()}"
                if (error := message.error()) is None:
                    lines.append(message.value() or b"")
                    self._offsets[name] = message.offset() + 1
                else:
                    self._handle(error, name, message)
            if lines:
                return Batch(lines, {"partitions": self._offsets})
            if not (self._once and self._behind):
                return None

    def close(self) -> None:
        self._consumer.close()

    def _handle(self, error: Any, name: str, message: Any) -> None:
        codes = self._kafka.KafkaError
        if error.code() == codes._PARTITION_EOF:
            self._behind.discard(name)
        elif error.code() == codes._AUTO_OFFSET_RESET:
            announce(f"Kafka no longer holds the next event of {name}; going on from its oldest")
            start = self._kafka.OFFSET_BEGINNING
            partition = [self._kafka.TopicPartition(message.topic(), message.partition(), start)]
            self._consumer.incremental_unassign(partition)
            self._consumer.incremental_assign(partition)
        else:
            self._trouble(error.str())

    def _assign_new_partitions(self) -> None:
        for topic in self._topics:
            try:
                found = self._consumer.list_topics(topic, _METADATA_TIMEOUT).topics[topic]
            except self._kafka.KafkaException as error:
                self._trouble(error.args[0].str())
                continue
            if found.error:
                self._trouble(f"{topic}: {found.error.str()}")
            for number in found.partitions:
                if (name := f"{topic}/{number}") not in self._assigned:
                    start = self._offsets.get(name, self._kafka.OFFSET_BEGINNING)
                    partition = self._kafka.TopicPartition(topic, number, start)
                    self._consumer.incremental_assign([partition])
                    self._assigned.add(name)
                    self._behind.add(name)
        self._next_check = time.monotonic() + _PARTITIONS_CHECKED_EVERY

    def _trouble(self, reason: str) -> None:
        if self._once:
            raise InputError(f"Kafka cannot be read: {reason}", "Check the address and settings.")
        announce(f"Kafka cannot be read ({reason}); trying again")
