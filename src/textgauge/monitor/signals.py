"""What can be said of two systems before any label has come."""

from collections.abc import Mapping
from typing import Any

from textgauge.formats.cells import key_of, text_of
from textgauge.inference.sequential import Evidence
from textgauge.monitor.events import SYSTEMS, Event

TOP_RANKS = 10
_DOCUMENT_KEYS = ("document", "doc_id", "docid", "document_id", "id", "_id")
_BLANKS: tuple[object, ...] = (None, "", [], {})


def count_output(counts: dict[str, float], output: Event, step: int) -> None:
    value = output.value
    if (value.strip() if isinstance(value, str) else value) in _BLANKS:
        counts[f"empty_{output.role}"] += step
        counts[f"failed_{output.role}"] += step * (value is None)


def differ(task: str, baseline: Any, candidate: Any) -> tuple[bool, float]:
    """Whether two answers disagree and, for rankings, the share of top documents in common."""
    if baseline == candidate:
        return False, 1.0
    if task != "ranking":
        return _answer(task, baseline) != _answer(task, candidate), 0.0
    ours, theirs = _top(baseline), _top(candidate)
    return ours != theirs, len({*ours} & {*theirs}) / max(len(ours), len(theirs), 1)


def shares(task: str, counts: Mapping[str, float], labelled: int) -> dict[str, float]:
    """The signals that are defined, from the counts that the join keeps."""
    pairs, requests = counts.get("pairs", 0), requests_in(counts)
    lone = {role: counts.get(f"lone_{role}", 0) for role in SYSTEMS}
    fractions = {
        "label_coverage": (min(labelled, pairs), pairs),
        "disagreement": (counts.get("disagreements", 0), pairs),
        "rank_overlap": (counts.get("overlap", 0), pairs if task == "ranking" else 0),
        "missing_baseline": (lone["candidate"], requests),
        "missing_candidate": (lone["baseline"], requests),
        **{f"empty_{r}": (counts.get(f"empty_{r}", 0), pairs + lone[r]) for r in lone},
    }
    return {name: part / whole for name, (part, whole) in fractions.items() if whole}


def requests_in(counts: Mapping[str, float]) -> int:
    return round(sum(counts.get(name, 0) for name in ("pairs", "lone_baseline", "lone_candidate")))


def has_outputs(counts: Mapping[str, float], system: str) -> bool:
    return counts.get("pairs", 0) > 0 or counts.get(f"lone_{system}", 0) > 0


def answering(counts: Mapping[str, float]) -> Evidence:
    """A request that the candidate left out or failed is a loss; one of the baseline's, a gain."""
    gains, losses = (
        counts.get(f"lone_{other}", 0) + counts.get(f"failed_{system}", 0)
        for system, other in (SYSTEMS, SYSTEMS[::-1])
    )
    return Evidence(requests_in(counts), gains - losses, gains, losses)


def _answer(task: str, value: Any) -> object:
    if isinstance(value, str):
        return key_of(value)
    if task == "classification" and _are_scores(value):
        return max(value, key=value.get)
    if isinstance(value, list) and task in {"classification", "ner"}:
        is_tags = task == "ner" and all(isinstance(item, str) for item in value)
        return value if is_tags else sorted(map(str, value))
    return text_of(value)


def _top(ranking: Any) -> list[str]:
    if _are_scores(ranking):
        ranking = sorted(ranking, key=lambda document: (ranking[document], document), reverse=True)
    if not isinstance(ranking, list):
        return []
    return [item if isinstance(item, str) else _document(item) for item in ranking[:TOP_RANKS]]


def _document(item: Any) -> str:
    if isinstance(item, dict):
        item = next((item[key] for key in _DOCUMENT_KEYS if key in item), item)
    return str(item[0] if isinstance(item, list) and item else item)


def _are_scores(value: Any) -> bool:
    is_filled = isinstance(value, dict) and bool(value)
    return is_filled and all(isinstance(score, int | float) for score in value.values())
