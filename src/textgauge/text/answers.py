"""Short answers, normalised so that equal answers are equal texts."""

import re
import string
from typing import Literal

import polars as pl

from textgauge.text.alphabet import SPACE

Rule = Literal["unicode", "squad"]

_ASCII_PUNCTUATION = re.escape(string.punctuation)
# The word boundary of Python's `re`, which SQuAD's script uses. Polars' \b differs.
_BOUNDARY = r"[^\p{L}\p{N}]"
_ARTICLE = rf"(^|{_BOUNDARY})(?:a|an|the)({_BOUNDARY}|$)"
_LOOK_ALIKES = {"−": "-", "–": "-", "－": "-", "＋": "+", "．": "."}
# What only looks like a sign or a decimal point: COVID-19, 5%-8%, 3年-5年, No.5, wait...5
_JOINER = r"([[\p{L}\p{N}%％]&&\P{Han}]|\d\p{Han})[-+]+|(\p{L})\.+|\.{2,}"
_PUNCTUATION_OR_NUMBER = rf"([-+])\$?(\.?\d)|(\.\d)|[\p{{P}}{_ASCII_PUNCTUATION}]"


def normalize_answers(answers: pl.Series, rule: Rule) -> pl.Series:
    """Each answer's tokens, joined by single spaces. Nulls stay."""
    lowered = answers.str.to_lowercase()
    return _squad(lowered) if rule == "squad" else _unicode(lowered)


def _squad(answers: pl.Series) -> pl.Series:
    return _tidy(_without_articles(answers.str.replace_all(f"[{_ASCII_PUNCTUATION}]", "")))


def _unicode(answers: pl.Series) -> pl.Series:
    bare = (
        answers.str.replace_many(_LOOK_ALIKES)
        .str.replace_all(_JOINER, "${1}${2}")
        .str.replace_all(_PUNCTUATION_OR_NUMBER, "${1}${2}${3}")
    )
    # In Chinese, as in 维生素 A, a Latin letter is no article.
    spaced = bare.str.replace_all(r"\p{Han}", " $0 ")
    tokens = _tidy(_without_articles(bare).zip_with(bare == spaced, spaced))
    if (erased := (tokens == "").arg_true()).len():
        articles = _tidy(bare[erased])
        tokens.scatter(erased, articles.zip_with(articles != "", _tidy(answers[erased])))
    return tokens


def _without_articles(answers: pl.Series) -> pl.Series:
    # Twice, since two articles in a row share the boundary between them.
    return answers.str.replace_all(_ARTICLE, "${1} ${2}").str.replace_all(_ARTICLE, "${1} ${2}")


def _tidy(answers: pl.Series) -> pl.Series:
    return answers.str.replace_all(f"{SPACE}{{2,}}|[{SPACE}--[ ]]", " ").str.strip_chars()
