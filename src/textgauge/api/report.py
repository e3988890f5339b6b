"""A project's report, and the ways to deliver it."""

import json
from collections.abc import Iterable
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from textgauge import __version__
from textgauge.api.arguments import several
from textgauge.api.shown import Shown
from textgauge.core.errors import InputError, TextgaugeError, listing, suggest
from textgauge.core.notes import Language
from textgauge.formats.atomic import replacing
from textgauge.project.actions import Action
from textgauge.project.file import USUAL_NAME, read_project
from textgauge.project.gate import Verdict
from textgauge.project.review import Review, review
from textgauge.report import forms, sentences, tasks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from textgauge.report.terminal.layout import View

Place = str | PathLike[str]

_SUFFIXES = (".html", ".htm", ".md", ".json")
_ACTIONS_PRINTED = 3


class Report(Shown):
    """What `build_report` returns."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self.written: list[Path] = []

    @property
    def verdict(self) -> Verdict:
        return self.review.judgement.verdict

    @property
    def actions(self) -> list[Action]:
        return list(self.review.actions)

    @cached_property
    def html(self) -> str:
        return forms.html(self.review, __version__)

    @property
    def markdown(self) -> str:
        return forms.text("report.md", self.review)

    def figures(self) -> dict[str, "Figure"]:
        """Each plot as a new Matplotlib figure, by a name such as ``topics/confusion``."""
        from textgauge.report.figures import plots_of

        return {
            plot.name: plot.figure
            for name in self.review.evaluations
            for plot in plots_of(self.review, name)
        }

    def save(self, path: Place) -> None:
        """Write the form that the suffix names: .html, .md or .json."""
        match _suffix(path):
            case ".md":
                content = self.markdown
            case ".json":
                content = json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False, indent=2)
            case _:
                content = self.html
        with replacing(Path(path)) as file:
            file.write(content.encode())
        self.written.append(Path(path))

    def deliver(self, *, mail: bool = False, wandb: bool = False) -> None:
        """Send it as the project's ``[mail]`` table says, and log it to Weights & Biases.

        Raises:
            TextgaugeError: A delivery failed. The other was still tried.
        """
        from textgauge.report.mail import send
        from textgauge.report.wandb import log

        failures = []
        for wanted, hand_over in [(mail, send), (wandb, log)]:
            try:
                if wanted:
                    hand_over(self.review, self.html)
            except TextgaugeError as error:
                failures.append(str(error))
        if failures:
            kept = [f"The report is in {path}." for path in self.written[:1]]
            raise TextgaugeError("\n".join([*failures, *kept]))

    def to_dict(self) -> dict[str, Any]:
        return self.review.to_dict()

    def view(self) -> "View":
        from textgauge.report.terminal import gate, layout

        todo = [tasks.describe(a, self.review, "en") for a in self.actions if not a.closed]
        return [
            *gate.dashboard(self.review.judgement, sentences.dashboard(self.review, "en")),
            *gate.next_steps(todo[:_ACTIONS_PRINTED]),
            *layout.notes(self.review.notes),
            *([layout.text(f"Wrote {listing(self.written)}", "bold")] if self.written else []),
        ]

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 760px; border: 0"
        return f'<iframe srcdoc="{escape(self.html)}" style="{style}"></iframe>'


def build_report(
    project: Place = USUAL_NAME,
    *,
    output: Place | Iterable[Place] | None = None,
    language: str | None = None,
    history: bool = True,
) -> Report:
    """Measure, judge and diagnose a project, and propose what to do next.

    Args:
        project: The project file, or its folder.
        output: Files to write: .html, .md or .json.
        language: ``en`` or ``zh``. By default, the project's.
        history: Read the project's history for trends and open actions, and add this run to it.

    Raises:
        InputError: The project file or the data is wrong.
    """
    paths: list[Place] = several(output)
    for path in paths:
        _suffix(path)
    if language not in {None, *get_args(Language)}:
        raise InputError(
            f"there is no language {language!r}", suggest(str(language), get_args(Language))
        )
    settings = read_project(project)
    settings = settings.model_copy(update={"language": language or settings.language})
    report = Report(review(settings, history=history))
    for path in paths:
        report.save(path)
    return report


def _suffix(path: Place) -> str:
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(
            "a report has no such form", "End the name in .html, .md or .json.", file=path
        )
    return suffix
