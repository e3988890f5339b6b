from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from textgauge.cli import options
from textgauge.cli.output import print_result

Project = Annotated[Path, Argument(metavar="[PROJECT]", help="The project file, or its folder.")]
USUAL_PROJECT = Path("textgauge.toml")
EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


def command(
    project: Project = USUAL_PROJECT,
    as_json: options.Json = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write a summary for a pull request.")
    ] = None,
) -> None:
    """Give each target a light, and exit 0 (passed), 1 (failed) or 3 (inconclusive)."""
    from textgauge.api.gate import gate

    judged = gate(project, junit=junit, markdown=markdown)
    print_result(judged, as_json)
    raise Exit(EXIT_STATUS[judged.verdict])
