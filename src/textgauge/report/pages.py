"""Templates, in either language. Every value is escaped for the form that it goes into."""

import json
import re
from base64 import b64encode
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from textgauge.core.notes import Language, Note
from textgauge.report import numbers

_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])")
# An @ before a name would mention a person, and a URL would become a link.
_LINKS = re.compile(r"(?<!\w)@|:(?=//)|(?<=www)\.")


def render(template: str, language: Language, **values: Any) -> str:
    """In a template, a `Note` prints in `language`, and so does ``t("English", "中文")``."""
    return (
        _environment(template.rpartition(".")[2])
        .get_template(template)
        .render(language=language, **values)
    )


@pass_context
def _told(context: Context, value: object) -> object:
    return value.text(context["language"]) if isinstance(value, Note) else value


@pass_context
def _for_markdown(context: Context, value: object) -> str:
    line = " ".join(str(_told(context, value)).split())
    return _LINKS.sub("\\g<0>\u200b", _MARKDOWN.sub(r"\\\g<0>", line))


@cache
def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath("templates", name).read_text("utf-8"))


def _allowed(script: str) -> str:
    """A Content-Security-Policy source that admits just this script."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"


@cache
def _environment(suffix: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("textgauge.report"),
        autoescape=suffix == "html",
        finalize=_for_markdown if suffix == "md" else _told,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(t=Note, numbers=numbers, asset=_asset, allowed=_allowed)
    environment.filters["toml"] = partial(json.dumps, ensure_ascii=False, default=Path.as_posix)
    environment.filters["percent"] = numbers.percent
    return environment
