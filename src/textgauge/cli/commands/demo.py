from pathlib import Path
from typing import Annotated

from typer import Option

from textgauge.cli.commands.report import USUAL_REPORT, Language


def command(
    language: Language = None,
    copy_to: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Also copy the example into a new folder, to try things on."),
    ] = None,
) -> None:
    """Evaluate the bundled example, and write its report into the current folder."""
    from textgauge.api.demo import demo

    demo(USUAL_REPORT, language=language, copy_to=copy_to)
