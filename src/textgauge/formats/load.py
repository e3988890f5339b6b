"""The way in: a request becomes aligned examples."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.spelling import spell_value
from textgauge.core.tasks import ScoredTask
from textgauge.formats import ratings, texts
from textgauge.formats.align import align, read_meta
from textgauge.formats.layouts import LAYOUTS, flatten
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Side
from textgauge.formats.table import VALUE, Table
from textgauge.formats.tables import check_formats, read_table

READ_ELSEWHERE = {
    "ner": "sequences",
    "tagging": "sequences",
    "ranking": "ranking",
    "perplexity": "logprobs",
}
_SETTINGS = ("ignore_case", "keep_reasoning", "threshold", "positive_label", "label_separator")


def load(request: Request) -> Examples:
    """The examples of the reference, each with the system's answer."""
    request = resolve(request)
    if package := READ_ELSEWHERE.get(request.task):
        examples: Examples = import_module(f"textgauge.formats.{package}").load(request)
        return examples
    task, reading = request.task, request.reading
    check_formats(reading, LAYOUTS)
    references = [
        _side(read_table(one, "reference", reading), task, ["reference"], reading)
        for one in request.references
    ]
    roles = ["prediction"] if references or task == "ratings" else ["reference", "prediction"]
    table = read_table(request.prediction, "prediction", reading, fields=request.fields)
    examples = align(task, _side(table, task, roles, reading), references, read_meta(request))
    return examples if task == "ratings" else texts.finish(examples)


def resolve(request: Request) -> Request:
    """The request with `data` dealt out to the roles that name its columns."""
    if request.data is None:
        return request
    table = read_table(request.data, "data", request.reading, fields=request.fields)

    def is_column(value: Any) -> bool:
        return isinstance(value, str) and (value in table.columns or not Path(value).is_file())

    prediction, references, reading = request.prediction, request.references, request.reading
    named = [table.find((), one, option="") or "" for one in references if is_column(one)]
    if is_column(prediction):
        reading = replace(reading, prediction_column=prediction)
    is_prediction = prediction is None or is_column(prediction)
    if len(named) == len(references) == 1:
        reading = replace(reading, reference_column=named[0])
        references = () if is_prediction else (table,)
    elif named:
        columns = (
            Table(name, "frame", table[name].to_frame(VALUE), headed=False) for name in named
        )
        references = (*columns, *(one for one in references if not is_column(one)))
        table = replace(table, frame=table.frame.drop(named))
    meta = request.meta
    if is_prediction:
        prediction = table
    elif not references and request.task not in {"ratings", "perplexity"}:
        references = (table,)
    elif not any(one is table for one in references):
        if meta is not None:
            raise InputError("data and meta would both give fields alone", "Give one of them.")
        meta = table
    return replace(
        request, prediction=prediction, references=references, data=None, meta=meta, reading=reading
    )


def _side(table: Table, task: str, roles: Sequence[str], reading: Reading) -> Side:
    table, reading = flatten(table, task, roles, reading)
    return (ratings if task == "ratings" else texts).read_side(table, roles, reading)
