"""Where annotators differ: a whole item for labels, a stretch of its text for entities."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

import polars as pl

from textgauge.annotation.items import by_character, labels_of, laid_out, mentions, used
from textgauge.core.examples import SPANS, Examples
from textgauge.metrics.agree.votes import has_spans

AND = " + "
"""Between the labels of one answer, as the readers of ratings join them."""
CONTEXT = 150


class Span(NamedTuple):
    start: int
    end: int
    label: str


Answer = str | tuple[Span, ...]


@dataclass(frozen=True)
class Dispute:
    row: int
    item: str
    text: str
    answers: Mapping[Answer, Sequence[str]]
    """Who gave each. The answers are sorted, so that their order says nothing of the raters."""

    @cached_property
    def spans(self) -> list[Span]:
        return [span for answer in self.answers if not isinstance(answer, str) for span in answer]

    @cached_property
    def code(self) -> str:
        """A ruling on entities is a letter, which holds only while the answers stay the same."""
        identity = json.dumps([self.item, self.text, list(self.answers) if self.spans else None])
        return "d" + blake2b(identity.encode(), digest_size=8).hexdigest()

    @cached_property
    def passage(self) -> str:
        if not (self.spans and self.text):
            return self.text
        start, end = min(s.start for s in self.spans), max(s.end for s in self.spans)
        before, after = self.text[:start], self.text[end:]
        before = before if len(before) <= CONTEXT else f"…{before[-CONTEXT:]}"
        after = after if len(after) <= CONTEXT else f"{after[:CONTEXT]}…"
        return f"{before}【{self.text[start:end]}】{after}"

    @property
    def lettered(self) -> dict[str, Answer]:
        return {_letter(position): answer for position, answer in enumerate(self.answers)}

    def in_words(self) -> str:
        lines = []
        for letter, answer in self.lettered.items():
            if not isinstance(answer, str):
                shown = f"{letter}: {mentions([s._asdict() for s in answer], self.text)}"
            else:
                shown = answer
            lines.append(f"{shown} ({', '.join(self.answers[answer])})")
        return "\n".join(lines)


class Annotations:
    """Several people's labels, or entities, for each item."""

    def __init__(self, examples: Examples) -> None:
        self.are_spans = has_spans(examples)
        self.examples = _by_character(examples) if "tags" in examples else examples
        self.answers = self.examples.prediction.list.eval(pl.element().struct.field("label"))
        if not self.are_spans:
            self.answers = self.answers.cast(pl.List(pl.String))

    @cached_property
    def are_sets(self) -> bool:
        """``a + b`` is two labels if either stands elsewhere without the other."""
        if self.are_spans:
            return False
        parts = [part for answer in used(self.answers) for part in answer.split(AND)]
        return len(set(parts)) < len(parts)

    @cached_property
    def labels(self) -> dict[str, int]:
        """How many answers hold each label."""
        answers = self.answers.explode(empty_as_null=False)
        if self.are_sets:
            return used(answers.str.split(AND))
        return used(labels_of("ner" if self.are_spans else "classification", answers))

    @cached_property
    def disputes(self) -> list[Dispute]:
        frame = self.examples.frame.with_row_index("row")
        found = []
        for item in frame.filter(self.answers.list.n_unique() > 1).iter_rows(named=True):
            given = {rating["rater"]: rating["label"] for rating in item["prediction"]}
            name, text = item.get("id") or f"row {item['row'] + 1}", item.get("text") or ""
            for answers in _stretches(given) if self.are_spans else [given]:
                raters: dict[Answer, list[str]] = {one: [] for one in sorted(answers.values())}
                for rater, answer in answers.items():
                    raters[answer].append(rater)
                found.append(Dispute(item["row"], name, text, raters))
        return found


def _stretches(given: Mapping[str, Sequence[Mapping[str, Any]]]) -> Iterator[dict[str, Any]]:
    """For each run of overlapping spans that not everyone marked, each rater's share of it."""
    marked = {rater: {Span(**span) for span in spans} for rater, spans in given.items()}
    runs: list[set[Span]] = []
    reach = 0
    for span in sorted(set.union(*marked.values()) - set.intersection(*marked.values())):
        if not runs or span.start >= reach:
            runs.append(set())
        runs[-1].add(span)
        reach = max(reach, span.end)
    for run in runs:
        yield {rater: tuple(sorted(run & spans)) for rater, spans in marked.items()}


def _by_character(examples: Examples) -> Examples:
    """Entities that came as tags count tokens. People, and the gold file, count characters."""
    tokens = examples.fields.get_column("tokens", default=pl.Series().clear(len(examples)))
    items = examples.frame.with_columns(tokens=tokens)
    if examples.inputs[0].format == "conll" and "text" in items:
        # Its reader's text is the tokens with spaces, which Chinese does not have.
        items = items.with_columns(tokens=pl.col("text").str.split(" "), text=None)
    texts, ratings = [], []
    for row, item in enumerate(items.to_dicts()):
        text, own = item.get("text"), item["prediction"]
        if item["tags"] is not None:
            text, places = laid_out(examples, row, item)
            own = [{**one, "label": by_character(one["label"], places)} for one in own]
        texts.append(text)
        ratings.append(own)
    frame = examples.frame.with_columns(
        text=pl.Series(texts, dtype=pl.String),
        prediction=pl.Series(
            ratings, dtype=pl.List(pl.Struct({"rater": pl.String, "label": SPANS}))
        ),
    )
    return replace(examples, frame=frame, fields=examples.fields.drop("tokens", strict=False))


def _letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else f"Z{position - 24}"
