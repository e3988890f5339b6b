"""What the metrics of generated text share: the choice of tokenizer, and counting in chunks."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints, Numbers
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric, Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.parallel import map_chunks
from textgauge.core.progress import announce
from textgauge.core.tally import Tally, Totals, stack
from textgauge.text.scripts import Scripts, scripts_of
from textgauge.text.tokens import Tokenizer, Tokens, interleave

TokenizerName = Literal[
    "auto",
    "jieba",
    "13a",
    "intl",
    "zh",
    "char",
    "none",
    "words",
    "ascii",
    "13a+char",
    "words+char",
    "none+char",
]

MOST_BYTES = 10_000_000
MOST_ORDER = 20
CHUNK_BYTES = 1_000_000
# From this share of Chinese references, the test set is scored as Chinese.
CHINESE_SHARE = 0.2
MOSTLY = 0.9


class Batch(NamedTuple):
    """Consecutive examples: each one's prediction and then its references, as `Tokens` has them."""

    texts: pl.Series
    groups: Ints
    examples: Examples
    """The whole test set, for naming an example in an error."""
    start: int

    @property
    def size(self) -> int:
        return len(self.groups) - 1


class TextStatistic(Statistic):
    """Counted in batches, on all cores. With a count ``width_clashes``, it warns of them."""

    effort: ClassVar[int] = 1
    """The work that a byte takes, as a multiple of BLEU's. More makes smaller batches."""

    @abstractmethod
    def count_batch(self, batch: Batch) -> Mapping[str, Numbers]:
        """Plain counts, with a row per example."""

    def count(self, examples: Examples) -> Tally:
        texts, groups = interleave(examples.prediction, examples.reference)
        sizes = texts.str.len_bytes().to_numpy()
        refuse_long(Batch(texts, groups, examples, 0), sizes, MOST_BYTES, "bytes")

        def work(rows: slice) -> Tally:
            bounds = groups[rows.start : rows.stop + 1]
            batch = Batch(texts[bounds[0] : bounds[-1]], bounds - bounds[0], examples, rows.start)
            return Tally(batch.size, self.count_batch(batch))

        chunk = CHUNK_BYTES * len(examples) // (self.effort * int(sizes.sum()) + len(sizes) + 1) + 1
        return stack(map_chunks(work, len(examples), chunk, "Scoring"))

    def notes(self, totals: Totals) -> Iterable[Note]:
        if "width_clashes" in totals and (count := int(totals["width_clashes"][0])):
            yield Note(
                "in {count:example|examples} a character is full-width on one side and half-width "
                "on the other, which counts as a mismatch; fold_width=true makes them equal",
                "{count} 条样本中，同一字符一边是全角、另一边是半角，按不匹配计；"
                "fold_width=true 可将两者视为相同",
                count=count,
            )


def refuse_long(batch: Batch, sizes: Ints, most: int, unit: str) -> None:
    """Name the first text of a batch whose size is past a limit."""
    if sizes.max(initial=0) > most:
        text = int(np.argmax(sizes > most))
        row = int(np.searchsorted(batch.groups, text, "right")) - 1
        role = "prediction" if text == batch.groups[row] else "reference"
        raise batch.examples.error_at(
            batch.start + row,
            f"the {role} has {sizes[text]:,} {unit}, and the limit is {most:,}",
            "Split it into sections, each an example of its own.",
            role=role,
        )


def announce_slow(batch: Batch, tokens: Tokens, most_cells: int, wait: str) -> None:
    """For work that grows with the product of two texts' lengths: name the pair that is slowest."""
    cells = tokens.lengths[tokens.predictions] * tokens.lengths[tokens.references]
    if cells.max(initial=0) >= most_cells:
        name = batch.examples.name_of(batch.start + int(tokens.pair_groups[cells.argmax()]))
        announce(f"{name} is very long, so {wait}")


def check_order(name: str, order: int, least: int = 1) -> None:
    if not least <= order <= MOST_ORDER:
        raise InputError(f"{name} cannot be {order}", f"Use {least} to {MOST_ORDER}.")


@dataclass(frozen=True, kw_only=True)
class TextMetric(Metric):
    """A metric whose signature says how many references an example has."""

    fold_width: bool = option(False, "Treat full-width and half-width forms as equal.")
    nrefs: str | None = None

    def settle(self, examples: Examples) -> Self:
        return replace(self, nrefs=_survey(examples).nrefs)

    def settings(self) -> Mapping[str, object]:
        return {"nrefs": self.nrefs, **super().settings()}


@dataclass(frozen=True, kw_only=True)
class TokenizedMetric(TextMetric):
    """A metric with a tokenizer. Settling turns ``auto`` into the one that suits the references."""

    tokenize: TokenizerName = option("auto", "How text is split into tokens.")
    dictionary: Path | None = option(None, "A jieba user dictionary: a word a line.", path=True)
    scripts: Scripts | None = None

    spaced_tokenizer: ClassVar[Literal["13a", "words", "none"]]
    chinese_tokenizer: ClassVar[TokenizerName] = "jieba"

    def __post_init__(self) -> None:
        if self.dictionary and self.tokenize not in {"auto", "jieba"}:
            raise InputError(
                f"tokenize={self.tokenize} uses no dictionary", "Use tokenize=jieba, or drop it."
            )

    def tokenizer(self, *, lowercase: bool = False, stem: bool = False) -> Tokenizer:
        """The settled tokenizer."""
        return Tokenizer(self.tokenize, lowercase, self.fold_width, stem, self.dictionary)

    def settle(self, examples: Examples) -> Self:
        scripts = _survey(examples).scripts
        name = self._suited_to(scripts) if self.tokenize == "auto" else self.tokenize
        if name == "ascii":
            _refuse_unless_ascii(examples)
        return replace(super().settle(examples), tokenize=name, scripts=scripts)

    def _suited_to(self, scripts: Scripts) -> TokenizerName:
        if self.dictionary:
            return "jieba"
        if not scripts.unspaced:
            return self.spaced_tokenizer
        if scripts.chinese >= CHINESE_SHARE and scripts.chinese >= MOSTLY * scripts.unspaced:
            return self.chinese_tokenizer
        return "char" if scripts.unspaced >= MOSTLY else _MIXED[self.spaced_tokenizer]

    def check(self, totals: Totals) -> Iterable[Note]:
        share = self.scripts.unspaced if self.scripts else 0.0
        values = {"name": self.tokenize, "share": max(share, 0.001)}
        # Text that its owner has already cut into words is what `none` is for.
        if share and self.tokenize in {"13a", "intl", "words", "ascii"}:
            yield Note(
                "{share:.1%} of the references are in a script written without spaces, which "
                "tokenize={name} does not split into words; leave tokenize out",
                "{share:.1%} 的参考文本不以空格分词，tokenize={name} 无法切分；建议不指定 tokenize",
                **values,
            )
        elif 0 < share < MOSTLY:
            yield Note(
                "the references mix scripts: {share:.1%} are written without spaces, and all are "
                "split by tokenize={name}; score each language apart to compare with other reports",
                "参考文本混有多种文字：{share:.1%} 不以空格分词，全部按 tokenize={name} 切分；"
                "如需与其他报告比较，请按语言分别评分",
                **values,
            )

    def settings(self) -> Mapping[str, object]:
        settings = {**super().settings(), "dictionary": None}
        if self.tokenize == "jieba":
            from textgauge.text.jieba import describe

            settings["tokenize"] = describe(self.dictionary)
        return settings


_MIXED: Mapping[str, TokenizerName] = {
    "13a": "13a+char",
    "words": "words+char",
    "none": "none+char",
}


class _Survey:
    """Facts about a test set's references."""

    def __init__(self, references: pl.Series) -> None:
        self._counts = references.list.len().to_numpy()
        self._texts = references.explode()

    @cached_property
    def nrefs(self) -> str:
        least, most = (self._counts.min(), self._counts.max()) if len(self._counts) else (0, 0)
        return f"{most}" if least == most else f"{least}-{most}"

    @cached_property
    def scripts(self) -> Scripts:
        return scripts_of(self._texts)

    @cached_property
    def beyond_ascii(self) -> Ints:
        """The examples with a reference whose letters are mostly not ASCII."""
        texts = self._texts
        wide = np.flatnonzero(texts.str.len_bytes() * 4 > texts.str.len_chars() * 5)
        lost = texts.gather(wide).str.replace_all(r"[\x00-\x7f\P{L}]+", "").str.len_chars()
        kept = texts.gather(wide).str.replace_all("[^A-Za-z]+", "").str.len_chars()
        erased = wide[(lost > kept).to_numpy()]
        return np.unique(np.searchsorted(np.cumsum(self._counts), erased, "right"))


# Every metric of a run asks the same of the same references.
_SURVEYS: WeakKeyDictionary[Examples, _Survey] = WeakKeyDictionary()


def _survey(examples: Examples) -> _Survey:
    if examples not in _SURVEYS:
        _SURVEYS[examples] = _Survey(examples.reference)
    return _SURVEYS[examples]


def _refuse_unless_ascii(examples: Examples) -> None:
    """A stray foreign line may stay, so that rouge-score's published numbers can be had."""
    erased = _survey(examples).beyond_ascii
    if len(erased) > 0.01 * len(examples):
        raise examples.error_at(
            int(erased[0]),
            f"tokenize=ascii would delete most of this text ({len(erased):,} of "
            f"{len(examples):,} examples are like it)",
            "It keeps only a-z and 0-9. Leave tokenize out, or use words, char or jieba.",
        )
