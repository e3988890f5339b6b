from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from textgauge.cli import options
from textgauge.cli.output import print_json, print_result

if TYPE_CHECKING:
    from textgauge.api.study import Study
    from textgauge.core.notes import Note
    from textgauge.study.collecting import Receipt

app = Typer(help="Have people rate generated text, double-blind.")

Folder = Annotated[Path, Argument(metavar="FOLDER", help="The study's folder.")]
Rater = Annotated[str, Argument(metavar="RATER")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why; it is kept in the study's record.")]
Unfinished = Annotated[bool, Option("--unfinished", help="Unblind before the study is finished.")]


def _option(metavar: str, meaning: str, *spellings: str) -> Any:
    return Option(*spellings, metavar=metavar, help=meaning)


def _design(
    *,
    reference: Annotated[
        list[Path] | None, _option("FILE", "The reference; repeatable.", "--reference", "-r")
    ] = None,
    source: Annotated[
        Path | None, _option("FILE", "The systems' inputs, if they stand apart.")
    ] = None,
    cases: Annotated[int, _option("N", "Cases in the main round.")] = 50,
    raters: Annotated[int, _option("N", "How many raters.")] = 3,
    rater: Annotated[list[str] | None, _option("NAME", "Or each rater's name; repeatable.")] = None,
    criteria: Annotated[
        list[str] | None,
        _option(
            "NAME[:QUESTION]",
            "In place of fluency, relevance and factuality; repeatable.",
            "--criterion",
        ),
    ] = None,
    scale: Annotated[str, _option("LOW-HIGH", "The scores, within 0-10.")] = "1-5",
    calibration: Annotated[int, _option("N", "Cases in each calibration round; 0 for none.")] = 50,
    discuss_under: Annotated[float, _option("KAPPA", "A pair under this talks it through.")] = 0.7,
    admit_from: Annotated[float, _option("KAPPA", "From here up a rater is admitted.")] = 0.8,
    known: Annotated[
        Path | None, _option("FILE", "Outputs with an expert's scores, to plant.")
    ] = None,
    language: Annotated[str, _option("en|zh", "Of the packets.")] = "en",
    packet: Annotated[str, _option("html|xlsx|both", "What each rater gets.")] = "both",
    guide: Annotated[str | None, _option("TEXT", "Your own instructions to raters.")] = None,
    show_reference: Annotated[bool, Option("--show-reference", help="Beside the input.")] = False,
    seed: Annotated[int, _option("N", "For the sample.")] = 0,
    prediction_column: Annotated[str | None, _option("COLUMN", "What holds the outputs.")] = None,
    reference_column: Annotated[str | None, _option("COLUMN", "What holds the reference.")] = None,
    id_column: Annotated[str | None, _option("COLUMN", "What holds the id.")] = None,
    text_column: Annotated[str | None, _option("COLUMN", "What holds the input.")] = None,
    encoding: Annotated[str | None, _option("NAME", "The files' encoding, if misread.")] = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook.")] = None,
) -> None:
    """The options of `Study.new`."""


@app.command()
@options.taking(_design)
def new(
    folder: Folder,
    systems: Annotated[list[Path], Argument(metavar="SYSTEM...", help="Each system's outputs.")],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Sample the cases, and write each rater's first packet."""
    from textgauge.api.study import Study

    given["raters"] = given.pop("rater") or given["raters"]
    study = Study.new(folder, systems, **given)
    _report(study, as_json, notes=study.notes)


@app.command()
def status(folder: Folder, as_json: options.Json = False) -> None:
    """Say who owes what, and what comes next."""
    _report(_study(folder), as_json)


@app.command()
def collect(
    folder: Folder,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Returned files, or a folder.")],
    replace: Annotated[
        bool, Option("--replace", help="Let changed scores replace stored ones.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Store the ratings that raters sent back."""
    study = _study(folder)
    _report(study, as_json, receipts=study.collect(*files, replace=replace))


@app.command("next")
def next_round(
    folder: Folder,
    again: Annotated[bool, Option("--again", help="Calibrate everyone once more.")] = False,
    as_json: options.Json = False,
) -> None:
    """Close the round, and write the next one's packets."""
    study = _study(folder)
    _report(study, as_json, written=study.next(again=again))


@app.command()
def admit(folder: Folder, rater: Rater, reason: Reason = "", as_json: options.Json = False) -> None:
    """Keep a rater who failed a check. The result will say so."""
    study = _study(folder)
    study.admit(rater, reason)
    _report(study, as_json)


@app.command()
def drop(folder: Folder, rater: Rater, reason: Reason = "", as_json: options.Json = False) -> None:
    """Go on without a rater."""
    study = _study(folder)
    study.drop(rater, reason)
    _report(study, as_json)


@app.command()
def result(
    folder: Folder,
    output: Annotated[
        Path | None,
        _option("FILE", "Also write every rating: .xlsx, .csv or .jsonl.", "--output", "-o"),
    ] = None,
    confidence: Annotated[float, _option("SHARE", "Of the intervals.")] = 0.95,
    unfinished: Unfinished = False,
    as_json: options.Json = False,
) -> None:
    """Unblind: means, differences and agreement."""
    study = _study(folder)
    if output:
        study.ratings(output, unfinished=unfinished)
    print_result(study.result(unfinished=unfinished, confidence=confidence), as_json)


@app.command()
def correlate(
    folder: Folder,
    metrics: options.Metrics = None,
    judge: Annotated[
        list[Path] | None,
        _option(
            "FILE", "A model judge's scores by id and system; or repeat it for each system in turn."
        ),
    ] = None,
    judge_column: Annotated[list[str] | None, _option("COLUMN", "Its scores; repeatable.")] = None,
    unfinished: Unfinished = False,
    as_json: options.Json = False,
) -> None:
    """Show how well metrics or a model judge track the raters."""
    found = _study(folder).correlate(
        metrics, judge=judge, judge_column=judge_column, unfinished=unfinished
    )
    print_result(found, as_json)


def _study(folder: Path) -> "Study":
    from textgauge.api.study import Study

    return Study(folder)


def _report(
    study: "Study",
    as_json: bool,
    *,
    receipts: Sequence["Receipt"] = (),
    written: Sequence[Path] = (),
    notes: Sequence["Note"] = (),
) -> None:
    """What the command did, and where the study now stands."""
    progress = study.status()
    if as_json:
        done = {"collected": list(map(vars, receipts)), "written": written, "notes": notes}
        print_json(progress.to_dict() | done)
    else:
        from textgauge.report.terminal import layout
        from textgauge.report.terminal.study import done_view

        layout.show([*done_view(receipts, written, notes), *progress.view()])
