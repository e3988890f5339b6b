"""Turning keyword arguments into the lower layers' own terms."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, overload

from textgauge.analysis.plan import MetricLike, name_metrics
from textgauge.analysis.systems import Brief
from textgauge.core.errors import InputError, suggest
from textgauge.core.parallel import check_threads
from textgauge.core.tasks import scored_task
from textgauge.formats.frozen import is_frozen
from textgauge.formats.request import Reading, Request
from textgauge.formats.source import is_path, rereadable
from textgauge.inference.settings import Inference

_READING = [field.name for field in fields(Reading)]
_INFERENCE = [field.name for field in fields(Inference)]


def split_options(
    options: Mapping[str, Any], inherited: Inference | None = None
) -> tuple[Reading, Inference]:
    """The options that say how to read, and those that say how to infer."""
    given = {name: value for name, value in options.items() if value is not None}
    if given.pop("no_interval", False):
        given["interval"] = False
    if isinstance(given.get("interval"), bool):
        given["interval"] = "auto" if given["interval"] else "none"
    for name in given.keys() - {*_READING, *_INFERENCE}:
        usual = ["prediction", "reference", "metrics", "by", "unit", "meta", "data"]
        raise InputError(
            f"there is no option {name!r}", suggest(name, [*usual, *_READING, *_INFERENCE])
        )
    inference = {name: given.pop(name) for name in _INFERENCE if name in given}
    return Reading(**given), Inference(**(vars(inherited) if inherited else {}) | inference)


@overload
def several(given: str | Iterable[str] | None) -> list[str]: ...
@overload
def several[T](given: T | Iterable[T] | None) -> list[T]: ...
def several(given: Any) -> list[Any]:
    """One thing, or many, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def requests_for(
    task: str,
    predictions: Sequence[Any],
    reading: Reading,
    *,
    reference: Any = None,
    data: Any = None,
    meta: Any = None,
) -> list[Request]:
    """A request for each system. A pipe or a generator is read once, whoever needs it."""
    check_threads()

    def kept(source: Any) -> Any:
        is_stream = isinstance(source, Iterator) and not hasattr(source, "read")
        return list(source) if is_stream else rereadable(source, reading.encoding)

    shared = Request(
        task=scored_task(task),
        prediction=None,
        references=list(map(kept, _references(reference, predictions[0]))),
        data=kept(data),
        meta=kept(meta),
        reading=reading,
    )
    return [replace(shared, prediction=kept(one)) for one in predictions]


def brief_for(
    task: str,
    metrics: MetricLike | Iterable[MetricLike] | None,
    by: str | Iterable[str] | None = None,
    unit: str | None = None,
) -> Brief:
    named = name_metrics(scored_task(task), several(metrics))
    return Brief(metrics=named, by=field_names(by), unit=unit_name(unit))


def field_names(by: str | Iterable[str] | None) -> list[str]:
    names = several(by)
    are_names = all(isinstance(name, str) for name in names) and len(set(names)) + 1 >= len(names)
    if not are_names or isinstance(by, Mapping) or getattr(by, "name", None) is not None:
        raise _not_values("by")
    return names


def unit_name(unit: object) -> str | None:
    if not isinstance(unit, str | None):
        raise _not_values("unit")
    return unit


def _not_values(option: str) -> InputError:
    return InputError(
        f"{option} takes the name of a field, not its values",
        f'Write meta={{"group": values}}, {option}="group".',
    )


def _references(reference: Any, prediction: Any) -> Sequence[Any]:
    """A list is the references' values, unless it names several files or columns."""
    if reference is None:
        return ()
    if not isinstance(reference, list | tuple) or not reference:
        return (reference,)
    are_paths = all(is_path(item) and not isinstance(item, str) for item in reference)
    return reference if are_paths or _name_sources(reference, prediction) else (reference,)


def _name_sources(items: Sequence[Any], prediction: Any) -> bool:
    if not (is_path(prediction) and all(map(is_path, items))):
        return False
    # Beside a column's name they are columns; beside a file, files if any of them exists.
    exists = os.path.exists  # Path's raises on a text that is too long to be a name.
    return not exists(prediction) or any(exists(item) or is_frozen(item) for item in items)


def system_names(sources: Sequence[Any]) -> list[str]:
    """The shortest usual names that tell the systems apart."""
    if all(map(is_path, sources)):
        paths = [Path(source) for source in sources]
        for names in ([p.stem for p in paths], [p.name for p in paths], [str(p) for p in paths]):
            if len(set(names)) == len(set(paths)):
                return names
    return [""] * len(sources)
