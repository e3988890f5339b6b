"""Hold a project to its targets."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textgauge.api.shown import Shown
from textgauge.formats.atomic import replacing
from textgauge.project.file import USUAL_NAME, read_project
from textgauge.project.gate import Judgement, Verdict, run_gate
from textgauge.project.lights import Check

if TYPE_CHECKING:
    from textgauge.report.terminal.layout import View


class Gate(Shown):
    """What `gate` returns. It is true only if every light is green."""

    def __init__(self, judgement: Judgement) -> None:
        self.judgement = judgement

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def targets(self) -> tuple[Check, ...]:
        return self.judgement.checks

    def assert_passes(self) -> None:
        """Fail the calling test, with every light and its reason, unless all are green."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(f"the gate's verdict is {self.verdict}\n{self!r}")

    def to_dict(self) -> dict[str, Any]:
        return self.judgement.to_dict()

    def view(self) -> "View":
        from textgauge.report.terminal import gate

        return gate.view(self.judgement)


def gate(
    project: str | PathLike[str] = USUAL_NAME,
    *,
    junit: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
) -> Gate:
    """Give each target of a project a light. In pytest: ``tg.gate().assert_passes()``.

    Args:
        project: The project file, or its folder.
        junit: A file to write JUnit XML to.
        markdown: A file to write a summary for a pull request to.

    Raises:
        InputError: The project file or the data is wrong, or there is no target.
    """
    judgement = run_gate(read_project(project))
    if junit:
        from textgauge.report.junit import junit as as_junit

        with replacing(Path(junit)) as file:
            file.write(as_junit(judgement))
    if markdown:
        from textgauge.report.forms import summary

        with replacing(Path(markdown)) as file:
            file.write(summary(judgement).encode())
    return Gate(judgement)
