"""Entities written out in a text: a language model's answer, or a cell of a spreadsheet."""

import ast
import re
import warnings
from typing import Any

from textgauge.formats.json_text import is_too_deep, parse_cell
from textgauge.formats.sequences.entities import LayoutError

LONGEST_LITERAL = 1_000_000

_FENCED = re.compile(r"```\w*(.*?)(?:```|$)", re.DOTALL)
_OPENS = re.compile(r"""\[\s*[\[{("'\]]|\{\s*["'}]""")


def value_in(answer: str) -> Any:
    """The JSON or Python literal in an answer, less any code fence and words around it.

    JSON that was cut off is refused whole: what it holds so far is not what the model meant.
    """
    fenced = _FENCED.search(answer)
    body = fenced[1] if fenced else answer
    if not (opening := _OPENS.search(body)):
        raise LayoutError(answer, "holds no JSON")
    body = body[opening.start() :]
    written = body[: body.rfind("]" if body[0] == "[" else "}") + 1]
    if _OPENS.search(body, len(written)):
        raise LayoutError(answer, "is cut off")
    # One object on each line is a list too.
    for text in (written, "[" + re.sub(r"\}\s*\n\s*\{", "},{", written) + "]"):
        if written and not isinstance(value := parse_cell(text), str):
            return value
    return _literal(written, answer)


def _literal(written: str, answer: str) -> Any:
    try:
        if len(written) <= LONGEST_LITERAL and not is_too_deep(written):
            with warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(written)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        pass
    raise LayoutError(answer, "is not valid JSON")
