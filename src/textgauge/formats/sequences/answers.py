"""Entities written out in a text: a language model's answer, or a cell of a spreadsheet."""

import ast
import json
import re
import warnings
from typing import Any

from textgauge.formats.json_text import is_too_deep
from textgauge.formats.sequences.entities import LayoutError

LONGEST_LITERAL = 1_000_000

_FENCED = re.compile(r"```\w*(.*?)(?:```|$)", re.DOTALL)
_OPENS = re.compile(r"""\[\s*[\[{("'\]]|\{\s*["'}]""")
_NEXT_OBJECT = re.compile(r'[\s,]*(?=\{\s*")')


def value_in(answer: str) -> Any:
    """The JSON or Python literal in an answer, less any code fence and words around it.

    JSON that was cut off is refused whole: what it holds so far is not what the model meant.
    """
    fenced = _FENCED.search(answer)
    body = fenced[1] if fenced else answer
    if not (opening := _OPENS.search(body)):
        raise LayoutError(answer, "holds no JSON")
    body = body[opening.start() :]
    if is_too_deep(body):
        raise LayoutError(answer, "is nested too deeply")
    try:
        return _json_values(body)
    except ValueError:
        pass
    written = body[: body.rfind("]" if body[0] == "[" else "}") + 1]
    if _OPENS.search(body, len(written)):
        raise LayoutError(answer, "is cut off")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(written if len(written) <= LONGEST_LITERAL else "")
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise LayoutError(answer, "is not valid JSON") from None


def _json_values(body: str) -> Any:
    """The value that `body` starts with. Objects that follow one another are a list."""
    value, end = _DECODER.raw_decode(body)
    values = [value]
    while following := _NEXT_OBJECT.match(body, end):
        value, end = _DECODER.raw_decode(body, following.end())
        values.append(value)
    return values if len(values) > 1 else value


def _pooled(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A model may write a label once for each of its mentions."""
    if len(record := dict(pairs)) == len(pairs):
        return record
    lists: dict[str, list[Any]] = {key: [] for key in record}
    for key, value in pairs:
        lists[key] += value if isinstance(value, list) else [value]
    return lists


_DECODER = json.JSONDecoder(object_pairs_hook=_pooled)
