from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer, echo

from textgauge.cli import options
from textgauge.cli.output import print_result

if TYPE_CHECKING:
    from textgauge.api.testset import TestSet

app = Typer(help="Keep a test set fresh, in frozen versions.", rich_markup_mode=None)


def _text(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning)


Folder = Annotated[Path, Argument(metavar="FOLDER", help="The test set.")]
Log = Annotated[str, Argument(metavar="LOG", help="A table of times and queries, or a glob.")]
Version = Annotated[str, _text("VERSION", "Or VERSION:regression.")]
Task = Annotated[str | None, _text("NAME", "What the cases are for, if that is misjudged.")]
Date = Annotated[str | None, _text("DAY", "What counts as today.")]
Days = Annotated[int, _text("N", "How many of the log's days count, up to today.")]
Seed = Annotated[int, _text("N", "Of the draw.")]
Column = Annotated[str | None, _text("COLUMN", "A name, or a position from 1.")]
Encoding = Annotated[str | None, _text("NAME", "The file's encoding, if misread.")]
Sheet = Annotated[str | None, _text("NAME", "The sheet of a workbook.")]


def log_reading(
    *,
    time_column: Column = None,
    text_column: Column = None,
    timezone: Annotated[
        str | None, _text("ZONE", "Of times that name none, such as Asia/Shanghai; UTC by default.")
    ] = None,
    date_order: Annotated[str | None, _text("ORDER", "dmy or mdy, for 04/01/2027.")] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """How to read a traffic log."""


def _set(folder: Path) -> "TestSet":
    from textgauge.api.testset import TestSet

    return TestSet(folder)


def releasing(
    *,
    add: Annotated[
        bool, Option("--add", help="Add the file's labelled rows to the latest version.")
    ] = False,
    preview: Annotated[bool, Option("--preview", help="Show the changes; store nothing.")] = False,
    message: Annotated[str, _text("TEXT", "Why, for the manifest.")] = "",
    task: Task = None,
    date: Date = None,
    reference_column: Column = None,
    id_column: Column = None,
    text_column: Column = None,
    label_separator: Annotated[str | None, _text("TEXT", "Between the labels in one cell.")] = None,
    reference_format: Annotated[str | None, _text("NAME", "The file's format, if misread.")] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """The options of release."""


@app.command()
@options.taking(releasing)
def release(
    folder: Folder,
    version: Annotated[str, Argument(metavar="VERSION", help="A new name, such as v202701.")],
    file: Annotated[str, Argument(metavar="FILE", help="A reference, in any task's format.")],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Freeze a version. FOLDER@VERSION then stands wherever a reference can."""
    print_result(_set(folder).release(version, file, **given), as_json)


@app.command()
def verify(folder: Folder, as_json: options.Json = False) -> None:
    """Exit with 2 if any version or record has changed."""
    print_result(_set(folder).verify(), as_json)


@app.command("list")
def history(
    folder: Folder,
    model: Annotated[str | None, _text("NAME", "Just this model's release record.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show the versions, and which model was judged on which."""
    print_result(_set(folder).list(model), as_json)


@app.command()
def diff(
    folder: Folder,
    old: Annotated[str | None, Argument(metavar="[OLD]", help="By default, the parent.")] = None,
    new: Annotated[str, Argument(metavar="[NEW]")] = "latest",
    as_json: options.Json = False,
) -> None:
    """Show what was added, removed, relabelled and moved."""
    print_result(_set(folder).diff(old, new), as_json)


@app.command()
def cases(
    folder: Folder,
    output: Annotated[Path, Argument(metavar="OUTPUT", help="An xlsx, CSV or JSONL file.")],
    version: Version = "latest",
    task: Task = None,
) -> None:
    """Write a version's cases, for a model to run on."""
    rows = _set(folder).cases(version, task=task, output=output)
    echo(f"Wrote {output}: {len(rows):,} rows", err=True)


def drawing(
    *,
    size: Annotated[int, _text("N", "How many queries.")] = 1000,
    days: Days = 30,
    by: Annotated[
        list[str] | None, _text("FIELD", "Follow the traffic's shares of it; repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, _text("FILE", "Training data, not to be repeated; repeatable.")
    ] = None,
    similarity: Annotated[float, _text("SHARE", "From here up, a query is a duplicate.")] = 0.8,
    seed: Seed = 0,
    task: Task = None,
    date: Date = None,
) -> None:
    """The options of refresh."""


@app.command()
@options.taking(drawing, log_reading)
def refresh(
    folder: Folder,
    log: Log,
    output: Annotated[
        Path, Argument(metavar="OUTPUT", help=".xlsx, .jsonl for Doccano, .json for Label Studio.")
    ],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Draw new queries from recent traffic, for labelling."""
    print_result(_set(folder).refresh(log, output, **given), as_json)


def judging(*, metrics: options.Metrics = None, unit: options.Unit = None) -> None:
    """What to measure."""


def recording(
    *,
    model: Annotated[str | None, _text("NAME", "By default, the file's name.")] = None,
    version: Version = "latest",
    pass_mark: Annotated[
        float | None, _text("SCORE", "From here on, by the first metric, a case is right.")
    ] = None,
    task: Task = None,
    date: Date = None,
) -> None:
    """The options of record."""


@app.command()
@options.taking(recording, judging, options.inference, options.reading)
def record(
    folder: Folder,
    prediction: Annotated[str, Argument(metavar="PREDICTION", help="The model's answers.")],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Score a model, and note which cases it got right."""
    print_result(_set(folder).record(prediction, **given), as_json)


def ageing(
    *,
    days: Annotated[int, _text("N", "How long a case must have been solved or unsolved.")] = 90,
    release: Annotated[str | None, _text("VERSION", "Apply the preview, as this version.")] = None,
    retire_unsolved: Annotated[
        bool, Option("--retire-unsolved", help="Also take the never-passed cases out of the core.")
    ] = False,
    review: Annotated[Path | None, _text("FILE", "Write those for label review.")] = None,
    prediction: Annotated[str | None, _text("FILE", "Preview this model's metrics too.")] = None,
    date: Date = None,
) -> None:
    """The options of age."""


@app.command()
@options.taking(ageing, judging, options.inference, options.reading)
def age(
    folder: Folder,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Preview moving solved cases to the regression set, and list the unsolved."""
    print_result(_set(folder).age(**given), as_json)


def examining(
    *,
    version: Annotated[str, _text("VERSION", "The one to examine.")] = "latest",
    days: Days = 30,
    by: Annotated[
        list[str] | None, _text("FIELD", "By default, all that the set and the log share.")
    ] = None,
    seed: Seed = 0,
    date: Date = None,
) -> None:
    """The options of rot."""


@app.command()
@options.taking(examining, log_reading)
def rot(
    folder: Folder,
    log: Annotated[str | None, Argument(metavar="[LOG]", help="Recent traffic.")] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Show the set's age, and how far it has drifted from recent traffic."""
    print_result(_set(folder).rot(log, **given), as_json)


@app.command()
@options.taking(judging, options.inference, options.reading)
def split(
    folder: Folder,
    old: Annotated[str, Argument(metavar="OLD", help="The earlier version.")],
    baseline: Annotated[str, Argument(metavar="BASELINE", help="The predictions on it.")],
    new: Annotated[str, Argument(metavar="NEW", help="The later version.")],
    candidate: Annotated[str, Argument(metavar="CANDIDATE", help="The predictions on that.")],
    task: Task = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Split a change of score into the model's part and the test set's."""
    print_result(_set(folder).split(old, baseline, new, candidate, task=task, **given), as_json)
