"""Texts as flat arrays of token ids. No token ever becomes a Python object on the way."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Ints, Numbers, offsets_of
from textgauge.text import scan
from textgauge.text.alphabet import GAP, HIDDEN, PAGES, SPACE, alphabet
from textgauge.text.normalize import fold_width, rewrite, utf8

Sentences = Literal["auto", "lines"]
"""Where sentences end: at line breaks; with ``auto``, in a text that has none, after stops."""

_SENTENCE_END = r"[。！？]|[.!?]\s"
_ESCAPES = {"<skipped>": "", "-\n": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_MAYBE_ESCAPE = "[<&\n]"
# Their lower case is two characters, or depends on the neighbours, so no table can give it.
_ODD_CAPITALS = "İΣ"


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of groups of texts. A group is an example: its prediction, then its references.

    Text t is ``ids[offsets[t]:offsets[t + 1]]``. Group g holds the texts from ``groups[g]`` up to
    ``groups[g + 1]``. Within a group, equal tokens have equal ids, each less than the group's
    number of tokens. Ids of different groups have nothing to do with each other.

    A *pair* is a reference with its prediction. Pairs are in the order of the references.
    """

    ids: Numbers
    offsets: Ints
    groups: Ints
    width_clashes: Bools
    """For each group, whether its two sides write some character in different widths."""
    sentence_offsets: Ints
    """Divides `ids` into sentences. A text that was not split is one sentence."""
    first_sentences: Ints
    """Divides the sentences into texts."""

    @cached_property
    def lengths(self) -> Ints:
        """Each text's number of tokens."""
        return np.diff(self.offsets)

    @cached_property
    def largest_group(self) -> int:
        """The most tokens that any group has."""
        return int(np.diff(self.offsets[self.groups]).max(initial=0))

    @cached_property
    def first_pairs(self) -> Ints:
        """Each group's first pair, as ``np.maximum.reduceat`` and its like take them."""
        return self.groups[:-1] - np.arange(len(self.groups) - 1)

    @cached_property
    def pair_groups(self) -> Ints:
        """Each pair's group."""
        return np.repeat(np.arange(len(self.groups) - 1), np.diff(self.groups) - 1)

    @cached_property
    def predictions(self) -> Ints:
        """Each pair's prediction, as a text's number."""
        return self.groups[self.pair_groups]

    @cached_property
    def references(self) -> Ints:
        """Each pair's reference, as a text's number."""
        return np.arange(len(self.pair_groups)) + self.pair_groups + 1

    def best_pairs(self, merit: Numbers) -> Ints:
        """Each group's pair of the greatest merit: the first, if several tie."""
        if len(merit) == len(self.first_pairs):
            return self.first_pairs
        greatest = np.maximum.reduceat(merit, self.first_pairs)
        winners = np.flatnonzero(merit == greatest[self.pair_groups])
        return winners[np.searchsorted(winners, self.first_pairs)]


def interleave(prediction: pl.Series, references: pl.Series) -> tuple[pl.Series, Ints]:
    """Each prediction followed by its list of references, and where each such group starts.

    Every list has at least one text. A null prediction becomes an empty one.
    """
    size = len(prediction)
    groups = offsets_of(references.list.len().to_numpy() + 1)
    is_reference = np.ones(groups[-1], dtype=np.bool_)
    is_reference[groups[:-1]] = False
    order = np.cumsum(is_reference, dtype=np.uint32) + np.uint32(max(size - 1, 0))
    order[groups[:-1]] = np.arange(size)
    texts = pl.concat([prediction.cast(pl.String), references.explode()]).gather(order)
    return texts.fill_null("") if texts.has_nulls() else texts, groups


@dataclass(frozen=True)
class Tokenizer:
    """A way to split text. `name` is a key of `alphabet.RULES`; ``none`` splits at white space."""

    name: str
    lowercase: bool = False
    fold_width: bool = False
    stem: bool = False
    dictionary: Path | None = None

    def pairs(self, prediction: pl.Series, references: pl.Series) -> Tokens:
        """The tokens of a column of predictions and a column of lists of references."""
        return self.encode(*interleave(prediction, references))

    def encode(self, texts: pl.Series, groups: Ints, sentences: Sentences | None = None) -> Tokens:
        """The tokens of texts that `groups` divides, as `Tokens.groups` does."""
        firsts: Ints = np.arange(len(texts) + 1)
        if sentences:
            texts, firsts = _split_sentences(texts, sentences)
        data, bounds = self._prepare(texts)
        prints, offsets, spans = self._scan(data, bounds, with_spans=self.stem)
        if self.stem:
            prints = self._stems(data, prints, spans)
        ids = number(prints, offsets[firsts[groups]])
        clashes = self._width_clashes(data, bounds[firsts], groups)
        return Tokens(ids, offsets[firsts], groups, clashes, offsets, firsts)

    def split(self, texts: pl.Series) -> list[list[str]]:
        """Each text's tokens as they are compared, before stemming: for showing a few examples."""
        data, bounds = self._prepare(texts.fill_null(""))
        _, offsets, spans = self._scan(data, bounds, with_spans=True)
        words = self._words(data, spans)
        return [words[offsets[text] : offsets[text + 1]] for text in range(len(texts))]

    @property
    def _lowercase(self) -> bool:
        return self.lowercase or self.name.startswith(("words", "ascii"))

    def _prepare(self, texts: pl.Series) -> tuple[bytes, Ints]:
        """The texts end to end in UTF-8, after the steps that a table of characters cannot do."""
        if self.fold_width:
            texts = fold_width(texts)
        if self.name == "jieba":
            from textgauge.text.jieba import segment

            texts = segment(texts, self.dictionary)
        elif self.name in {"zh", "intl"}:
            ends = f"{SPACE}$" if self.name == "intl" else f"^{SPACE}|{SPACE}$"
            texts = rewrite(texts, ends, str.rstrip if self.name == "intl" else str.strip)
        if self._lowercase:
            texts = rewrite(texts, f"[{_ODD_CAPITALS}]", str.lower)
        if self.name.startswith("13a"):
            texts = rewrite(texts, _MAYBE_ESCAPE, self._unescape)
        return utf8(texts), offsets_of(texts.str.len_bytes().to_numpy())

    def _unescape(self, text: str) -> str:
        text = text.lower().rstrip() if self._lowercase else text.rstrip()
        for escape, meaning in _ESCAPES.items():
            text = text.replace(escape, meaning)
        return text

    def _scan(self, data: bytes, bounds: Ints, with_spans: bool) -> tuple[Numbers, Ints, Ints]:
        letters = alphabet(self.name, self._lowercase)
        # These two do not pad the text, so a point at either end has no neighbour there.
        border = GAP | HIDDEN if self.name in {"zh", "intl"} else GAP
        prints = np.empty(len(data) + 1, np.uint64)
        offsets = np.empty(len(bounds), np.int64)
        spans = np.empty(2 * len(prints) if with_spans else 0, np.int64)
        text = np.frombuffer(data, np.uint8)
        while True:
            unknown = np.zeros(PAGES, np.bool_)
            scan.scan(text, bounds, letters.table, border, prints, offsets, spans, unknown)
            if not unknown.any():
                return prints[: offsets[-1]], offsets, spans[: 2 * offsets[-1]].reshape(-1, 2)
            letters.learn(np.flatnonzero(unknown))

    def _words(self, data: bytes, spans: Ints) -> list[str]:
        words = [data[start:end].decode() for start, end in spans.tolist()]
        return [word.lower() for word in words] if self._lowercase else words

    def _stems(self, data: bytes, prints: Numbers, spans: Ints) -> Numbers:
        """Fingerprints that are equal where the stems are. Each distinct word is stemmed once."""
        from textgauge.text.porter import stem

        _, firsts, which = np.unique(prints, return_index=True, return_inverse=True)
        numbers: dict[str, int] = {}
        words = self._words(data, spans[firsts])
        stems = [numbers.setdefault(stem(word), len(numbers)) for word in words]
        return (np.array(stems, np.uint64) * scan.GOLDEN)[which]

    def _width_clashes(self, data: bytes, bounds: Ints, groups: Ints) -> Bools:
        found = np.zeros(len(groups) - 1, np.bool_)
        if scan.FULL_WIDTH_LEAD in data:
            text, table = np.frombuffer(data, np.uint8), alphabet(self.name, self._lowercase).table
            scan.find_width_clashes(text, bounds, groups, table, np.empty(128, np.uint8), found)
        return found


def number(prints: Numbers, group_bounds: Ints) -> Numbers:
    """For each fingerprint, the position in its group at which it is first seen."""
    size = scan.table_size(int(np.diff(group_bounds).max(initial=0)))
    ids = np.empty(len(prints), np.uint32)
    scan.number(prints, group_bounds, ids, np.zeros(size, np.uint64), np.zeros(size, np.uint32))
    return ids


def _split_sentences(texts: pl.Series, rule: Sentences) -> tuple[pl.Series, Ints]:
    if rule == "auto":
        # A line break at either end divides nothing, so it does not turn the stops off.
        has_lines = texts.str.strip_chars().str.contains("\n", literal=True)
        texts = texts.zip_with(has_lines, texts.str.replace_all(_SENTENCE_END, "$0\n"))
    sentences = texts.str.split("\n")
    return sentences.explode(), offsets_of(sentences.list.len().to_numpy())
