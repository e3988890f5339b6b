"""JSON text to Python values, with errors that name the line."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np

from textgauge.core.errors import InputError

DEEPEST = 200

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


class _RepeatedKeyError(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_DOCUMENT = json.JSONDecoder(object_pairs_hook=_without_repeats)
_LINE = json.JSONDecoder()


def parse_json(text: str, file: str, line: int | None = None) -> Any:
    """One line of JSON, or with no `line` a whole file, in which no key may stand twice."""
    if is_too_deep(text):
        problem = f"the JSON is nested deeper than the limit of {DEEPEST} levels"
        raise InputError(problem, "Flatten it.", file=file, line=line)
    try:
        return (_LINE if line else _DOCUMENT).decode(text)
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        remedy = "Mend or remove the line. If the file is not JSON, name its --format."
        raise InputError(problem, remedy, file=file, line=line or error.lineno) from None
    except _RepeatedKeyError as error:
        raise InputError(
            f"the key {error.args[0]!r} stands twice", "Keep one.", file=file
        ) from None
    except ValueError:
        raise InputError("a number is too long", "Quote it.", file=file, line=line) from None


def parse_cell(cell: Any) -> Any:
    """The list or object that a text spells in JSON. Anything else stays as it is."""
    if not (isinstance(cell, str) and cell.startswith(("[", "{"))) or is_too_deep(cell):
        return cell
    try:
        return _LINE.decode(cell)
    except ValueError:
        return cell


def is_too_deep(text: str) -> bool:
    if len(text) <= DEEPEST or text.count("[") + text.count("{") <= DEEPEST:
        return False
    steps = _STRING.sub("", text).encode(errors="ignore").translate(_STEPS, _NOT_BRACKETS)
    return bool(np.frombuffer(steps, np.int8).cumsum(dtype=np.int32).max(initial=0) > DEEPEST)
