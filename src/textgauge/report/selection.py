"""Which of many labels, strata and fields a page has room for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple

from textgauge.core.diagnosis import Kind, Passage
from textgauge.core.notes import Note
from textgauge.core.results import LabelScores
from textgauge.project.cases import BadCase
from textgauge.project.lights import Standing
from textgauge.project.measurement import Measurement
from textgauge.report.highlights import stretches

MOST_LABELS = 15
MOST_STRATA = 12
_BYTES_FOR_CASES = 500_000
_BYTES_PER_MARK = 60
_MOST_FIELDS = 4
_LONGEST_VALUE = 80


class CaseList(NamedTuple):
    """A case passes a filter if it has all of the filter's tags."""

    menus: list[tuple[Note | str, Mapping[str, Note | str]]]
    """Each menu's name, and the text for each of its tags."""
    entries: list[tuple[BadCase, dict[str, str], list[str]]]
    """Each case, the fields to show, and its tags."""
    marks: set[str]


def weakest_labels(labels: Mapping[str, LabelScores]) -> dict[str, LabelScores]:
    """Where there are too many, those that lose the most examples. The lowest F1 comes first."""

    def f1(label: str) -> float:
        return labels[label].scores["f1"].value or 0.0

    costliest = sorted(labels, key=lambda label: (f1(label) - 1) * labels[label].support)
    shown = sorted(
        costliest[:MOST_LABELS], key=lambda label: (not labels[label].support, f1(label))
    )
    return {label: labels[label] for label in shown}


def weakest_strata(standings: Mapping[str, Standing]) -> dict[str, Standing]:
    """Those that regressed or score lowest, in their own order."""

    def merit(name: str) -> tuple[bool, float]:
        score, difference = standings[name].score, standings[name].difference
        value, sign = (difference or score).value, 1 if score.higher_is_better else -1
        is_worse = difference is not None and difference.verdict == "worse"
        return not is_worse, inf if value is None else sign * value

    kept = set(sorted(standings, key=merit)[:MOST_STRATA])
    return {name: standing for name, standing in standings.items() if name in kept}


def lines(measured: Measurement) -> Iterator[tuple[str, str, Standing]]:
    """Each metric on the whole, and then on its weakest strata."""
    for metric, whole in measured.standings.items():
        yield metric, "", whole
        for field, strata in measured.strata.get(metric, {}).items():
            for value, standing in weakest_strata(strata).items():
                yield metric, f"{field} = {value}", standing


def case_list(cases: Sequence[BadCase], meanings: Mapping[str, Kind], evaluations: int) -> CaseList:
    """The first cases that fit into one evaluation's share of the page."""
    sizes = accumulate(map(_size, cases))
    cases = cases[: max(sum(size <= _BYTES_FOR_CASES / evaluations for size in sizes), 1)]
    kind_menu, label_menu = Note("Kind of error", "错误类型"), Note("Label", "标签")
    menus: dict[Note | str, dict[str, Note | str]] = defaultdict(
        dict, {kind_menu: {}, label_menu: {}}
    )
    entries = []
    for case in cases:
        fields = {
            name: value[:_LONGEST_VALUE] for name, value in list(case.fields.items())[:_MOST_FIELDS]
        }
        tagged: list[tuple[Note | str, str, Note | str]] = [
            *((kind_menu, f"kind:{kind}", meanings[kind].title) for kind in case.kinds),
            *(
                (label_menu, f"label:{label[:_LONGEST_VALUE]}", label[:_LONGEST_VALUE])
                for label in case.labels[:MOST_LABELS]
            ),
            *((name, f"field:{name}={value}", value) for name, value in fields.items()),
        ]
        for menu, tag, text in tagged:
            menus[menu][tag] = text
        tags = [tag for _, tag, _ in tagged] + ["regressed"] * case.regressed
        entries.append((case, fields, tags))
    marks = {mark.kind for case in cases for one in _passages(case) for mark in one.marks}
    return CaseList(
        [(name, dict(sorted(tags.items()))) for name, tags in menus.items() if tags], entries, marks
    )


def _passages(case: BadCase) -> tuple[Passage, ...]:
    return *case.passages, *case.baseline_passages


def _size(case: BadCase) -> int:
    pieces = (piece for one in _passages(case) for piece in stretches(one))
    return sum(len(piece.text.encode()) + _BYTES_PER_MARK * bool(piece.kind) for piece in pieces)
