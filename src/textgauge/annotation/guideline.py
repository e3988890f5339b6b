"""The guideline file, and what it must hold before anyone labels by it."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any

from textgauge.core.errors import InputError, suggest
from textgauge.formats.cells import key_of, text_of
from textgauge.formats.names import fold
from textgauge.formats.source import Source

FORMAT = 1
FEWEST_EXAMPLES = 3


@dataclass(frozen=True, kw_only=True)
class Label:
    name: str = ""
    definition: str = ""
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Boundary:
    text: str = ""
    ruling: str = ""
    reason: str = ""
    labels: tuple[str, ...] = ()
    """Those that the case lies between."""
    evidence: str = ""

    @property
    def about(self) -> tuple[str, ...]:
        return (*self.labels, self.ruling)


@dataclass(frozen=True)
class Checked:
    guideline: str
    passed: bool
    problems: Sequence[str]
    labels: Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class Guideline:
    path: str
    labels: Sequence[Label]
    boundaries: Sequence[Boundary]

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "Guideline":
        source = Source(path)
        try:
            document = tomllib.loads(source.read().decode())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            remedy = 'Put text in straight quotes, as in name = "退款".'
            raise InputError(f"this is not valid TOML: {error}", remedy, file=path) from None
        try:
            if document.get("format", FORMAT) != FORMAT:
                problem = f"its format is {document['format']!r}, and this version reads {FORMAT}"
                raise InputError(problem, "Upgrade textgauge.")
            _check_keys(document, ["format", "title", "version", "label", "boundary"], "the file")
            return cls(source.name, _entries(Label, document), _entries(Boundary, document))
        except InputError as error:
            raise InputError(error.problem, error.remedy, file=path) from None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(label.name for label in self.labels if label.name))

    @property
    def texts(self) -> list[str]:
        """Every example and boundary case."""
        examples = (text for label in self.labels for text in (*label.positive, *label.negative))
        return [*examples, *(case.text for case in self.boundaries)]

    def check(self, uses: Mapping[str, Mapping[str, int]]) -> "Checked":
        """`uses` has, for each file of data, how many of its answers hold each label."""
        known, problems = self.names, list(self._problems())
        for file, counts in uses.items():
            strays = ((label, n) for label, n in counts.items() if label not in known)
            problems += (f"{file}: {n:,} × {self._stray(label)}" for label, n in strays)
        labels = {
            label.name: {
                "positive": len(_distinct(label.positive)),
                "negative": len(_distinct(label.negative)),
                "boundary cases": sum(label.name in case.about for case in self.boundaries),
            }
            | ({"in the data": sum(n.get(label.name, 0) for n in uses.values())} if uses else {})
            for label in self.labels
        }
        return Checked(self.path, not problems, problems, labels)

    def _problems(self) -> Iterator[str]:
        if not self.labels:
            yield "there is no label. Start each with [[label]]."
        for name, times in Counter(label.name for label in self.labels).items():
            if name and times > 1:
                yield f"label {name!r} is defined {times} times"
        for number, label in enumerate(self.labels, 1):
            place = f"label {label.name!r}" if label.name else f"label number {number}"
            yield from (f"{place} {problem}" for problem in _label_problems(label))
        rulings: dict[str, str] = {}
        for number, case in enumerate(self.boundaries, 1):
            place = f"boundary case {number}" + (f" ({case.text[:20]})" if case.text else "")
            if lacking := _lacking(case, "text", "ruling", "reason"):
                yield f"{place} {lacking}"
            elif rulings.setdefault(fold(case.text), case.ruling) != case.ruling:
                yield f"{place} was ruled otherwise in an earlier case"
            yield from (
                f"{place} names {self._stray(x)}" for x in case.labels if x not in self.names
            )

    def _stray(self, label: str) -> str:
        return f"{label!r}, which the guideline does not define. {suggest(label, self.names)}"


def _distinct(examples: Sequence[str]) -> dict[str, str]:
    """An example that is written twice counts once."""
    return {fold(example): example for example in examples}


def _label_problems(label: Label) -> Iterator[str]:
    if lacking := _lacking(label, "name", "definition"):
        yield lacking
    positive, negative = _distinct(label.positive), _distinct(label.negative)
    for kind, examples in (("positive", positive), ("negative", negative)):
        if len(examples) < FEWEST_EXAMPLES:
            yield f"needs {FEWEST_EXAMPLES} different {kind} examples, and has {len(examples)}"
    for key in filter(negative.get, positive):
        yield f"has {positive[key]!r} as both a positive and a negative example"


def _lacking(entry: Label | Boundary, *keys: str) -> str:
    blank = [f"no {key}" for key in keys if not getattr(entry, key)]
    return f"has {' and '.join(blank)}" if blank else ""


def _entries[Entry: (Label, Boundary)](
    kind: type[Entry], document: Mapping[str, Any]
) -> list[Entry]:
    key = kind.__name__.lower()
    tables = document.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{key} is not a list of tables", f"Start each one with [[{key}]].")
    return [_entry(kind, table, f"[[{key}]] number {n}") for n, table in enumerate(tables, 1)]


def _entry[Entry: (Label, Boundary)](
    kind: type[Entry], table: Mapping[str, Any], place: str
) -> Entry:
    takes_several = {field.name: field.default == () for field in fields(kind)}
    _check_keys(table, list(takes_several), place)
    values: dict[str, Any] = {}
    for key, given in table.items():
        cells = given if takes_several[key] and isinstance(given, list) else [given]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise InputError(f"{place}: {key} is not text", "Put it in straight quotes.")
        texts = tuple(filter(None, (key_of(text_of(cell) or "") for cell in cells)))
        values[key] = texts if takes_several[key] else "".join(texts)
    return kind(**values)


def _check_keys(table: Mapping[str, Any], known: Sequence[str], place: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"{place} has an unknown key {key!r}", suggest(key, known))
