"""What every result can do: print as the command's table, in a terminal or a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textgauge.core.notes import Note

if TYPE_CHECKING:
    from textgauge.report.terminal.layout import View


class Shown(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The shape of the command's ``--json``."""

    @abstractmethod
    def view(self) -> "View":
        """The pieces of the command's output."""

    def __repr__(self) -> str:
        from textgauge.report.terminal.layout import as_text

        return as_text(self.view())

    def _repr_html_(self) -> str:
        from textgauge.report.terminal.layout import as_html

        return as_html(self.view())


class Answer[T](Shown):
    """A plain `result`, whose attributes it also has. Printed, it is the command's output."""

    def __init__(self, result: T) -> None:
        self.result = result

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "result"), name)

    def to_dict(self) -> dict[str, Any]:
        return dict(_plain(self.result))

    def view(self) -> "View":
        # The results of each workflow are drawn by the terminal module of its name.
        workflow = type(self.result).__module__.split(".")[1]
        return list(import_module(f"textgauge.report.terminal.{workflow}").view(self.result))


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, Note | Path | date):
        return str(value)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return _plain(vars(value))
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    return [_plain(entry) for entry in value] if isinstance(value, list | tuple) else value
