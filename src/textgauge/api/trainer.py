"""Scores for Hugging Face's Trainer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textgauge.analysis.plan import MetricLike
from textgauge.api.score import score
from textgauge.core.errors import InputError, suggest

Array = NDArray[Any]

_TASKS = ("classification", "tagging", "ner", "generation", "qa")
_IGNORED = -100
"""The Trainer's mark for padding, and for a word's later pieces."""


def compute_metrics(
    task: str,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    *,
    labels: Sequence[str] | Mapping[int, str] | None = None,
    tokenizer: Any = None,
    **options: Any,
) -> Callable[[Any], dict[str, float]]:
    """A function for ``Trainer(compute_metrics=...)``. It gives each metric, and its interval's
    ends as ``NAME_low`` and ``NAME_high``. What is undefined is NaN.

    Args:
        task: classification, tagging, ner, generation or qa.
        metrics: As for `score`.
        labels: The name of each class or tag, such as ``model.config.id2label``.
        tokenizer: For generation and qa, to decode what ``predict_with_generate`` gives.
        options: Further options of `score`.
    """
    if task not in _TASKS:
        raise InputError(f"compute_metrics has no task {task!r}", suggest(task, _TASKS))
    if task in {"generation", "qa"} and tokenizer is None:
        raise InputError(f"{task} needs its texts decoded", "Give tokenizer.")
    if task == "ner" and labels is None:
        raise InputError("ner needs the tags' names", "Give labels=model.config.id2label.")
    names = None if labels is None else np.array([str(labels[i]) for i in range(len(labels))])

    def compute(evaluated: Any) -> dict[str, float]:
        outputs, wanted = evaluated[0], np.asarray(evaluated[1])
        # Models that return more than logits put them first.
        outputs = np.asarray(outputs[0] if isinstance(outputs, tuple) else outputs)
        if task == "classification":
            given = _classes(outputs, wanted, names)
        elif task in {"tagging", "ner"}:
            given = _tags(outputs, wanted, names)
        else:
            given = _texts(outputs, wanted, tokenizer)
        return {
            f"{name}{end}": nan if value is None else value
            for name, found in score(task, metrics=metrics, **given | options).scores.items()
            for end, value in [("", found.value), ("_low", found.low), ("_high", found.high)]
        }

    return compute


def _named(ids: Array, names: Array | None) -> Any:
    if names is not None and ids.size and not 0 <= ids.min() <= ids.max() < len(names):
        problem = f"the ids run from {ids.min()} to {ids.max()}, but there are {len(names)} labels"
        raise InputError(problem, "Give labels=model.config.id2label, and a labelled test set.")
    return (ids.astype(str) if names is None else names[ids]).tolist()


def _classes(outputs: Array, wanted: Array, names: Array | None) -> dict[str, Any]:
    from scipy.special import expit, softmax

    if outputs.ndim == 1:
        return {"prediction": _named(outputs, names), "reference": _named(wanted, names)}
    if outputs.shape[1] == 1:
        raise InputError(
            "the model has one output, as for regression", "Give it num_labels=2 or more."
        )
    logits, columns = outputs.astype(np.float64), _named(np.arange(outputs.shape[1]), names)
    if wanted.shape == outputs.shape:
        sets = [_named(np.flatnonzero(row >= 0.5), names) for row in wanted]
        return {"prediction": expit(logits), "reference": sets, "labels": columns, "threshold": 0.5}
    reference = _named(wanted.ravel(), names)
    return {"prediction": softmax(logits, axis=1), "reference": reference, "labels": columns}


def _tags(outputs: Array, wanted: Array, names: Array | None) -> dict[str, Any]:
    predicted = outputs.argmax(axis=-1) if outputs.ndim == 3 else outputs
    return {
        side: [_named(row[kept], names) for row, kept in zip(ids, wanted != _IGNORED, strict=True)]
        for side, ids in [("prediction", predicted), ("reference", wanted)]
    }


def _texts(outputs: Array, wanted: Array, tokenizer: Any) -> dict[str, Any]:
    if outputs.ndim == 3:
        raise InputError(
            "these are logits, for which the model saw the reference, so scores would be too high",
            "Use Seq2SeqTrainer with predict_with_generate=True.",
        )
    return {
        side: tokenizer.batch_decode(
            [row[row != _IGNORED].tolist() for row in ids], skip_special_tokens=True
        )
        for side, ids in [("prediction", outputs), ("reference", wanted)]
    }
