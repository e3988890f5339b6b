"""Labels that can be trusted. Each function is a ``textgauge annotation`` command.

`options` are the command's options for reading, such as ``id_column``. No function writes over
a file unless it is told to `replace` it.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from textgauge.analysis.agreement import shared_items
from textgauge.annotation import double, gold, preannotation
from textgauge.annotation.disputes import Annotations
from textgauge.annotation.guideline import Checked, Guideline
from textgauge.annotation.items import labels_of, used
from textgauge.annotation.predictions import read_predictions
from textgauge.annotation.rulings import Rulings, read_rulings, write_disputes
from textgauge.annotation.sheets import Written, new_file, new_files
from textgauge.api.agree import rater_reading
from textgauge.api.arguments import several, split_options
from textgauge.api.shown import Answer
from textgauge.core.tasks import scored_task
from textgauge.formats.inputs import name_of
from textgauge.formats.load import load_side
from textgauge.formats.raters import load_ratings
from textgauge.formats.request import Reading
from textgauge.formats.times import DateOrder, TimeReading

if TYPE_CHECKING:
    from textgauge.annotation.estimate import Estimate

File = str | PathLike[str]


def check_guideline(
    guideline: File, *data: Any, task: str | None = None, **options: Any
) -> Answer[Checked]:
    """Is the guideline complete, and does the `data` use only its labels? See ``.passed``.

    The data is annotators' work as `agree` reads it or, with a `task`, a reference.
    """
    rules = Guideline.read(guideline)
    reading, rest = rater_reading(options)
    reading = dataclasses.replace(reading, as_typed=True)
    files = dataclasses.replace(
        split_options(rest)[0],
        reference_column=reading.label_column,
        reference_format=reading.format,
        encoding=reading.encoding,
        sheet=reading.files.sheet,
    )

    def labels_in(source: Any) -> dict[str, int]:
        if task is None:
            return Annotations(load_ratings([source], reading, needs_two=False)).labels
        answers = load_side(scored_task(task), source, "reference", files).reference
        return used(labels_of(task, answers))

    uses = {name_of(one) or f"data {n}": labels_in(one) for n, one in enumerate(data, 1)}
    return Answer(rules.check(uses))


def double_sample(
    task: str,
    items: Any,
    output: File,
    *,
    share: float = 0.05,
    seed: int = 0,
    guideline: File | None = None,
    replace: bool = False,
    **options: Any,
) -> Answer[Written]:
    """Draw a `share` of the items for a second annotator. As they grow, the sample only grows."""
    kind, path = scored_task(task), new_files(output, replace, [items])
    read = double.read_items(kind, items, split_options(options)[0])
    return Answer(double.sample(kind, read, path, _labels(guideline), share, seed))


def disagreements(
    *annotations: Any,
    output: File,
    rulings: Any = None,
    guideline: File | None = None,
    replace: bool = False,
    **options: Any,
) -> Answer[Written]:
    """Write an expert's sheet of the disagreements that earlier `rulings` leave open.

    `annotations` are as `agree` takes them, and `rulings` is a filled sheet or a list of them.
    """
    path = new_file(output, replace, [*annotations, *several(rulings)])
    work, labels, ruled = _adjudication(annotations, rulings, guideline, options)
    return Answer(write_disputes(work, ruled, path, labels))


def merge_rulings(
    *annotations: Any,
    output: File,
    rulings: Any = None,
    guideline: File | None = None,
    unfinished: bool = False,
    replace: bool = False,
    **options: Any,
) -> Answer[Written]:
    """Write the gold file. If `unfinished`, it goes without the items that await a ruling."""
    path = new_file(output, replace, [*annotations, *several(rulings)])
    work, _, ruled = _adjudication(annotations, rulings, guideline, options)
    return Answer(gold.write_gold(work, ruled, path, unfinished=unfinished))


def boundary_cases(
    task: str,
    prediction: Any,
    output: File,
    *,
    guideline: File | None = None,
    limit: int = 20,
    days: int = 14,
    time_column: str | None = None,
    date_order: DateOrder | None = None,
    replace: bool = False,
    **options: Any,
) -> Answer[Written]:
    """Propose the recent bad cases that the `guideline` lacks as its boundary cases.

    `options` are those of ``textgauge cases``, such as ``reference`` and ``baseline``.
    """
    from textgauge.annotation import boundary
    from textgauge.api.cases import casebook

    path = new_file(output, replace, [guideline, prediction])
    rules = None if guideline is None else Guideline.read(guideline)
    book = casebook(task, prediction, **options)
    times = TimeReading(date_order=date_order)
    is_recent, notes = boundary.recent(book.system.examples, days, time_column, times)
    written = boundary.propose(book, is_recent, rules, path, limit)
    return Answer(dataclasses.replace(written, notes=notes))


def preannotate(
    task: str,
    prediction: Any,
    output: File,
    *,
    meta: Any = None,
    guideline: File | None = None,
    limit: int | None = None,
    replace: bool = False,
    **options: Any,
) -> Answer[Written]:
    """Write predictions as suggestions to correct, the least confident first.

    `meta` gives the texts, if they stand apart. With ``format="snorkel"``, the prediction is a
    label matrix, whose classes ``labels`` names.
    """
    kind, path = scored_task(task), new_files(output, replace, [prediction, meta])
    reading, _ = split_options(options)
    labels = [*_labels(guideline), *(map(str, reading.labels or ()) if task != "ner" else ())]
    examples = read_predictions(kind, prediction, meta, reading)
    return Answer(preannotation.preannotate(kind, examples, path, labels, limit))


def spot_check(
    task: str,
    prediction: Any,
    output: File,
    *,
    meta: Any = None,
    size: int = 200,
    by: str | None = None,
    seed: int = 0,
    replace: bool = False,
    **options: Any,
) -> Answer[Written]:
    """Draw a sheet of real traffic to mark, stratified by predicted label or `by` a field."""
    from textgauge.annotation.spot_check import draw

    path = new_file(output, replace, [prediction, meta])
    examples = read_predictions(scored_task(task), prediction, meta, split_options(options)[0])
    return Answer(draw(examples, path, size, by, seed))


def spot_check_estimate(
    marked: Any, *, confidence: float = 0.95, **options: Any
) -> "Answer[Estimate]":
    """The share of the traffic that is right, as ``.score``, and per label in ``.labels``."""
    from textgauge.annotation.estimate import estimate

    return Answer(estimate(marked, confidence, split_options(options)[0]))


def _labels(guideline: File | None) -> list[str]:
    return [] if guideline is None else Guideline.read(guideline).names


def _adjudication(
    annotations: Sequence[Any], sheets: Any, guideline: File | None, options: Mapping[str, Any]
) -> tuple[Annotations, list[str], Rulings]:
    """The annotators' work, the labels that an expert may give, and the rulings so far."""
    reading, rest = rater_reading(options)
    reading = dataclasses.replace(reading, as_typed=True)
    split_options(rest)
    ratings = load_ratings(annotations, reading)
    shared_items(ratings)  # Files whose ids never meet would pass for full agreement.
    work = Annotations(ratings)
    labels = list(dict.fromkeys([*_labels(guideline), *reading.order, *work.labels]))
    return work, labels, read_rulings(work, several(sheets), labels, Reading())
