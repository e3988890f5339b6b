from typing import Annotated, Any

from typer import Argument, Option

from textgauge.cli import options
from textgauge.cli.output import print_result


def design(
    *,
    by: options.By = None,
    unit: options.Unit = None,
    unpaired: Annotated[
        bool, Option("--unpaired", help="The systems saw different users, as in a live A/B test.")
    ] = False,
    split: Annotated[
        float, Option(metavar="SHARE", help="If unpaired, the candidate's intended share.")
    ] = 0.5,
    shared: Annotated[
        bool, Option("--shared", help="On different references, compare the common examples.")
    ] = False,
    test: Annotated[
        str | None, Option(metavar="METHOD", help="permutation (default), t or bootstrap.")
    ] = None,
    min_units: Annotated[
        int, Option(metavar="N", help="A stratum with fewer is marked as not enough data.")
    ] = 500,
    diagnose: Annotated[bool, Option(help="Sort each system's errors into kinds.")] = True,
    discover: Annotated[bool, Option("--discover", help="Search for regressed slices.")] = False,
    scheduler: options.Scheduler = None,
) -> None:
    """How to compare."""


@options.taking(options.evaluation, design, options.inference, options.reading)
def command(
    task: options.Task,
    baseline: Annotated[str, Argument(metavar="BASELINE", help="The old system's predictions.")],
    candidates: Annotated[list[str], Argument(metavar="CANDIDATE...", help="The new ones'.")],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Is the new system better, for whom is it worse, and why?"""
    from textgauge.api.compare import compare

    print_result(compare(task, baseline, *candidates, **given), as_json)
