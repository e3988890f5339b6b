"""A metric's options: declared as dataclass fields, set from their spelling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from textgauge.core.errors import InputError

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}


def option[T](default: T, help: str, *, path: bool = False) -> T:  # noqa: A002
    """A field that users may set. With `path`, a project file's folder is looked in first."""
    return field(default=default, metadata={"help": help, "path": path})


@dataclass(frozen=True)
class Option:
    name: str
    kinds: tuple[Any, ...]
    default: object
    help: str
    path: bool

    @property
    def choices(self) -> tuple[str, ...]:
        literals = (kind for kind in self.kinds if get_origin(kind) is Literal)
        return tuple(str(choice) for kind in literals for choice in get_args(kind))

    def convert(self, value: object, folder: Path | None = None) -> object:
        """Text becomes the field's type. Anything else, a loaded model say, is taken as it is."""
        if not isinstance(value, str):
            return value
        if self.path and folder and (folder / value).exists():
            value = str(folder / value)
        for kind in self.kinds:
            try:
                return _convert(value, kind)
            except (KeyError, ValueError):
                continue
        expected = [*self.choices, *(_EXPECTED[kind] for kind in self.kinds if kind in _EXPECTED)]
        raise InputError(f"{self.name} cannot be {value!r}", f"Use {' or '.join(expected)}.")


@cache
def options_of(owner: type[Any]) -> Mapping[str, Option]:
    declared = [field for field in fields(owner) if "help" in field.metadata]
    hints = get_type_hints(owner) if declared else {}
    return {
        field.name: Option(field.name, _kinds(hints[field.name]), field.default, **field.metadata)
        for field in declared
    }


def _kinds(hint: Any) -> tuple[Any, ...]:
    members = get_args(hint) if get_origin(hint) in {Union, UnionType} else (hint,)
    return tuple(member for member in members if member is not NoneType)


def _convert(text: str, kind: Any) -> object:
    if get_origin(kind) is Literal:
        return {str(choice).lower(): choice for choice in get_args(kind)}[text.lower()]
    if get_origin(kind) is tuple:
        return tuple(_convert(part.strip(), get_args(kind)[0]) for part in text.split("|"))
    if kind is bool:
        return _BOOLEANS[text.lower()]
    if kind is float and not math.isfinite(float(text)):
        raise ValueError(text)
    return kind(text) if kind in {int, float, Path} else text
