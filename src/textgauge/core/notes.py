"""Sentences that stand under a result, in both of the report's languages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, Literal

Language = Literal["en", "zh"]


class _PluralFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> Any:
        if "|" not in format_spec:
            return super().format_field(value, format_spec)
        singular, plural = format_spec.split("|")
        return f"{value:,} {singular if value == 1 else plural}"


@dataclass(frozen=True, init=False)
class Note:
    """Two templates and their values. ``{count:row is|rows are}`` agrees with its number.

    Users' text goes in the values, never in a template.
    """

    en: str
    zh: str
    values: dict[str, Any] = field(hash=False)

    def __init__(self, en: str, zh: str, **values: Any) -> None:
        self.__dict__.update(en=en, zh=zh, values=values)

    def text(self, language: Language = "en") -> str:
        template = self.zh if language == "zh" else self.en
        return _PluralFormatter().format(template, **self.values)

    def about(self, subject: str) -> "Note":
        """This note, saying which system or file it speaks of."""
        subject = subject.replace("{", "{{").replace("}", "}}")
        return Note(f"{subject}: {self.en}", f"{subject}：{self.zh}", **self.values)

    def __str__(self) -> str:
        return self.text()


def sum_notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    """The notes of several batches as one set: each ``count`` adds up, the first example stays."""
    merged: dict[str, Note] = {}
    for note in notes:
        if "count" not in note.values:
            merged.setdefault(str(note), note)
        elif (earlier := merged.setdefault(note.en, note)) is not note:
            count = earlier.values["count"] + note.values["count"]
            merged[note.en] = Note(note.en, note.zh, **{**earlier.values, "count": count})
    return tuple(merged.values())
