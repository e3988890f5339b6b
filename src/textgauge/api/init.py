"""Start a project."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from textgauge.api.arguments import several
from textgauge.core.errors import InputError
from textgauge.core.tasks import scored_task
from textgauge.project.draft import draft
from textgauge.project.file import USUAL_NAME, project_path
from textgauge.project.survey import Files, survey, understand
from textgauge.report.pages import render

Place = str | PathLike[str]


def init(
    project: Place = USUAL_NAME,
    *,
    task: str | None = None,
    reference: Place | Iterable[Place] | None = None,
    baseline: Place | None = None,
    candidate: Place | None = None,
) -> Path:
    """Write a commented project file for the files that are named, or else for those that are
    found in the project's folder and in the folders in it. Nothing is overwritten.

    Raises:
        InputError: The file exists, or no predictions can be found or read.
    """
    path, known = project_path(project), None if task is None else scored_task(task)
    if path.exists():
        raise InputError("this file exists already", "Edit it, or name another.", file=path)
    references: list[Place] = several(reference)
    if baseline and not candidate:
        raise InputError("there is no candidate", "Name its predictions with --candidate.")
    if candidate or references:
        files = Files(
            candidate=Path(candidate) if candidate else None,
            baseline=Path(baseline) if baseline else None,
            references=list(map(Path, references)),
        )
        found = [(files, understand(files, known))]
    elif not (found := list(survey(path.parent, known))):
        raise InputError(
            "no predictions with a matching reference were found",
            "Name them: textgauge init --task TASK --reference FILE --candidate FILE",
            file=path.parent.resolve(),
        )
    drafts = [draft(files, examples, path.parent) for files, examples in found]
    content = render(
        "project.toml", "zh" if any(d.chinese for d in drafts) else "en", drafts=drafts
    )
    with path.open("x", encoding="utf-8") as file:
        file.write(content)
    return path
