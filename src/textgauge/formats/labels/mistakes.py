"""Sets of labels that show the two sides to be written in different ways."""

from collections.abc import Iterator, Set

from textgauge.core.errors import listing
from textgauge.formats.labels.spelling import case_twins
from textgauge.formats.request import Reading

Mistake = tuple[str, str]
"""A problem and its remedy."""

_SEPARATORS = "|,;#，；、"


def mistakes(predicted: Set[str], known: Set[str], reading: Reading) -> Iterator[Mistake]:
    if reading.label_separator is None:
        yield from _joined(predicted, known)
    if not (known and predicted):
        return
    # A batch's predictions may use a label before the reference first does.
    yield from (case_problem(*pair) for pair in case_twins(sorted(predicted), known).items())
    for label, twin in case_twins(sorted(known), predicted).items():
        yield case_problem(twin, label)
    ours, theirs = (listing(map(repr, sorted(labels))) for labels in (predicted, known))
    both = f"the predictions ({ours}) and the reference ({theirs})"
    if predicted.isdisjoint(known) and len(known) + len(predicted) > 2:
        yield f"{both} have no label in common", _how_to_match(predicted, known)
    if _are_numbered_differently(predicted, known):
        yield f"{both} number the labels differently", "Number both alike."


def case_problem(label: str, twin: str) -> Mistake:
    problem = f"the prediction has the label {label!r}, and the reference {twin!r}"
    return problem, "If they are the same label, give --ignore-case."


def _how_to_match(predicted: Set[str], known: Set[str]) -> str:
    if any(f"{label}.0" in predicted | known for label in (*predicted, *known)):
        return "Labels are text, so 1.0 is not 1. Save both sides as whole numbers."
    return "Check the columns. If one side numbers the labels, name them in order with --labels."


def _are_numbered_differently(predicted: Set[str], known: Set[str]) -> bool:
    """From 0 against from 1, or -1 and 1 against 0 and 1."""
    sides, count = {frozenset(predicted), frozenset(known)}, len(known)
    from_zero = frozenset(map(str, range(count)))
    from_one = frozenset(map(str, range(1, count + 1)))
    return count > 1 and sides in ({from_zero, from_one}, {from_zero, frozenset({"-1", "1"})})


def _joined(predicted: Set[str], known: Set[str]) -> Iterator[Mistake]:
    """A label may hold any character, but not ``a|b`` beside ``a`` or beside ``b|a``."""
    for separator in _SEPARATORS:
        for label in sorted(label for label in known if separator in label):
            parts = [part.strip() for part in label.split(separator)]
            is_reordered = (turned := _turned(label, separator)) != label and turned in predicted
            if all(parts) and (is_reordered or any(p in known or p in predicted for p in parts)):
                yield (
                    f"{label!r} may be one label or several",
                    f"Give --label-separator {separator!r} for several, or '' for one.",
                )


def _turned(label: str, separator: str) -> str:
    return separator.join(reversed(label.split(separator)))
