"""What differs between two versions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from textgauge.formats.frozen import CORE, Manifest
from textgauge.testset.cases import Cases

Kind = Literal["added", "removed", "relabelled", "reworded", "moved"]


@dataclass(frozen=True)
class Change:
    kind: Kind
    id: str
    text: str | None
    before: Any = None
    after: Any = None
    """The reference; for a reworded case its text, and for a moved one its part."""


@dataclass(frozen=True)
class Changes:
    old: str | None
    new: str
    counts: Mapping[Kind, int]
    changes: tuple[Change, ...]


def diff(manifest: Manifest, old: str | None, new: str) -> Changes:
    """Without `old`, against the parent of `new`."""
    later = manifest.version(new)
    name = old or later.parent
    after = Cases.every_part(manifest, later)
    if name is None:
        return between({}, after, None, later.name)
    earlier = manifest.version(name)
    return between(
        Cases.every_part(manifest, earlier, after[CORE].task), after, earlier.name, later.name
    )


def between(
    before: Mapping[str, Cases], after: Mapping[str, Cases], old: str | None, new: str
) -> Changes:
    """Cases are matched by id, in whichever part they stand."""
    earlier, later = _by_id(before), _by_id(after)
    found = []
    for name, (part, text, answer) in later.items():
        if name not in earlier:
            found.append(Change("added", name, text, None, answer))
            continue
        old_part, old_text, old_answer = earlier[name]
        if old_answer != answer:
            found.append(Change("relabelled", name, text, old_answer, answer))
        if old_text != text:
            found.append(Change("reworded", name, text, old_text, text))
        if old_part != part:
            found.append(Change("moved", name, text, old_part, part))
    gone = (name for name in earlier if name not in later)
    found += (Change("removed", name, *earlier[name][1:]) for name in gone)
    counts = {kind: sum(change.kind == kind for change in found) for kind in get_args(Kind)}
    return Changes(old, new, counts, tuple(found))


def _by_id(parts: Mapping[str, Cases]) -> dict[str, tuple[str, str | None, Any]]:
    return {
        name: (part, text, answer)
        for part, cases in parts.items()
        for name, text, answer in zip(cases["id"], cases.texts, cases.answers, strict=True)
    }
