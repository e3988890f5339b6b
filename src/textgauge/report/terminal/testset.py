"""A test set's versions, and what time and traffic do to it."""

from collections.abc import Iterator, Mapping
from functools import singledispatch
from typing import Any

from rich.table import Table
from rich.text import Text

from textgauge.core.differences import Difference
from textgauge.core.errors import listing
from textgauge.core.results import Score
from textgauge.formats.cells import text_of
from textgauge.formats.frozen import CORE, Version
from textgauge.report import numbers
from textgauge.report.terminal import scores
from textgauge.report.terminal.layout import View, notes, score_cell, table, text
from textgauge.testset.ageing import Ageing
from textgauge.testset.changes import Changes
from textgauge.testset.records import History, Recorded
from textgauge.testset.refresh import Batch
from textgauge.testset.release import Release
from textgauge.testset.rot import Drift, Rot
from textgauge.testset.split import Amount, Splits
from textgauge.testset.store import Verified

_MOST_ROWS = 10
_MOST_SHIFTS = 3
_LONGEST_CELL = 40
_SOURCES = {"set": "the set", "excluded": "the excluded files", "batch": "this batch"}


@singledispatch
def view(result: object) -> View:
    raise TypeError(type(result))


@view.register
def _release(result: Release) -> View:
    version, changes = result.version, result.changes
    title = _released(version) if version else "Preview; nothing is stored."
    listed = _changes(changes) if changes and (changes.old or not version) else []
    return [text(title, "bold"), *listed, *notes(result.notes)]


@view.register
def _verified(result: Verified) -> View:
    versions, records = _count(len(result.versions), "version"), _count(result.records, "record")
    title = f"Unchanged: {versions} and {records}"
    unlisted = f"not in the manifest, and so not read: {listing(result.unlisted)}"
    return [text(title), *notes([unlisted] if result.unlisted else [])]


@view.register
def _history(result: History) -> View:
    versions = [
        (v.name, v.date, v.parent or "-", _sizes(v), _added(v), v.hash[:12], v.message)
        for v in result.versions
    ]
    pieces = [
        table(["version", "date", "parent", "cases", "added", "hash", ""], versions, "<<<<><")
    ]
    records = [
        (
            r.model,
            r.date,
            r.version if r.part == CORE else f"{r.version}:{r.part}",
            f"{r.passed:,} of {r.cases:,}",
            r.rule,
            *_headline(r.scores),
        )
        for r in result.records
    ]
    header = ["model", "date", "judged on", "passed", "rule", "metric", "score"]
    return pieces + ([table(header, records, "<<<><<>")] if records else [])


@view.register
def _changes(result: Changes) -> View:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in result.counts.items() if count)
    title = f"{result.old or 'nothing'} to {result.new}: {counts or 'no case differs'}"
    rows = []
    for kind, count in result.counts.items():
        shown = [change for change in result.changes if change.kind == kind][:_MOST_ROWS]
        rows += [(kind, c.id, *map(_cell, (c.text, c.before, c.after))) for c in shown]
        rows += [(kind, f"{count - len(shown):,} more", "", "", "")] * (count > len(shown))
    return [
        text(title),
        *([table(["", "id", "text", "before", "after"], rows, "<")] if rows else []),
    ]


@view.register
def _batch(result: Batch) -> View:
    title = (
        f"Drew {result.drawn:,} of the {result.lines:,} queries from {result.first_day} to "
        f"{result.last_day}, for {result.task}: {listing(result.files)}"
    )
    left_out = ", ".join(f"{n:,} of {_SOURCES[source]}" for source, n in result.left_out.items())
    pieces: list[Text | Table] = [text(title, "bold"), text(f"Duplicates left out: {left_out}.")]
    if strata := result.strata[: 2 * _MOST_ROWS]:
        rows = [(*map(_cell, s.values.values()), f"{s.share:.1%}", f"{s.drawn:,}") for s in strata]
        fields = list(strata[0].values)
        pieces.append(table([*fields, "traffic", "drawn"], rows, "<" * len(fields) + ">"))
    advice = "When it is labelled, take it back with: textgauge testset release --add"
    return [*pieces, text(advice, "dim"), *notes(result.notes)]


@view.register
def _recorded(result: Recorded) -> View:
    record = result.record
    line = (
        f"Recorded {record.model} on {record.version}, {record.date}: passed {record.passed:,} of "
        f"{record.cases:,} ({record.rule})"
    )
    table_ = scores.score_table(result.result.scores, result.result.confidence)
    return [text(line, "bold"), table_, *notes(result.result.notes)]


@view.register
def _ageing(result: Ageing) -> View:
    lines = [
        text(f"{result.version} after {result.days} days: {result.cases:,} core cases", "bold"),
        text(f"{len(result.solved):,} solved, for the regression set{_ids(result.solved)}"),
        text(f"{len(result.unsolved):,} never passed, for label review{_ids(result.unsolved)}"),
    ]
    rows = [
        (e.model, e.metric, *map(_score, (e.now, e.without_solved, e.without_unsolved_too)))
        for e in result.effects
    ]
    header = ["unchanged model", "metric", "now", "less the solved", "and the never passed"]
    preview = "This is a preview. Apply it with --release VERSION."
    closing = _released(result.released) if result.released else preview
    review = [text(f"For review: {listing(result.review)}")] if result.review else []
    effects = [table(header, rows, "<<>")] if rows else []
    return [Text("\n").join(lines), *effects, *review, text(closing), *notes(result.notes)]


@view.register
def _rot(result: Rot) -> View:
    age = _count(result.age_days, "day")
    title = f"{result.version}: last given new cases on {result.last_refreshed}, {age} ago"
    drift = list(_drift(result.drift)) if result.drift else []
    verdict = [text("Stale; refresh it:", "bold red"), *(text(f"- {r}") for r in result.reasons)]
    closing = Text("\n").join(verdict) if result.stale else text("Not stale.", "bold green")
    return [text(title, "bold"), *drift, closing, *notes(result.notes)]


@view.register
def _splits(result: Splits) -> View:
    title = (
        f"{result.old} ({result.old_cases:,} cases) to {result.new} ({result.new_cases:,}), "
        f"{result.shared:,} shared"
    )
    rows = [
        (
            name,
            *map(numbers.value_of, (s.old, s.new)),
            *(_amount(amount, s.new) for amount in (s.total, s.test_set, s.model)),
            s.model.verdict,
        )
        for name, s in result.metrics.items()
    ]
    header = ["metric", result.old, result.new, "change", "from the test set", "from the model", ""]
    return [text(title, "bold"), table(header, rows, "<>>>>><"), *notes(result.notes)]


def _drift(drift: Drift) -> Iterator[Text | Table]:
    yield text(
        f"Against {drift.sampled:,} of the {drift.lines:,} queries from {drift.first_day} to "
        f"{drift.last_day}:"
    )
    rows = [
        (
            field,
            _cell(s.value),
            f"{s.in_set:.1%}",
            f"{s.in_traffic:.1%}",
            numbers.number(100 * s.difference, 1, signed=True),
            numbers.interval(100 * s.low, 100 * s.high, 1, signed=True),
        )
        for field, shifts in drift.fields.items()
        for s in shifts[:_MOST_SHIFTS]
    ]
    if rows:
        yield table(["field", "value", "set", "traffic", "points", "95% interval"], rows, "<<>>><")
    if drift.median_lengths:
        ours, theirs = drift.median_lengths
        yield text(f"Median length: {ours:g} characters in the set, {theirs:g} in the traffic.")
    if words := drift.new_words[:_MOST_ROWS]:
        found = [(word.word, f"{word.share:.1%}", _cell(word.example)) for word in words]
        yield table(["new word", "queries", "example"], found, "<><")


def _amount(amount: Amount | Difference, like: Score) -> Text:
    places = numbers.decimals(like.scale, like.value)
    bounds = numbers.interval(amount.low, amount.high, places, signed=True)
    return Text.assemble(numbers.number(amount.value, places, signed=True), (f" {bounds}", "dim"))


def _headline(stored: Mapping[str, Mapping[str, Any]]) -> tuple[str, Text]:
    name, score = next(iter(stored.items()))
    return name, score_cell(Score(score["value"], score["low"], score["high"]))


def _score(score: Score | None) -> Text | str:
    return "no case left" if score is None else score_cell(score)


def _released(version: Version) -> str:
    return f"Released {version.name}: {_sizes(version)}, hash {version.hash[:12]}"


def _sizes(version: Version) -> str:
    if version.task is None:
        return "a table"
    kinds = {CORE: f"{version.task} cases"}
    return ", ".join(f"{p.cases:,} {kinds.get(name, name)}" for name, p in version.parts.items())


def _added(version: Version) -> str:
    return "-" if version.added is None else f"{version.added:,}"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _ids(ids: tuple[str, ...]) -> str:
    return f": {listing(ids, _MOST_ROWS)}" if ids else ""


def _cell(value: object) -> str:
    if isinstance(value, list):
        entries = (list(v.values()) if isinstance(v, dict) else v for v in value)
        value = ", ".join(text_of(entry) or "" for entry in entries) or "(none)"
    spelt = text_of(value) or ""
    return spelt if len(spelt) <= _LONGEST_CELL else spelt[: _LONGEST_CELL - 3] + "..."
