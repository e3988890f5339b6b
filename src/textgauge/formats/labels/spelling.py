"""Labels as text: trimmed, and spelled by the prediction as by the reference."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from textgauge.formats.cells import as_text

_FEW = 2000
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_NUMBERED = re.compile(r"(?:LABEL_)?([0-9]{1,9})")


def is_listed(labels: pl.Series) -> bool:
    return isinstance(labels.dtype, pl.List)


def spelled(labels: pl.Series) -> tuple[pl.Series, list[str]]:
    """The labels as text, and the distinct ones in order."""
    if is_listed(labels):
        return labels, _distinct(labels.explode())
    texts = as_text(labels)
    return texts, _distinct(as_text(labels.unique()) if labels.dtype.is_numeric() else texts)


def respell(labels: pl.Series, spellings: Mapping[str, str | None]) -> pl.Series:
    """With None for a spelling, a label is missing, or in a list is left out."""
    changes = {old: new for old, new in spellings.items() if old != new}
    if not changes:
        return labels
    old, new = (pl.Series(list(side), dtype=pl.String) for side in (changes, changes.values()))
    if is_listed(labels):
        return labels.list.eval(pl.element().replace(old, new).drop_nulls())
    return labels.replace(old, new)


def numbered(labels: Collection[str], names: Sequence[str]) -> dict[str, str]:
    """The name of each label that is a position among `names`, such as 1 or ``LABEL_1``."""
    matches = (_NUMBERED.fullmatch(label) for label in labels if label not in names)
    return {m[0]: names[int(m[1])] for m in matches if m and int(m[1]) < len(names)}


def equivalents(labels: Collection[str], known: Collection[str]) -> dict[str, str]:
    """The reference's spelling of truth values, and of Hugging Face's ``LABEL_1`` for 1."""
    if known and all(label.lower() in _TRUTHS for label in (*known, *labels)):
        by_truth = {_TRUTHS[label.lower()]: label for label in known}
        if len(by_truth) == len(known):
            truths = {label: _TRUTHS[label.lower()] for label in labels}
            return {label: by_truth.get(truth, label) for label, truth in truths.items()}
    if known and all(map(str.isdecimal, known)):
        return {label: match[1] for label in labels if (match := _NUMBERED.fullmatch(label))}
    return {}


def case_twins(labels: Collection[str], known: Collection[str]) -> dict[str, str]:
    """For each label that is not `known` but for its letter case, the known spelling."""
    strays = [label for label in labels if label not in known]
    folded = {label.casefold(): label for label in sorted(known, reverse=True)} if strays else {}
    return {label: folded[label.casefold()] for label in strays if label.casefold() in folded}


def first_row_with(labels: pl.Series, label: str) -> int:
    holds = labels.list.contains(label) if is_listed(labels) else labels == label
    return int(holds.arg_true()[0])


def _distinct(texts: pl.Series) -> list[str]:
    few = texts if len(texts) < _FEW else texts.unique()
    return sorted(set(few.to_list()) - {None})
