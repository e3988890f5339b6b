import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from textgauge.cli import options
from textgauge.cli.output import check_not_input, print_json
from textgauge.core.errors import InputError

if TYPE_CHECKING:
    from textgauge.analysis.cases import Casebook
    from textgauge.core.arrays import Ints

_SHOWN = 10


@options.taking(options.evaluation, options.reading)
def command(
    task: options.Task,
    prediction: options.Prediction,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="Keep only the cases that regressed against it.")
    ] = None,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help="Keep those with this kind of error.")
    ] = None,
    label: Annotated[
        str | None, Option("--label", metavar="LABEL", help="Keep those with an error on it.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="Keep one stratum; repeatable.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=0, help=f"{_SHOWN} in the terminal, otherwise all.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write xlsx, CSV or JSONL.")
    ] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """The examples behind a number, worst first."""
    from textgauge.analysis.cases import Filter
    from textgauge.api.cases import casebook

    check_not_input(output, prediction, baseline, given["meta"], *given["reference"] or ())
    strata = dict(map(_stratum, where or ()))
    if len(strata) < len(set(where or ())):
        raise InputError("--where names one field twice", "An example is in one stratum of each.")
    book = casebook(task, prediction, baseline, **given)
    rows = book.select(Filter(kind=kind, label=label, where=strata))
    if output:
        _write(book, rows[:limit], output)
    if as_json:
        # Polars writes NaN as null, which JSON can hold.
        listed = json.loads(book.table(rows[:limit]).write_json())
        print_json({"metric": book.name, "n": len(rows), "cases": listed})
    elif output:
        print(f"Wrote {len(rows[:limit]):,} cases to {output}")
    else:
        from textgauge.report.terminal import cases, layout

        shown = book.cases(rows[: _SHOWN if limit is None else limit])
        layout.show(cases.view(shown, len(rows), book.name, regressed=bool(baseline)))


def _write(book: "Casebook", rows: "Ints", path: Path) -> None:
    import polars as pl

    from textgauge.formats.sheets import write_table
    from textgauge.report.terminal.cases import marked_up

    table, task = book.table(rows), book.system.plan.task
    if "json" not in path.suffix.lower():
        if task in {"ner", "tagging", "ranking"}:
            marked = pl.DataFrame(marked_up(book.cases(rows)))
            table = table.select(pl.nth(0), *marked, pl.exclude(table.columns[0], *marked.columns))
        elif task in {"generation", "qa"} and (table["reference"].list.len() <= 1).all():
            table = table.with_columns(pl.col("reference").list.first())
    write_table(table, path)


def _stratum(condition: str) -> tuple[str, str]:
    # A field's own options hold "=" too, as in age(bins=3)=<18.
    options_end = condition.find(")=") + 1 if "(" in condition.partition("=")[0] else 0
    at = condition.find("=", options_end)
    if at < 0:
        raise InputError(f"--where cannot be {condition!r}", "Write it as region=north.")
    return condition[:at].strip(), condition[at + 1 :].strip()
