"""Keeping a set of tagged sentences in its own shape, as raw texts and spans join it."""

import re
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.testset.cases import Cases
from textgauge.text.placement import locate_tokens

_TOKEN = r"\p{Han}|[\w&&\P{Han}]+(?:['’][\w&&\P{Han}]+)?|\S"


def tokens_like(cases: Cases, texts: pl.Series) -> pl.Series:
    """The texts in characters, in jieba's words or in plain words, whichever the set has."""
    known = cases.frame.get_column("tokens", default=pl.Series([[""]])).explode(empty_as_null=False)
    if (known.str.len_chars() == 1).all():
        return texts.str.extract_all(r"\S")
    if not known.str.contains(r"\p{Han}{2}").any():
        return texts.str.extract_all(_TOKEN)
    from textgauge.text.jieba import segment

    # Segmentation drops punctuation, which is tagged too.
    words = segment(texts).str.split(" ")
    return pl.Series(list(map(_with_punctuation, texts, words)), dtype=pl.List(pl.String))


def as_tags(spanned: Cases, like: Cases) -> Cases:
    """Spans as tags, in the tokens and the scheme of `like`."""
    used = set(like["reference"].explode(empty_as_null=False).str.head(2).unique())
    inside = "M" if "M-" in used else "I"
    last = next((letter for letter in "EL" if f"{letter}-" in used), inside)
    single = next((letter for letter in "SU" if f"{letter}-" in used), "B")
    tokens = tokens_like(like, spanned.texts)

    def tags(name: str, text: str, words: list[str], spans: list[dict[str, Any]]) -> list[str]:
        places = locate_tokens(words, text) or []
        found = ["O"] * len(words)
        for span in spans:
            start, end, label = span["start"], span["end"], span["label"]
            covered = [
                at for at, (left, right) in enumerate(places) if left < end and right > start
            ]
            if not covered or any(found[at] != "O" for at in covered):
                problem = f"id {name!r}: the span {text[start:end]!r} is blank or overlaps another"
                raise InputError(problem, "This set holds tags, so give each token one label.")
            letters = ["B", *[inside] * (len(covered) - 2), last] if covered[1:] else [single]
            found[covered[0] : covered[-1] + 1] = (f"{letter}-{label}" for letter in letters)
        return found

    rows = spanned["id"], spanned.texts, tokens.to_list(), spanned["reference"].to_list()
    return spanned.with_columns(
        tokens=tokens, reference=pl.Series(list(map(tags, *rows)), dtype=pl.List(pl.String))
    )


def _with_punctuation(text: str, words: pl.Series) -> list[str]:
    tokens, at = [], 0
    for word in filter(None, words):
        start = text.index(word, at)
        tokens += [*re.findall(r"\S", text[at:start]), word]
        at = start + len(word)
    return tokens + re.findall(r"\S", text[at:])
