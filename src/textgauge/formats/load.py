"""The way in: a request becomes aligned examples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Literal

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.tasks import ScoredTask
from textgauge.formats.align import EXTRA_PREDICTIONS, align, check_ids
from textgauge.formats.data import deal_out_data
from textgauge.formats.folders import files_of, pair_files
from textgauge.formats.frozen import MANIFEST, Frozen, Manifest, address_of
from textgauge.formats.inputs import Inputs, name_of
from textgauge.formats.request import Reading, Request
from textgauge.formats.side import Reader, Side, concatenate

READ_ELSEWHERE = {
    "ner": "textgauge.formats.sequences",
    "tagging": "textgauge.formats.sequences",
    "ranking": "textgauge.formats.ranking",
    "perplexity": "textgauge.formats.logprobs",
}


def load(request: Request, reader: Reader | None = None) -> Examples:
    """The examples of the reference, each with the system's answer.

    A `reader` that has seen earlier batches reads this one in their light.
    """
    request = resolve(request)
    if package := READ_ELSEWHERE.get(request.task):
        parts = [import_module(package).load(shard) for shard in pair_files(request)]
        return as_whole(_together(parts, request), request)
    inputs = Inputs(request, reader=reader)
    sides = [inputs.whole(value, roles) for value, roles in inputs.values]
    examples = inputs.examples(sides, is_part=request.shard is not None)
    if request.shard is None:
        inputs.reader.close(examples)
    else:
        check_shard(examples)
    return _with_versions(examples, [value for value, _ in inputs.values])


def load_side(
    task: ScoredTask, source: Any, role: Literal["reference", "prediction"], reading: Reading
) -> Examples:
    """A reference or a prediction by itself: examples that lack the other column."""
    source = locate(source)
    if package := READ_ELSEWHERE.get(task):
        found = import_module(package).load_side(task, source, role, reading)
        examples: Examples = align(task, found) if isinstance(found, Side) else found
    else:
        inputs = Inputs(Request(task=task, prediction=source, labels_needed=False, reading=reading))
        examples = inputs.reader.finish(align(task, inputs.whole(source, [role])))
    return _with_versions(examples, [source])


def resolve(request: Request) -> Request:
    """The request with each input as something that can be read."""
    request = deal_out_data(
        replace(
            request,
            prediction=locate(request.prediction),
            references=list(map(locate, request.references)),
            meta=locate(request.meta),
        )
    )
    if request.prediction is None:
        raise InputError("there is no prediction", "Give a path or values, or a frame as data.")
    return request


def locate(value: Any) -> Any:
    """The frozen cases that ``FOLDER@VERSION`` stands for. Any other value stands for itself."""
    if (address := address_of(value)) is not None:
        folder, version, part = address
        return Manifest.read(folder).open(version, part)
    if isinstance(value, str | os.PathLike) and os.path.isfile(os.path.join(value, MANIFEST)):  # noqa: PTH113, PTH118
        remedy = f"If it is a test set, name a version, as in {os.fspath(value)}@latest."
        raise InputError(f"the folder holds a {MANIFEST}", remedy, file=value)
    return value


def check_shard(examples: Examples) -> None:
    """A prediction that its own shard of the reference lacks may belong to another shard."""
    for note in examples.notes:
        if note.en == EXTRA_PREDICTIONS:
            raise InputError(
                f"its id {note.values['first']!r} is not in the reference's shard of the same rank",
                "Split the reference and the predictions alike, or put each in one file.",
                file=examples.inputs[0].name,
            )


def as_whole(examples: Examples, request: Request) -> Examples:
    """The examples with their inputs named as the user named them, not by one shard."""
    given = [request.prediction, *request.references, request.meta]
    names = {str(files[0]): name_of(one) for one in given if len(files := files_of(one)) > 1}
    inputs = (replace(one, name=names.get(one.name, one.name)) for one in examples.inputs)
    return _with_versions(replace(examples, inputs=tuple(inputs)), given)


def _with_versions(examples: Examples, given: Sequence[Any]) -> Examples:
    versions = {one.name: one.version for one in given if isinstance(one, Frozen)}
    inputs = (replace(one, version=versions.get(one.name, "")) for one in examples.inputs)
    return replace(examples, inputs=tuple(inputs))


def _together(parts: Sequence[Examples], request: Request) -> Examples:
    if len(parts) == 1:
        if request.shard is not None:
            check_shard(parts[0])
        return parts[0]
    for part in parts:
        check_shard(part)
    sides = [Side(part.frame, part.fields, part.inputs[0], part.notes) for part in parts]
    whole = concatenate(sides, name_of(request.prediction))
    check_ids(whole)
    return replace(parts[0], frame=whole.frame, fields=whole.fields, notes=whole.notes)
