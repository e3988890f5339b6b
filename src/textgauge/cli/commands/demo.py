import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from textgauge.cli.commands.report import USUAL_REPORT, Language

EXAMPLE = Path(__file__).parents[2] / "example"
_OPENING = (
    "A legal-tech team has new versions of four text models. Are they ready?\n"
    "Its targets are in textgauge.toml. The data is synthetic and model-labelled."
)
_CLOSING = """
Open it in a browser: a dashboard, the diagnosis with bad cases, and what to do next.

  textgauge demo --language zh       the report in Chinese
  textgauge demo --copy-to example   a copy of these files, to try things on
  textgauge init                     start a project from your own files"""


def command(
    language: Language = None,
    copy_to: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Also copy the example into a new folder, to try things on."),
    ] = None,
) -> None:
    """Evaluate the bundled example, and write its report into the current folder."""
    from textgauge.api.report import build_report
    from textgauge.report.terminal.layout import show

    if copy_to:
        shutil.copytree(EXAMPLE, copy_to, copy_function=shutil.copyfile)
    print(_OPENING, end="\n\n", flush=True)
    show(build_report(EXAMPLE, output=USUAL_REPORT, language=language, history=False).view())
    print(_CLOSING)
