from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Typer

app = Typer(help="Get labels that can be trusted, and spot-check real traffic.")


@app.command()
def check(guideline: Annotated[Path, Argument(metavar="GUIDELINE")]) -> None:
    """Check a guideline file."""
    from textgauge.annotation.guideline import Guideline
    from textgauge.report.terminal import layout

    problems = list(Guideline.read(guideline).problems())
    layout.show([layout.text(line) for line in problems or ["The guideline is complete."]])
    raise Exit(bool(problems))
