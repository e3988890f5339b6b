"""From a metric's spelling to the metric.

Each module of a task's package may list ``DEFINITIONS``, so a new metric is one new file.
"""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from textgauge.core.errors import InputError, suggest
from textgauge.core.family import Definition, Family
from textgauge.core.metric import Metric
from textgauge.core.spelling import Spelling
from textgauge.core.tasks import Task


def family(task: Task) -> Family:
    found: Family = import_module(f"{__package__}.{task}").FAMILY
    return found


@cache
def definitions(task: Task) -> Mapping[str, Definition]:
    package = import_module(f"{__package__}.{task}")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return {
        definition.name: definition
        for module in modules
        for definition in getattr(import_module(module.name), "DEFINITIONS", ())
    }


def create(task: Task, spelling: str | Spelling, folder: Path | None = None) -> Metric:
    """The metric that `spelling` names. Files among its options are looked for in `folder`."""
    if isinstance(spelling, str):
        spelling = Spelling.parse(spelling)
    known = definitions(task)
    definition = {name.lower(): known[name] for name in known}.get(spelling.name.lower())
    if definition is None:
        raise InputError(f"{task} has no metric {spelling.name!r}", suggest(spelling.name, known))
    options = definition.options
    for name in spelling.options:
        if name not in options:
            what = "cut-off" if name == "k" else f"option {name!r}"
            remedy = suggest(name, options) if options and name != "k" else "Leave it out."
            raise InputError(f"{definition.name} has no {what}", remedy)
    chosen = {name: options[name].convert(v, folder) for name, v in spelling.options.items()}
    return definition.kind(name=definition.name, **definition.fixed, **chosen)
