"""Notes made of users' words, and of other notes."""

from typing import Any

from textgauge.core.notes import Language, Note


def verbatim(en: str, zh: str | None = None) -> Note:
    """Text that is no template."""
    return Note("{english}", "{chinese}", english=en, chinese=en if zh is None else zh)


def compose(en: str, zh: str, **values: Any) -> Note:
    """A note whose values may be notes, each told in the language of the whole."""

    def told(language: Language) -> str:
        plain = {k: v.text(language) if isinstance(v, Note) else v for k, v in values.items()}
        return Note(en, zh, **plain).text(language)

    return verbatim(told("en"), told("zh"))


def capitalised(note: Note) -> Note:
    english = str(note)
    return verbatim(english[:1].upper() + english[1:], note.text("zh"))
