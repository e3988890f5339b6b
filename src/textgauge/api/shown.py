"""What every result can do: print as the command's table, in a terminal or a notebook."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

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
