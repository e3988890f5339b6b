"""The systems' outputs and the known answers, read and joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.align import check_ids, join
from textgauge.formats.cells import as_text
from textgauge.formats.load import load_side
from textgauge.formats.ratings import numbers_in
from textgauge.formats.request import Reading
from textgauge.formats.side import Side, side_of, text_column
from textgauge.formats.table import VALUE, first_true
from textgauge.formats.tables import read_table
from textgauge.study.records import Item, Protocol


@dataclass(frozen=True, eq=False)
class Cases:
    frame: pl.DataFrame
    """Each case's `id`, `text` and `reference`, which may be blank."""
    outputs: Mapping[str, pl.Series]
    notes: Sequence[Note]


def read_cases(
    systems: Mapping[str, Any], references: Sequence[Any], source: Any, reading: Reading
) -> Cases:
    """The cases of the reference, or else of the inputs, or else of the first system."""
    written = {
        name: _side(load_side("generation", given, "prediction", reading))
        for name, given in systems.items()
    }
    first = next(iter(written))
    beside = written[first].fields.columns
    if not references and (
        reading.reference_column or names.REFERENCE[0] & set(map(names.fold, beside))
    ):
        references = [systems[first]]
    given = [_side(load_side("generation", one, "reference", reading)) for one in references]
    if source is not None:
        given.append(_inputs(source, reading))
    base = next(iter([*given, *written.values()]))
    check_ids(base)
    given = [join(base, side) for side in given]
    # Missing and empty outputs are counted later, among the sampled cases alone.
    written = {name: join(base, replace(side, notes=())) for name, side in written.items()}
    texts = [side["text"] for side in (*given[::-1], *written.values()) if "text" in side]
    answers = [side["reference"].fill_null([]) for side in given if "reference" in side]
    frame = pl.select(row=pl.int_range(len(base))).select(
        id=base["id"] if "id" in base else (pl.col("row") + 1).cast(pl.String),
        text=pl.coalesce(*texts, pl.lit("")).str.strip_chars(),
        reference=pl.concat_list(answers) if answers else pl.lit([], pl.List(pl.String)),
    )
    # Space around a text shows in no page, yet could mark a system in a cell.
    outputs = {n: side["prediction"].fill_null("").str.strip_chars() for n, side in written.items()}
    notes = [note.about(name) for name, side in written.items() for note in side.notes]
    return Cases(frame, outputs, notes)


def read_known(given: Any, protocol: Protocol, reading: Reading) -> list[Item]:
    """Outputs that an expert has scored: a row each, with a column for each criterion."""
    plain = Reading(encoding=reading.encoding)
    titles = [name for one in protocol.criteria for name in (one.name, one.title)]
    table = read_table(given, "data", plain, names=titles)
    output = table.find(names.PREDICTION, option="a single column named output")
    columns = {c.name: table.named(c.name) or table.named(c.title) for c in protocol.criteria}
    found = {name: column for name, column in columns.items() if column}
    if output is None or not found or not len(table):
        remedy = f"Give it the columns input, output and {', '.join(protocol.names)}."
        raise table.error("it does not hold outputs with their known scores", remedy)
    scores = pl.DataFrame({name: numbers_in(table, column) for name, column in found.items()})
    unfit = scores.select(
        pl.any_horizontal(~pl.all().is_between(protocol.low, protocol.high))
        | pl.all_horizontal(pl.all().is_null())
    )
    if (row := first_true(unfit.to_series())) is not None:
        remedy = f"Give scores from {protocol.low} to {protocol.high}."
        raise table.error("the known scores are blank or off the scale", remedy, row=row)

    def texts(column: str | None) -> list[str]:
        cells = as_text(table[column]) if column else pl.repeat("", len(table), eager=True)
        return cells.fill_null("").str.strip_chars().to_list()

    sources = texts(text_column(table, plain, [output]))
    references = texts(table.find(names.REFERENCE, option="a single column named reference"))
    rows = zip(sources, references, texts(output), scores.iter_rows(named=True), strict=True)
    return [
        Item(
            use="known",
            case=f"known {number}",
            source=source,
            references=[reference] if reference else [],
            output=text,
            systems=[],
            answer={name: score for name, score in answer.items() if score is not None},
        )
        for number, (source, reference, text, answer) in enumerate(rows, 1)
    ]


def _side(examples: Examples) -> Side:
    return Side(examples.frame, examples.fields, examples.inputs[0], examples.notes)


def _inputs(source: Any, reading: Reading) -> Side:
    table = read_table(source, "source", reading)
    column = VALUE if VALUE in table.columns else text_column(table, reading)
    if column is None:
        problem = "no column is known to hold the systems' inputs"
        raise InputError(problem, "Name one with --text-column.", file=table.name)
    return side_of(table, "source", reading, {"text": as_text(table[column])}, {"text": column})
