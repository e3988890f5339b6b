from pathlib import Path
from typing import Annotated

from typer import Option

from textgauge.cli.commands.gate import USUAL_PROJECT, Project


def command(
    project: Project = USUAL_PROJECT,
    task: Annotated[str | None, Option("--task", metavar="TASK", help="If misjudged.")] = None,
    reference: Annotated[
        list[Path] | None,
        Option("--reference", "-r", metavar="FILE", help="The reference; repeat for several."),
    ] = None,
    baseline: Annotated[Path | None, Option(metavar="FILE", help="The old system's.")] = None,
    candidate: Annotated[
        Path | None, Option(metavar="FILE", help="The new system's. Without it, files are sought.")
    ] = None,
) -> None:
    """Look at your files, and write a commented project file."""
    from textgauge.api.init import init

    written = init(project, task=task, reference=reference, baseline=baseline, candidate=candidate)
    print(f"Wrote {written}. Fill in its targets, then run textgauge gate or textgauge report.")
