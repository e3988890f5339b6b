"""Chinese words: exactly jieba 0.42.1's, cut by its Rust port.

The port joins ASCII across ``.``, ``_`` and ``-``, takes more characters for Han, and keeps its
word frequencies a little differently. This adapter undoes each difference.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.parallel import map_chunks

VERSION = "jieba-0.42.1"
TEXTS_PER_CHUNK = 500
HIGHEST_FREQUENCY = 10**10

# jieba cuts each such block on its own. Any other letter or digit is a word by itself.
_BLOCK = re.compile(r"[\u4e00-\u9fd5a-zA-Z0-9+#&._%-]+|[\w\n]")
_ASCII_WITH_SYMBOLS = re.compile(r" ([a-zA-Z0-9]*+[+#&._%-][!-~]*+)(?= )")
_ASCII_WORD = re.compile(r"[a-zA-Z0-9]+(?:\.[0-9]+)?%?")
_HAN_WORD = re.compile(r"[\u4e00-\u9fd5]+")
_ENTRY = re.compile(r"(.+?)(?:[\s,]+([0-9]+))?(?:[\s,]+[a-z]+)?,*")

# Ties between cuts are broken by rounding, so the sum of all frequencies must be jieba's own.
_BUILT_IN_TOTAL = 60_101_967
_COUNTED_TWICE = 3
# No block holds a private-use character, so as a word it changes nothing but the total.
_BALLAST = "\ue000"
_OVERWHELMING = 2**62


class _Entry(NamedTuple):
    word: str
    frequency: int | None


def segment(texts: pl.Series, dictionary: Path | None = None) -> pl.Series:
    """Each text's words that hold a letter or digit, joined by single spaces. Nulls stay."""
    segmenter = _segmenter(_read(dictionary))
    given = texts.to_list()
    distinct = [text for text in dict.fromkeys(given) if text is not None]
    chunks = map_chunks(
        lambda rows: segmenter.cut(distinct[rows]), len(distinct), TEXTS_PER_CHUNK, "Segmenting"
    )
    words = dict(zip(distinct, (line for chunk in chunks for line in chunk), strict=True))
    return pl.Series(texts.name, list(map(words.get, given)), dtype=pl.String)


def describe(dictionary: Path | None = None) -> str:
    """The segmenter's name in a signature. It changes with the dictionary's entries."""
    return VERSION if dictionary is None else f"{VERSION}+{_digest(_read(dictionary))}"


class _Segmenter:
    """A private instance, so that no other code in the process can change a score."""

    def __init__(self, entries: Sequence[_Entry]) -> None:
        from rjieba import Jieba

        self._port = Jieba()
        self._total = _BUILT_IN_TOTAL
        self._ballast = _COUNTED_TWICE
        self._port.add_word(_BALLAST, self._ballast, None)
        self._banned: set[str] = set()
        for word, frequency in entries:
            self._add(word, self._suggest(word) if frequency is None else frequency)

    def cut(self, texts: Sequence[str]) -> list[str]:
        """All the texts go through the port in one call, a line each."""
        if not texts:
            return []
        lines = "\n".join([text.replace("\n", " ") for text in texts])
        words = self._port.cut(" ".join(_BLOCK.findall(lines)))
        if self._banned:
            words = [" ".join(word) if word in self._banned else word for word in words]
        spaced = f" {' '.join(words)} ".replace("   ", " ")
        spaced = _ASCII_WITH_SYMBOLS.sub(self._split_ascii, spaced)
        return [line.strip() for line in spaced.split("\n")]

    def _split_ascii(self, found: re.Match[str]) -> str:
        words = _ASCII_WORD.findall(found[1])
        if words and self._port.has_word(found[1]) and found[1] not in self._banned:
            return found[0]
        return "".join(f" {word}" for word in words)

    def _add(self, word: str, frequency: int) -> None:
        # jieba's total keeps a frequency that is replaced. The port's drops it.
        self._ballast += self._frequency(word)
        self._port.add_word(_BALLAST, self._ballast, None)
        self._total += frequency
        if frequency:
            self._port.add_word(word, frequency, None)
        elif self._port.has_word(word):
            # A deleted character is still a possible word, as rare as an unknown one.
            self._port.add_word(word, int(len(word) == 1), None)
        if not frequency and _HAN_WORD.fullmatch(word):
            self._banned.add(word)

    def _suggest(self, word: str) -> int:
        """A frequency just high enough to keep the word whole, rounded as jieba rounds it."""
        chance = 1.0
        for part in self._port.cut(word, hmm=False):
            chance *= (self._frequency(part) or 1) / self._total
        return max(int(chance * self._total) + 1, self._frequency(word))

    def _frequency(self, word: str) -> int:
        """The port tells no frequency, but suggests just that for a word beside a certain one."""
        if not self._port.has_word(word):
            return 0
        self._port.add_word(_BALLAST, _OVERWHELMING, None)
        frequency: int = self._port.suggest_freq(word + _BALLAST)
        self._port.add_word(_BALLAST, self._ballast, None)
        return frequency


def _read(dictionary: Path | None) -> bytes:
    """Caches are keyed by these bytes, so an edited file takes effect at once."""
    if dictionary is None:
        return b""
    try:
        data = dictionary.read_bytes()
    except OSError as error:
        problem = f"the dictionary cannot be read ({error.strerror})"
        raise InputError(problem, "Check the path.", file=dictionary) from None
    try:
        _entries(data)
    except InputError as error:
        error.file = dictionary
        raise
    return data


@lru_cache(maxsize=4)
def _segmenter(data: bytes) -> _Segmenter:
    return _Segmenter(_entries(data))


@lru_cache(maxsize=4)
def _digest(data: bytes) -> str:
    lines = "".join(f"{word} {frequency}\n" for word, frequency in _entries(data))
    return hashlib.sha256(lines.encode()).hexdigest()[:12]


@lru_cache(maxsize=4)
def _entries(data: bytes) -> list[_Entry]:
    if not data:
        return []
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "gb18030", "cp1252"]).unicode_markup or ""
    entries = []
    for number, line in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
        if "\0" in line:
            remedy = "Save it as plain text, a word per line."
            raise InputError("the dictionary is not a text file", remedy, line=number)
        if not (found := _ENTRY.fullmatch(line.strip())):
            continue
        if found[2] and float(found[2]) > HIGHEST_FREQUENCY:
            remedy = f"Use at most {HIGHEST_FREQUENCY:,}, or leave it out."
            raise InputError("the word's frequency is too high", remedy, line=number)
        entries.append(_Entry(found[1], int(found[2]) if found[2] else None))
    return entries
