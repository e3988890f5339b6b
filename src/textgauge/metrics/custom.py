"""Users' own metrics: a function of one example, or a `Metric` that they wrote."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from runpy import run_path
from typing import Any

import numpy as np

from textgauge.core.arrays import Numbers
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.progress import progress
from textgauge.core.scale import ANY_NUMBER, Scale
from textgauge.metrics.mean import MeanOfValues

ExampleFunction = Callable[..., Any]

_OWN_COLUMNS = {"prediction", "reference", "references", "text", "id", "tokens", "scores"}


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(MeanOfValues):
    """The mean of a function whose parameters name an example's columns or fields."""

    function: ExampleFunction = field(repr=False)
    bounds: Scale = ANY_NUMBER
    higher_is_better: bool = True  # type: ignore[misc]

    @property
    def scale(self) -> Scale:
        return self.bounds

    @property
    def fields_read(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters.keys() - _OWN_COLUMNS)

    def settings(self) -> Mapping[str, object]:
        """An edit to the function changes the signature, wherever its source can be read."""
        with suppress(OSError, TypeError):
            return {"source": sha256(inspect.getsource(self.function).encode()).hexdigest()[:8]}
        return {}

    def values(self, examples: Examples) -> Numbers:
        values = np.empty(len(examples))
        low, high = self.scale.limits
        columns = self._arguments(examples)
        with progress(self.name, len(examples)) as advance:
            for row, arguments in enumerate(zip(*columns.values(), strict=True)):
                result = self.function(**dict(zip(columns, arguments, strict=True)))
                is_number = isinstance(result, int | float | np.number | np.bool_)
                if not (
                    result is None or (is_number and low <= result <= high and np.isfinite(result))
                ):
                    raise InputError(
                        f"{self.name} gave {result!r} for {examples.name_of(row)}",
                        "Return a number within its bounds, or None where it does not apply.",
                    )
                values[row] = np.nan if result is None else result
                advance(1)
        return values

    def _arguments(self, examples: Examples) -> Mapping[str, list[Any]]:
        columns = {**examples.fields.to_dict(), **examples.frame.to_dict()}
        if examples.task in {"generation", "qa"}:
            columns["references"] = examples.reference
            columns["reference"] = examples.reference.list.first().fill_null("")
            columns["prediction"] = examples.prediction.fill_null("")
        parameters = inspect.signature(self.function).parameters.values()
        for parameter in parameters:
            if parameter.name not in columns and parameter.default is parameter.empty:
                raise InputError(
                    f"{self.name} takes {parameter.name!r}, which the examples lack",
                    suggest(parameter.name, columns),
                )
        return {p.name: columns[p.name].to_list() for p in parameters if p.name in columns}


def mean_of(
    function: ExampleFunction,
    *,
    name: str | None = None,
    bounds: tuple[float, float] | None = None,
    higher_is_better: bool = True,
) -> Metric:
    """A metric that averages `function` over the examples.

    Its parameters name what it is given: ``prediction``, ``reference``, ``references``, ``text``,
    ``id`` or any field. Known `bounds` keep intervals inside them, and honest at their edge.
    """
    return FunctionMetric(
        name=name or getattr(function, "__name__", type(function).__name__),
        function=function,
        bounds=Scale(*bounds, "logit") if bounds else ANY_NUMBER,
        higher_is_better=higher_is_better,
    )


def as_metric(thing: object) -> Metric:
    if isinstance(thing, type) and issubclass(thing, Metric):
        thing = thing()
    if isinstance(thing, Metric):
        return thing if thing.name else replace(thing, name=type(thing).__name__)
    if callable(thing):
        return mean_of(thing)
    raise InputError(f"{thing!r} is not a metric", "Give a name, a function or a Metric.")


def load(address: str, folder: Path | None) -> Metric:
    """The metric at ``file.py:name`` or ``package.module:name``."""
    place, _, name = address.rpartition(":")
    try:
        if place.endswith(".py"):
            names = _run((folder or Path()).joinpath(place).resolve())
        else:
            names = vars(import_module(place))
    except (OSError, ModuleNotFoundError) as error:
        raise InputError(f"cannot load {address}: {error}", "Write it as file.py:name.") from error
    if name not in names:
        public = [known for known in names if not known.startswith("_")]
        raise InputError(f"{place} has no {name!r}", suggest(name, public))
    return as_metric(names[name])


@cache
def _run(path: Path) -> Mapping[str, object]:
    return run_path(str(path))
