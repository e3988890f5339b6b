from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from textgauge.cli import options
from textgauge.cli.output import print_json


@options.taking(options.evaluation, options.inference, options.reading)
def command(
    task: options.Task,
    prediction: Annotated[
        str,
        Argument(metavar="PREDICTION", help="A file, a folder or glob of shards, or - for a pipe."),
    ],
    as_json: options.Json = False,
    per_example: Annotated[
        Path | None, Option(metavar="FILE", help="Write each example's scores: xlsx, CSV or JSONL.")
    ] = None,
    **given: Any,
) -> None:
    """Score one system, each score with its interval."""
    from textgauge.api.score import score

    run = score(task, prediction=prediction, **given)
    if per_example:
        from textgauge.formats.sheets import write_table

        write_table(run.per_example(), per_example)
    if as_json:
        print_json(run.to_dict())
    else:
        from textgauge.report.terminal import layout, scores

        layout.show(scores.view(run.result))
