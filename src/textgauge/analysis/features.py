"""Things to slice by that need no column: they are read from each example's text."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.options import option
from textgauge.formats.source import Source
from textgauge.text.normalize import nfc

_SCRIPTS = {
    name: rf"\p{{sc={name}}}"
    for name in (
        "Han",
        "Latin",
        "Cyrillic",
        "Arabic",
        "Hangul",
        "Thai",
        "Devanagari",
        "Greek",
        "Hebrew",
    )
} | {"Kana": r"[\p{sc=Hiragana}\p{sc=Katakana}]"}
_SPACED_WORD = r"[\p{L}\p{M}\p{N}--\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+"
# \b would miss the LPR in 按LPR计息.
_ABBREVIATION = r"(?:^|[^\p{Latin}])(?:[A-Z][0-9&]?[A-Z]+s?(?:[^\p{Latin}]|$)|(?:[A-Za-z]\.){2})"


def text_of(examples: Examples) -> pl.Series | None:
    """The text that stands for each example. It never depends on the system's answer."""
    if "text" in examples:
        return examples["text"].fill_null("")
    if "tokens" in examples:
        return examples["tokens"].list.join(" ").fill_null("")
    if examples.task in {"generation", "qa"}:
        return examples.reference.list.first().fill_null("")
    if examples.task == "perplexity" and examples.prediction.dtype == pl.String:
        return examples.prediction.fill_null("")
    return None


@dataclass(frozen=True)
class Feature(ABC):
    numeric: ClassVar[bool] = False

    @abstractmethod
    def of(self, texts: pl.Series) -> pl.Series:
        """A number, a name or a truth value for each text."""


@dataclass(frozen=True)
class Length(Feature):
    numeric = True

    def of(self, texts: pl.Series) -> pl.Series:
        return texts.str.len_chars()


@dataclass(frozen=True)
class Script(Feature):
    def of(self, texts: pl.Series) -> pl.Series:
        present = [
            pl.when(pl.first().str.contains(letter)).then(pl.lit(name))
            for name, letter in _SCRIPTS.items()
        ]
        names = pl.concat_str(present, separator="+", ignore_nulls=True).replace("", "other")
        return texts.to_frame().select(names).to_series()


@dataclass(frozen=True)
class Digits(Feature):
    def of(self, texts: pl.Series) -> pl.Series:
        return texts.str.contains(r"\d")


@dataclass(frozen=True)
class Abbreviations(Feature):
    def of(self, texts: pl.Series) -> pl.Series:
        return texts.str.contains(_ABBREVIATION)


@dataclass(frozen=True)
class _Listed(Feature):
    file: Path | None = option(None, "A text file with one entry a line.", path=True)

    @cached_property
    def entries(self) -> pl.Series:
        if self.file is None:
            raise InputError(
                "this slice needs a list of words", "Add (file=words.txt) to its name."
            )
        lines = Source(self.file).lines().str.strip_chars()
        return nfc(lines.filter(lines != "")).str.to_lowercase()


@dataclass(frozen=True)
class Terms(_Listed):
    def of(self, texts: pl.Series) -> pl.Series:
        def padded(texts: pl.Series) -> pl.Series:
            # With a space on each side of a word, "art" is not found in "party".
            return texts.str.replace_all(_SPACED_WORD, " $0 ").str.replace_all(r"\s+", " ")

        return padded(texts.str.to_lowercase()).str.contains_any(padded(self.entries).to_list())


@dataclass(frozen=True)
class UnknownWords(_Listed):
    def of(self, texts: pl.Series) -> pl.Series:
        if texts.str.contains(_SCRIPTS["Han"]).any():
            from textgauge.text.jieba import segment

            texts = texts.zip_with(~texts.str.contains(_SCRIPTS["Han"]), segment(texts, None))
        word = r"\p{L}[\p{L}\p{M}]*"
        known = self.entries.str.extract(r"^(\S+)").str.extract_all(word).explode().implode()
        words = texts.str.to_lowercase().str.extract_all(word)
        return words.list.eval(~pl.element().is_in(known)).list.any()


FEATURES: dict[str, type[Feature]] = {
    "length": Length,
    "script": Script,
    "digits": Digits,
    "abbreviations": Abbreviations,
    "terms": Terms,
    "unknown_words": UnknownWords,
}
