from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import textgauge as tg
from textgauge.cli import options
from textgauge.cli.commands.agree import rater_reading
from textgauge.cli.output import print_result

app = Typer(help="Get labels that can be trusted, and spot-check traffic.", rich_markup_mode=None)

CHECK_FAILED = 1


def _text(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning)


def _output(meaning: str) -> Any:
    return _text("FILE", meaning, "--output", "-o")


Files = Annotated[
    list[str],
    Argument(metavar="FILE...", help="The annotators' work, in any form that agree reads."),
]
ForLabelling = Annotated[Path, _output(".xlsx, .csv, .jsonl for Doccano, .json for Label Studio.")]
Table = Annotated[Path, _output(".xlsx, .csv or .jsonl.")]
Replace = Annotated[bool, Option("--replace", help="Write over the output, if it exists.")]
Guideline = Annotated[Path | None, _text("FILE", "The guideline, whose labels can be chosen.")]
Rulings = Annotated[list[Path] | None, _text("FILE", "A sheet with rulings; repeatable.")]
Meta = Annotated[str | None, _text("FILE", "The texts and fields, if they stand apart.")]
Seed = Annotated[int, _text("N", "Of the draw.")]
Column = Annotated[str | None, _text("COLUMN", "A name, or a position from 1.")]
Encoding = Annotated[str | None, _text("NAME", "The file's encoding, if misread.")]
Sheet = Annotated[str | None, _text("NAME", "The sheet of a workbook.")]


def _writing(*, replace: Replace = False) -> None:
    """What every command that writes a file takes."""


@app.command()
@options.taking(rater_reading)
def check(
    guideline: Annotated[Path, Argument(metavar="GUIDELINE", help="A TOML file.")],
    data: Annotated[list[str] | None, Argument(metavar="[DATA]...", help="Labelled files.")] = None,
    task: Annotated[str | None, _text("NAME", "Read the data as this task's reference.")] = None,
    label_separator: Annotated[str | None, _text("TEXT", "With --task, between labels.")] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Check a guideline, and that the data uses only its labels. Exit with 1 if not."""
    checked = tg.check_guideline(
        guideline, *data or (), task=task, label_separator=label_separator, **given
    )
    print_result(checked, as_json)
    if not checked.passed:
        raise Exit(CHECK_FAILED)


def _sampling(
    *,
    share: Annotated[float, _text("SHARE", "Of the items.")] = 0.05,
    seed: Seed = 0,
    guideline: Guideline = None,
    id_column: Column = None,
    text_column: Column = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """The options of sample."""


@app.command()
@options.taking(_sampling, _writing)
def sample(
    task: options.Task,
    items: Annotated[str, Argument(metavar="ITEMS", help="Ids and texts, labelled or not.")],
    output: ForLabelling,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Draw the items that a second annotator labels too."""
    print_result(tg.double_sample(task, items, output, **given), as_json)


def _adjudicating(*, rulings: Rulings = None, guideline: Guideline = None) -> None:
    """The options of disagreements and merge."""


@app.command()
@options.taking(_adjudicating, _writing, rater_reading)
def disagreements(files: Files, output: Table, as_json: options.Json = False, **given: Any) -> None:
    """Write the open disagreements to a sheet for an expert."""
    print_result(tg.disagreements(*files, output=output, **given), as_json)


@app.command()
@options.taking(_adjudicating, _writing, rater_reading)
def merge(
    files: Files,
    output: Table,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Leave out the items that await a ruling.")
    ] = False,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Merge the annotations and the expert's rulings into a gold file."""
    print_result(tg.merge_rulings(*files, output=output, unfinished=unfinished, **given), as_json)


def _proposing(
    *,
    guideline: Annotated[Path | None, _text("FILE", "Skip the texts that it has.")] = None,
    baseline: Annotated[str | None, _text("FILE", "Only what regressed against it.")] = None,
    limit: Annotated[int, _text("N", "How many proposals.")] = 20,
    days: Annotated[int, _text("N", "How many of the data's last days count.")] = 14,
    time_column: Column = None,
    date_order: Annotated[str | None, _text("ORDER", "dmy or mdy, for 04/01/2027.")] = None,
) -> None:
    """The options of boundary."""


@app.command()
@options.taking(options.evaluation, _proposing, _writing, options.reading)
def boundary(
    task: options.Task,
    prediction: options.Prediction,
    output: Annotated[Path, _output("A TOML file, to edit and append to the guideline.")],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Propose recent bad cases as boundary cases for the guideline."""
    print_result(tg.boundary_cases(task, prediction, output, **given), as_json)


def _suggesting(
    *,
    meta: Meta = None,
    guideline: Guideline = None,
    limit: Annotated[int | None, _text("N", "Only the N least confident.")] = None,
) -> None:
    """The options of preannotate."""


@app.command()
@options.taking(_suggesting, _writing, options.reading)
def preannotate(
    task: options.Task,
    prediction: options.Prediction,
    output: ForLabelling,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Export predictions, or with --format snorkel rules' votes, least confident first."""
    print_result(tg.preannotate(task, prediction, output, **given), as_json)


def _drawing(
    *,
    meta: Meta = None,
    size: Annotated[int, _text("N", "How many rows.")] = 200,
    by: Annotated[str | None, _text("FIELD", "Stratify by it, in place of the label.")] = None,
    seed: Seed = 0,
) -> None:
    """The options of spot-check."""


@app.command()
@options.taking(_drawing, _writing, options.reading)
def spot_check(
    task: options.Task,
    prediction: options.Prediction,
    output: Table,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Draw real traffic, by predicted label, to be marked right or wrong."""
    print_result(tg.spot_check(task, prediction, output, **given), as_json)


@app.command()
def estimate(
    marked: Annotated[Path, Argument(metavar="SHEET", help="A marked spot check.")],
    confidence: Annotated[float, _text("SHARE", "Of the intervals.")] = 0.95,
    encoding: Encoding = None,
    sheet: Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Estimate from the marks what share of the traffic is right."""
    found = tg.spot_check_estimate(marked, confidence=confidence, encoding=encoding, sheet=sheet)
    print_result(found, as_json)
