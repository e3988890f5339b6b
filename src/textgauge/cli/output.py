"""Printing a result, for a person or for a program."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from textgauge.core.errors import InputError

if TYPE_CHECKING:
    from textgauge.api.shown import Shown


def print_result(result: "Shown", as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        from textgauge.report.terminal.layout import show

        show(result.view())


def check_not_input(output: Path | None, *inputs: str | Path | None) -> None:
    given = (Path(source) for source in inputs if source)
    if output and output.exists() and any(p.exists() and output.samefile(p) for p in given):
        raise InputError("writing would destroy this input", "Choose another name.", file=output)


def print_json(result: object) -> None:
    # Escapes are the only way to valid JSON on a terminal that is not UTF-8.
    escape = (sys.stdout.encoding or "").lower() != "utf-8"
    print(json.dumps(result, ensure_ascii=escape, allow_nan=False, indent=2, default=str))
