"""Tables with a column for each label: 0 or 1, or a score."""

import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from textgauge.formats.cells import key_of
from textgauge.formats.labels.found import Found, is_indicator, numbers_or_none
from textgauge.formats.names import USUAL, fold
from textgauge.formats.table import Table

_AFFIXES = {
    "reference": "true|gold|ref|reference|label|真实|参考",
    "prediction": "pred|predicted|prediction|预测",
    "scores": "p|prob|probs|proba|probability|score|概率|得分",
}
_AFFIXED = {
    part: re.compile(rf"(?:{words})[_ .:-](.+)|(.+)[_ .:-](?:{words})", re.IGNORECASE)
    for part, words in _AFFIXES.items()
}


def affixed(table: Table, part: str, columns: Sequence[str]) -> dict[str, str]:
    """The column of each label, where they are called ``prob_spam`` or ``spam_true``."""
    matches = (_AFFIXED[part].fullmatch(column) for column in columns if fold(column) not in USUAL)
    return {match[1] or match[2]: match[0] for match in matches if match}


def reference_matrix(table: Table, columns: Mapping[str, str]) -> Found | None:
    """The columns that hold only 0 and 1, if there are several. `columns` are by label."""
    numbers = _numbers(table, columns)
    flags = {label: column for label, column in numbers.items() if is_indicator(column.to_frame())}
    if len(flags) < 2 or (not table.headed and len(flags) < len(columns)):
        return None
    return _found(table, flags, columns)


def prediction_matrix(
    table: Table, columns: Mapping[str, str], known: Collection[str], *, is_closed: bool
) -> Found | None:
    """The columns of the `known` labels, in any letter case, and of any rarer ones beside them.

    Where the reference `is_closed`, it has a column for every label that there is.
    """
    numbers = _numbers(table, columns)
    spellings = {fold(label): label for label in known} | {label: label for label in known}
    names = {label: spellings.get(label) or spellings.get(fold(label)) for label in numbers}
    matched = [label for label in numbers if names[label]]
    if not matched or not table.headed:
        is_matrix = len(numbers) == len(columns) > 1 and (
            _are_positions(columns) if table.headed else _is_bare_matrix(numbers, is_closed)
        )
        return _found(table, numbers, columns) if is_matrix else None
    kept = {
        label: column
        for label, column in numbers.items()
        if names[label] or (not is_closed and _are_shares(column) and _is_short(numbers, matched))
    }
    origin = tuple(columns[label] for label in kept)
    return Found(origin, matrix=pl.DataFrame({names[k] or k: c for k, c in kept.items()}))


def _numbers(table: Table, columns: Mapping[str, str]) -> dict[str, pl.Series]:
    numbers = {label: numbers_or_none(table, column) for label, column in columns.items()}
    return {label: column for label, column in numbers.items() if column is not None}


def _found(table: Table, numbers: Mapping[str, pl.Series], columns: Mapping[str, str]) -> Found:
    matrix = pl.DataFrame({key_of(label) or label: column for label, column in numbers.items()})
    origin = tuple(columns[label] for label in numbers)
    return Found(origin, matrix=matrix, is_named=table.headed and not _are_positions(numbers))


def _are_positions(labels: Collection[str]) -> bool:
    return [label.removeprefix("column_") for label in labels] == list(map(str, range(len(labels))))


def _is_bare_matrix(numbers: Mapping[str, pl.Series], is_closed: bool) -> bool:
    """Whole numbers in the first column of a file with no header are more likely ids."""
    first = next(iter(numbers.values()))
    return bool((first != first.round()).any()) or (is_closed and _are_shares(first))


def _are_shares(column: pl.Series) -> bool:
    return bool(column.is_between(0, 1).all())


def _is_short(numbers: Mapping[str, pl.Series], matched: Sequence[str]) -> bool:
    """Whether the known labels' columns leave some probability to other labels."""
    total = pl.DataFrame({label: numbers[label] for label in matched}).sum_horizontal()
    return bool(total.is_between(1e-9, 0.98).any())
