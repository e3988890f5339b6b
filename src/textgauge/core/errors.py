"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike

MOST_CHOICES_SHOWN = 20


class TextgaugeError(Exception):
    """A failure that the user can mend. The command line prints it with no traceback."""


class InputError(TextgaugeError, ValueError):
    """Bad data or bad usage: what is wrong, where, and what to do about it."""

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        *,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.remedy = remedy
        self.file = file
        self.line = line

    def __str__(self) -> str:
        parts = [str(self.file or ""), f"line {self.line}" if self.line else ""]
        place = ", ".join(filter(None, parts))
        problem = f"{place}: {self.problem}" if place else self.problem
        return f"{problem}. {self.remedy}" if self.remedy else problem


class MissingExtraError(TextgaugeError, ImportError):
    """A feature needs an optional part that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the {extra} extra. "
            f'In the textgauge folder, run: pip install ".[{extra}]"'
        )


def suggest(name: object, choices: Iterable[str]) -> str:
    """A remedy for a mistyped name: the nearest choice, or else the choices."""
    choices = list(choices)
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    if not choices:
        return "There is none to choose from."
    return f"Choose from: {listing(choices, MOST_CHOICES_SHOWN)}."


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, for a message."""
    names = list(names)
    return ", ".join(map(str, names[:most])) + (", ..." if len(names) > most else "")
