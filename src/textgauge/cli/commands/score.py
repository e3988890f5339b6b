from pathlib import Path
from typing import Annotated, Any

from typer import Option

from textgauge.cli import options
from textgauge.cli.output import check_not_input, print_result


@options.taking(options.evaluation, options.inference, options.reading)
def command(
    task: options.Task,
    prediction: options.Prediction,
    by: options.By = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
    per_example: Annotated[
        Path | None, Option(metavar="FILE", help="Write each example's scores: xlsx, CSV or JSONL.")
    ] = None,
    diagnose: Annotated[
        bool, Option("--diagnose", help="Sort the errors into kinds, and price each.")
    ] = False,
    discover: Annotated[bool, Option("--discover", help="Search for weak slices.")] = False,
    scheduler: options.Scheduler = None,
    **given: Any,
) -> None:
    """Score one system, each score with its interval."""
    from textgauge.api.score import score

    check_not_input(per_example, prediction, given["meta"], *given["reference"] or ())
    run = score(
        task,
        prediction=prediction,
        by=by,
        unit=unit,
        scheduler=scheduler,
        diagnose=diagnose,
        discover=discover,
        **given,
    )
    if per_example:
        from textgauge.formats.sheets import write_table

        write_table(run.per_example(), per_example)
    print_result(run, as_json)
