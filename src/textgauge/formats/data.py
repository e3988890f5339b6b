"""The `data` argument: one frame, whose columns the other arguments name."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from textgauge.core.errors import InputError
from textgauge.formats.request import Request
from textgauge.formats.table import VALUE, Table
from textgauge.formats.tables import read_table


def deal_out_data(request: Request) -> Request:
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
