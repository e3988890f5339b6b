"""Score one system."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from textgauge.analysis.counted import count
from textgauge.analysis.plan import MetricLike, make_plan, name_metrics
from textgauge.api.arguments import references_of, several, split_options, system_names
from textgauge.api.run import Run
from textgauge.core.metric import Metric
from textgauge.core.spelling import Spelling
from textgauge.core.tasks import scored_task
from textgauge.formats.load import load
from textgauge.formats.request import Request


def score(
    task: str,
    *,
    prediction: Any = None,
    reference: Any = None,
    data: Any = None,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    by: str | Iterable[str] | None = None,
    unit: str | None = None,
    meta: Any = None,
    name: str | None = None,
    **options: Any,
) -> Run:
    """Score a system's predictions, each score with its interval.

    Args:
        task: classification, tagging, ner, qa, generation, ranking, perplexity or ratings.
        prediction: A path, the values themselves, or the name of a column of `data`.
        reference: The same. Several references are one list per example, or a list of paths.
            Without it, the reference stands beside the prediction.
        data: A pandas or Polars data frame.
        metrics: Spellings such as ``"ndcg@10"``, functions of one example, or `Metric` objects.
            Without it, the task's usual ones.
        by: Fields or built-in features to slice by.
        unit: The field that names what is independent: the document, the contract, the user.
        meta: A file or data frame of further fields.
        name: What comparisons call this system. By default, its file's name.
        options: The command's other options, such as ``id_column`` or ``interval``.

    Raises:
        InputError: The data or an option is wrong. It names the place and the remedy.
    """
    reading, inference = split_options(options)
    request = Request(
        task=scored_task(task),
        prediction=prediction,
        references=references_of(reference, prediction),
        data=data,
        meta=meta,
        reading=reading,
    )
    named = name_metrics(request.task, several(metrics))
    examples = load(for_metrics(request, named))
    plan = make_plan(examples, named, by=several(by), unit=unit)
    return Run(count(plan, examples), inference, name or system_names([prediction])[0])


def metric(spelling: str, **options: object) -> Spelling:
    """A metric with options that text cannot spell, such as a loaded model."""
    parsed = Spelling.parse(spelling)
    return Spelling(parsed.name, {**parsed.options, **options})


def for_metrics(request: Request, metrics: Mapping[str, Metric]) -> Request:
    """The request, told whether these metrics can do without predicted labels."""
    from_scores = bool(metrics) and all(metric.from_scores for metric in metrics.values())
    return replace(request, labels_needed=not from_scores)
