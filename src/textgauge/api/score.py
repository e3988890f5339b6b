"""Score one system."""

from collections.abc import Iterable
from typing import Any

from textgauge.analysis.plan import MetricLike
from textgauge.analysis.systems import measure
from textgauge.api.arguments import brief_for, requests_for, split_options, system_names
from textgauge.api.cluster import workers
from textgauge.api.run import Run
from textgauge.core.spelling import Spelling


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
    diagnose: bool = False,
    discover: bool = False,
    scheduler: str | None = None,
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
        diagnose: Add `Run.diagnose` to the output.
        discover: Add `Run.discover` to the output.
        scheduler: The address of a Dask scheduler, whose workers then score the shards.
        options: The command's other options, such as ``id_column`` or ``interval``.

    Raises:
        InputError: The data or an option is wrong. It names the place and the remedy.
    """
    reading, inference = split_options(options)
    brief = brief_for(task, metrics, by, unit)
    requests = requests_for(task, [prediction], reading, reference=reference, data=data, meta=meta)
    with workers(scheduler) as executor:
        [system] = measure(
            requests, [name] if name else system_names([prediction]), brief, executor
        )
    run = Run(system, inference)
    run.errors = run.diagnose() if diagnose else None
    run.discovered = run.discover() if discover else None
    return run


def metric(spelling: str, **options: object) -> Spelling:
    """A metric with options that text cannot spell, such as a loaded model."""
    parsed = Spelling.parse(spelling)
    return Spelling(parsed.name, {**parsed.options, **options})
