"""A file, a pipe or standard input, as UTF-8 bytes within the limits."""

import codecs
import gzip
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, reduce
from io import BufferedIOBase
from operator import and_
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.errors import InputError, suggest
from textgauge.core.notes import Note

MEBIBYTE = 2**20
LONGEST_LINE = 64 * MEBIBYTE
ALWAYS_UNPACKED = 256 * MEBIBYTE
MOST_EXPANSION = 200
HEAD_BYTES = 2**16

_BLOCK = 16 * MEBIBYTE
_CACHED = 2**18
_GZIP = b"\x1f\x8b"
_UNREAD = {
    "bzip2": b"BZh[1-9]1AY&SY",
    "xz": b"\xfd7zXZ",
    "Zstandard": b"[(]\xb5/\xfd",
    "pickle": b"\x80[\x02-\x05]",
}
_ENCODINGS = ["utf-8", "gb18030", "cp1252"]
_SAVE_AS_UTF8 = "Name its encoding with --encoding, or save it as UTF-8."


class Piece(NamedTuple):
    """Whole lines of a source, in UTF-8."""

    data: bytes
    first_line: int = 1


class Source:
    """Something to read, any number of times: a pipe is first copied to a temporary file."""

    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None) -> None:
        given = os.fspath(path)
        self.name = "standard input" if given == "-" else given
        self.suffix = Path(given.lower().removesuffix(".gz")).suffix
        self.encoding = encoding
        """The user's choice, and after reading the one that was used."""
        self.path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises on "~name")
        self._chosen = encoding
        with self._reporting():
            if given == "-":
                self._spool(sys.stdin.buffer)
            elif not self.path.is_file():
                with self.path.open("rb") as pipe:
                    self._spool(pipe)
            with self.path.open("rb") as file:
                magic = file.read(10)
            self.size = self.path.stat().st_size
        self.compressed = magic.startswith(_GZIP)
        for kind, start in _UNREAD.items():
            if re.match(start, magic):
                raise self.error(f"this is a {kind} file", "Save it as plain text, or with gzip.")

    @cached_property
    def start(self) -> bytes:
        """The first bytes, unpacked but not decoded."""
        return next(self._blocks(HEAD_BYTES), b"")

    @cached_property
    def head(self) -> str:
        """The first whole lines, to tell the format by."""
        return next(self.pieces(HEAD_BYTES, whole_lines=False)).data.decode(errors="ignore")

    @property
    def notes(self) -> tuple[Note, ...]:
        if self.encoding is None or codecs.lookup(self.encoding).name in {"utf-8", "utf-8-sig"}:
            return ()
        return (
            Note(
                "{file} was read as {encoding}",
                "{file} 按 {encoding} 编码读取",
                file=self.name,
                encoding=self.encoding,
            ),
        )

    def binary(self) -> bytes:
        """Everything, unpacked but not decoded."""
        return b"".join(self._blocks(_BLOCK if self.compressed else self.size + 1))

    def read(self) -> bytes:
        """Everything, in UTF-8 with no byte-order mark. Lines may be of any length."""
        data = self.binary()
        if not self._chosen and _is_utf8(data):
            return data.removeprefix(codecs.BOM_UTF8)
        return self._recode(self._decoder(data), data, 1, first=True, final=True)

    def lines(self) -> pl.Series:
        """Every line, blank ones too. Only LF and CRLF end a line."""
        return split_lines(next(self.pieces()).data)

    def pieces(self, size: int | None = None, *, whole_lines: bool = True) -> Iterator[Piece]:
        """At least one run of whole lines, of about `size` bytes each; by default, all in one.

        Without `whole_lines`, a line longer than `size` is cut.
        """
        if size is None or (self.size < size and not self.compressed and whole_lines):
            yield self._checked(Piece(self.read()))
            return
        rest, line, decoder = b"", 1, None
        for index, block in enumerate(self._blocks(size)):
            final = len(block) < size
            # ASCII says nothing of the encoding, so the first block that holds more decides.
            if decoder is None and not _is_plain(block):
                decoder = self._decoder(block if final else _whole_lines(block))
            # Polars checks whole lines of UTF-8 faster than Python decodes them.
            is_checked_by_line = index > 0 and self.encoding == "utf-8"
            if decoder and not is_checked_by_line:
                block = self._recode(decoder, block, line, first=index == 0, final=final)
            end = block.rfind(b"\n") + 1
            if not (end or final) and whole_lines:
                rest = self._checked(Piece(rest + block, line)).data
                continue
            end = len(block) if final or not end else end
            piece = self._checked(Piece(b"".join([rest, memoryview(block)[:end]]), line))
            if is_checked_by_line and not _is_utf8(piece.data):
                self._recode(self._decoder(b""), piece.data, line, first=False, final=True)
            if piece.data or line == 1:
                yield piece
            rest, line = block[end:], line + count_bytes(piece.data, b"\n")

    def error(self, problem: str, remedy: str = "", *, line: int | None = None) -> InputError:
        return InputError(problem, remedy, file=self.name, line=line)

    def check_expansion(self, unpacked: int) -> None:
        if unpacked > (most := max(ALWAYS_UNPACKED, MOST_EXPANSION * self.size)):
            raise self.error(
                f"it unpacks to more than {most // MEBIBYTE:,} MB, over {MOST_EXPANSION} times "
                "its size",
                "If that is expected, unpack it first.",
            )

    def _spool(self, pipe: BinaryIO) -> None:
        folder = tempfile.mkdtemp(prefix="textgauge-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = Path(folder, "pipe")
        with self.path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)

    def _blocks(self, size: int) -> Iterator[bytes]:
        """Blocks of `size` bytes, and last a shorter one."""
        with self._reporting(), ExitStack() as stack:
            file: BufferedIOBase = stack.enter_context(self.path.open("rb"))
            if self.compressed:
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            while True:
                block = file.read(size)
                if self.compressed:
                    self.check_expansion(file.tell())
                yield block
                if len(block) < size:
                    return

    def _decoder(self, sample: bytes) -> codecs.IncrementalDecoder:
        self.encoding = encoding = self._chosen or _encoding_of(sample)
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            common = ["utf-8", "gb18030", "big5", "utf-16", "cp1252", "shift_jis"]
            problem = f"there is no encoding {encoding!r}"
            raise InputError(problem, suggest(encoding, common)) from None
        return codecs.getincrementaldecoder(encoding)()

    def _recode(
        self,
        decoder: codecs.IncrementalDecoder,
        data: bytes,
        line: int,
        *,
        first: bool,
        final: bool,
    ) -> bytes:
        try:
            text = decoder.decode(data, final)
            data = data if self.encoding == "utf-8" else text.encode()
        except UnicodeError as error:
            line += data.count(b"\n", 0, getattr(error, "start", 0))
            problem = f"this is not {self.encoding} text"
            raise self.error(problem, _SAVE_AS_UTF8, line=line) from None
        if first and b"\0" in data[:4]:
            raise self.error("this is not text in a known encoding", _SAVE_AS_UTF8)
        return data.removeprefix(codecs.BOM_UTF8) if first else data

    def _checked(self, piece: Piece) -> Piece:
        data, start = piece.data, 0
        while len(data) - start > LONGEST_LINE:
            end = data.rfind(b"\n", start, start + LONGEST_LINE + 1)
            if end < 0:
                raise self.error(
                    f"the line is longer than the limit of {LONGEST_LINE // MEBIBYTE} MB",
                    "Give each example a line of its own.",
                    line=piece.first_line + data.count(b"\n", 0, start),
                )
            start = end + 1
        return piece

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise self.error("there is no such file", _nearest_file(self.path)) from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self.error("the gzip data is damaged or cut short", "Copy it again.") from None
        except OSError as error:
            raise self.error(f"it cannot be read: {error.strerror}", "Check the path.") from None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike | Source)


def open_source(path: "str | os.PathLike[str] | Source", encoding: str | None = None) -> Source:
    return path if isinstance(path, Source) else Source(path, encoding)


def rereadable(value: object, encoding: str | None = None) -> object:
    """A stand-in for a pipe or standard input that several requests can read. Else the value."""
    if not isinstance(value, str | os.PathLike):
        return value
    is_pipe = value == "-" or (os.path.exists(value) and Path(value).is_fifo())  # noqa: PTH110
    return Source(value, encoding) if is_pipe else value


def split_lines(data: bytes) -> pl.Series:
    # Behind a first empty line, no text can be mistaken for a compressed stream.
    return pl.read_lines(b"\n" + data).to_series()[1:]


def count_bytes(data: bytes, sought: bytes) -> int:
    """How often a run of bytes occurs: several times faster than `bytes.count` if it is common."""
    codes, count = np.frombuffer(data, np.uint8), 0
    for start in range(0, len(data) - len(sought) + 1, _CACHED):
        run = codes[start : start + _CACHED + len(sought) - 1]
        size = len(run) - len(sought) + 1
        matches = (run[at : at + size] == code for at, code in enumerate(sought))
        count += int(np.count_nonzero(reduce(and_, matches)))
    return count


def _encoding_of(data: bytes) -> str:
    if _is_utf8(data) or _is_damaged_utf8(data):
        return "utf-8"
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=_ENCODINGS).original_encoding or "utf-8"


def _is_damaged_utf8(data: bytes) -> bool:
    """One character cut in half is a fault to name. As GB18030, every line would be garbled."""
    lost = len(data) - len(data.decode(errors="ignore").encode())
    return 10 * lost < int(np.count_nonzero(np.frombuffer(data, np.uint8) > 127))


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data[:4]


def _is_utf8(data: bytes) -> bool:
    if b"\0" in data[:4]:
        return False
    if data.isascii():
        return True
    try:
        pl.Series([data]).cast(pl.String)
    except pl.exceptions.PolarsError:
        return False
    return True


def _whole_lines(block: bytes) -> bytes:
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return block[:4]
    # With no line end in sight, a space is as sure to stand between two characters.
    return block[: max(block.rfind(b"\n"), block.rfind(b" ")) + 1] or block


def _nearest_file(path: Path) -> str:
    from difflib import get_close_matches

    names = [entry.name for entry in path.parent.glob("*")]
    if nearest := get_close_matches(path.name, names, n=1, cutoff=0.8):
        return f"Did you mean {str(path.with_name(nearest[0]))!r}?"
    return "Check the path." if path.suffix else "Check the path. In Python, give texts as a list."
