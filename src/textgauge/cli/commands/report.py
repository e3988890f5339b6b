from pathlib import Path
from typing import Annotated

from typer import Option

from textgauge.cli import options
from textgauge.cli.commands.gate import USUAL_PROJECT, Project
from textgauge.cli.output import print_result

Language = Annotated[str | None, Option(metavar="en|zh", help="The report's language.")]
USUAL_REPORT = Path("textgauge-report.html")


def command(
    project: Project = USUAL_PROJECT,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"An .html, .md or .json file; repeatable. By default, {USUAL_REPORT}.",
        ),
    ] = None,
    language: Language = None,
    as_json: options.Json = False,
    history: Annotated[bool, Option(help="Read the project's history, and add to it.")] = True,
    mail: Annotated[bool, Option("--mail", help="Send it to the addresses under [mail].")] = False,
    wandb: Annotated[bool, Option("--wandb", help="Log it to Weights & Biases.")] = False,
) -> None:
    """Write the report: dashboard, diagnosis and actions, in one HTML file."""
    from textgauge.api.report import build_report

    written = output or [USUAL_REPORT]
    report = build_report(project, output=written, language=language, history=history)
    print_result(report, as_json)
    report.deliver(mail=mail, wandb=wandb)
