"""Tercom's preparation of text for TER, as sacrebleu does it."""

from typing import NamedTuple

import polars as pl

from textgauge.text.alphabet import SPACE

_PUNCTUATION = r'.,?:;!"()'
_ASIAN_PUNCTUATION = r"、。\u3008-\u3011\u3014-\u301f\uff61-\uff65・．，？：；！＂（）"
_HAN = r"\u2e80-\u2eff\u31c0-\u31ef\u3200-\u4dbf\u4e00-\u9fff\uf900-\ufaff\ufe30-\ufe4f"

# In order: each rule sees what the earlier ones left.
_NORMALIZATION = (
    (r"\n-", ""),
    ("&quot;", '"'),
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    (r"^|\n|$", " "),
    (r"[!-&(-+/:-@\[-`{-~]", " $0 "),
    ("'s ", " 's "),
    (r"([^0-9])([.,])", "${1} ${2} "),
    (r"([.,])([^0-9])", " ${1} ${2}"),
    (r"([0-9])-", "${1} - "),
)


class Tercom(NamedTuple):
    normalized: bool
    no_punct: bool
    asian_support: bool

    def prepare(self, texts: pl.Series) -> pl.Series:
        """The texts with their words set apart by white space."""
        rules: list[tuple[str, str]] = []
        if self.normalized:
            rules += [(f"{SPACE}+$", ""), *_NORMALIZATION, (f"[{SPACE}--[ ]]", " ")]
        if self.normalized and self.asian_support:
            rules.append((f"[{_HAN}{_ASIAN_PUNCTUATION}]", " $0 "))
        if self.no_punct:
            rules.append((f"[{_PUNCTUATION}{_ASIAN_PUNCTUATION * self.asian_support}]", ""))
        for pattern, replacement in rules:
            texts = texts.str.replace_all(pattern, replacement)
        return texts
