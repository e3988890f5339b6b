"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from textgauge.core.tasks import SCORED_TASKS

Task = Annotated[
    str,
    Argument(
        metavar="TASK", help=f"{', '.join(SCORED_TASKS)}.", autocompletion=lambda: SCORED_TASKS
    ),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Metrics = Annotated[
    list[str] | None,
    Option("--metric", "-m", metavar="METRIC", help="Such as bleu or ndcg@10; repeatable."),
]
By = Annotated[
    list[str] | None,
    Option(
        metavar="FIELD",
        help="Slice by a field, by a*b, or by length, script, digits, abbreviations,"
        " terms(file=F) or unknown_words(file=F); repeatable.",
    ),
]
Unit = Annotated[
    str | None, Option(metavar="FIELD", help="What is independent: the document, the user.")
]
Prediction = Annotated[
    str, Argument(metavar="PREDICTION", help="A file, a folder or glob of shards, or - for a pipe.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Score the shards on this Dask cluster.")
]


def _text(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning)


def evaluation(
    *,
    reference: Annotated[
        list[Path] | None,
        Option("--reference", "-r", metavar="FILE", help="The reference; repeat for several."),
    ] = None,
    metrics: Metrics = None,
    meta: Annotated[str | None, _text("FILE", "More fields, to slice and cluster by.")] = None,
) -> None:
    """What to measure."""


def inference(
    *,
    interval: Annotated[
        str | None, _text("METHOD", "auto (default), jackknife or bootstrap.")
    ] = None,
    no_interval: Annotated[bool, Option("--no-interval", help="Skip the intervals.")] = False,
    confidence: Annotated[
        float | None, _text("SHARE", "Of the intervals; 0.95 by default.")
    ] = None,
    resamples: Annotated[
        int | None, _text("N", "For the bootstrap and the permutation test.")
    ] = None,
    seed: Annotated[int | None, _text("N", "For the same; 0 by default.")] = None,
) -> None:
    """The fields of `Inference`."""


def reading(
    *,
    prediction_column: Annotated[
        str | None, _text("COLUMN", "A name, or a position from 1.")
    ] = None,
    reference_column: Annotated[str | None, _text("COLUMN", "The same, for the reference.")] = None,
    id_column: Annotated[str | None, _text("COLUMN", "The same, for the id.")] = None,
    text_column: Annotated[str | None, _text("COLUMN", "The same, for the system's input.")] = None,
    format: Annotated[str | None, _text("NAME", "The prediction's format, if misread.")] = None,  # noqa: A002
    reference_format: Annotated[str | None, _text("NAME", "The same, for the reference.")] = None,
    encoding: Annotated[str | None, _text("NAME", "The files' encoding, if misread.")] = None,
    sheet: Annotated[str | None, _text("NAME", "The sheet of a workbook.")] = None,
    ignore_case: Annotated[
        bool, Option("--ignore-case", help="Spam and spam are one label.")
    ] = False,
    keep_reasoning: Annotated[
        bool, Option("--keep-reasoning", help="Score <think> blocks too.")
    ] = False,
    threshold: Annotated[
        float | None, _text("SCORE", "A score from here up gives the label.")
    ] = None,
    positive_label: Annotated[
        str | None, _text("LABEL", "The label of a single score column.")
    ] = None,
    label_separator: Annotated[str | None, _text("TEXT", "Between the labels in one cell.")] = None,
    labels: Annotated[
        list[str] | None,
        Option("--labels", metavar="LABEL", help="The label of each matrix column; repeatable."),
    ] = None,
) -> None:
    """The fields of `Reading`."""


def taking[Command: Callable[..., None]](
    *groups: Callable[..., None],
) -> Callable[[Command], Command]:
    """Give a command these groups' options, which reach it as its ``**options``."""

    def extend(command: Command) -> Command:
        # What to measure comes first in the help, then the command's own options.
        sources: list[Callable[..., None]] = [*groups[:1], command, *groups[1:]]
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for function in sources
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind is not parameter.VAR_KEYWORD
        ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend
