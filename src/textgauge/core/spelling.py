"""The one way to write a metric: ``name[@k][(option=value, ...)]``."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from textgauge.core.errors import InputError

# Full-width brackets and commas are what a Chinese keyboard types.
_METRIC = re.compile(
    r"(?P<name>[^\s@(（]+)\s*(?:@\s*(?P<k>[^\s(（]+))?\s*(?:[(（](?P<options>.*)[)）])?", re.DOTALL
)
_OPTION = re.compile(
    r"""\s*(?P<name>\w+)\s*=\s*
    (?: "(?P<double>[^"]*)"\s* | '(?P<single>[^']*)'\s* | (?P<bare>.*?) )
    (?: [,，](?=\s*\w+\s*=) | $ )""",
    re.DOTALL | re.VERBOSE,
)
_FORM = "Write it as name, name@10 or name(option=value, option=value)."


@dataclass(frozen=True)
class Spelling:
    name: str
    options: Mapping[str, object] = field(default_factory=dict)
    """The cut-off after ``@`` is the option ``k``."""

    @classmethod
    def parse(cls, text: str) -> "Spelling":
        match = _METRIC.fullmatch(text.strip())
        if match is None:
            raise InputError(f"{text!r} is not a metric's spelling", _FORM)
        options: dict[str, object] = {"k": match["k"]} if match["k"] else {}
        rest = (match["options"] or "").strip()
        while rest:
            found = _OPTION.match(rest)
            if found is None:
                raise InputError(f"in {text!r}, {rest!r} is not an option", _FORM)
            if found["name"] in options:
                raise InputError(f"{text!r} sets {found['name']} twice", "Keep one.")
            options[found["name"]] = (
                found["double"] or found["single"] or (found["bare"] or "").strip()
            )
            rest = rest[found.end() :]
        return cls(match["name"], options)

    def __str__(self) -> str:
        cut = f"@{self.options['k']}" if "k" in self.options else ""
        rest = ",".join(
            f"{name}={_quote(spell_value(value))}"
            for name, value in self.options.items()
            if name != "k"
        )
        return f"{self.name}{cut}({rest})" if rest else f"{self.name}{cut}"


def spell_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return "|".join(map(spell_value, value))
    if type(value).__module__.split(".")[0] not in {"builtins", "pathlib", "numpy", "textgauge"}:
        # A loaded model prints as pages of layers.
        return type(value).__name__
    return str(value)


def _quote(value: str) -> str:
    if not re.search(r"""[,，]\s*\w+\s*=|^['"\s]|\s$""", value):
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'
