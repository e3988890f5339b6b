from typing import Annotated, Any

from typer import Argument, Option

from textgauge.cli import options
from textgauge.cli.output import print_result


def rater_reading(
    *,
    order: Annotated[
        list[str] | None,
        Option(metavar="LABELS", help="A scale's labels from low to high, such as bad,fair,good."),
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label that means no rating; repeatable.")
    ] = None,
    raters: Annotated[
        list[str] | None,
        Option("--rater", metavar="NAME", help="Read only these raters, or columns; repeatable."),
    ] = None,
    item_column: Annotated[
        list[str] | None,
        Option(
            "--item-column",
            "--id-column",
            metavar="COLUMN",
            help="What names the item; repeat if it takes several columns.",
        ),
    ] = None,
    rater_column: Annotated[
        str | None, Option(metavar="COLUMN", help="What names the rater.")
    ] = None,
    label_column: Annotated[
        str | None,
        Option(metavar="COLUMN", help="What holds the label; or Label Studio's question."),
    ] = None,
    ignore_case: Annotated[
        bool, Option("--ignore-case", help="Spam and spam are one label.")
    ] = False,
    format: Annotated[  # noqa: A002
        str | None,
        Option(metavar="NAME", help="long, wide or snorkel, or a file format, if misread."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The files' encoding, if misread.")
    ] = None,
    sheet: Annotated[
        list[str] | None, Option(metavar="NAME", help="A workbook's sheet; or repeat, one a rater.")
    ] = None,
) -> None:
    """The fields of `RaterReading`."""


@options.taking(rater_reading, options.inference)
def command(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="A table of ratings, an export, or one file per rater."),
    ],
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric", "-m", metavar="METRIC", help="Such as cohen_kappa or alpha; repeatable."
        ),
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Slice by a field; repeatable.")
    ] = None,
    unit: Annotated[
        str | None, Option(metavar="FIELD", help="What is independent, if more than one item.")
    ] = None,
    good: Annotated[float, Option(metavar="SCORE", help="From here up agreement is good.")] = 0.8,
    unusable: Annotated[float, Option(metavar="SCORE", help="Under this it is unusable.")] = 0.6,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Measure how well annotators agree: overall, per pair and per label."""
    from textgauge.api.agree import agree

    run = agree(*files, metrics=metrics, by=by, unit=unit, good=good, unusable=unusable, **given)
    print_result(run, as_json)
