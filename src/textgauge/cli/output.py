"""Printing a result for a program."""

import json
import sys


def print_json(result: object) -> None:
    # Escapes are the only way to valid JSON on a terminal that is not UTF-8.
    escape = (sys.stdout.encoding or "").lower() != "utf-8"
    print(json.dumps(result, ensure_ascii=escape, allow_nan=False, indent=2, default=str))
