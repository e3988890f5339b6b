"""Which metrics and fields suit some examples, and why."""

import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from textgauge.analysis.counted import count
from textgauge.analysis.features import text_of
from textgauge.analysis.fields import as_text
from textgauge.analysis.plan import make_plan
from textgauge.analysis.scoring import conclude
from textgauge.analysis.summary import summarise
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.spelling import Spelling
from textgauge.inference.intervals import FEWEST_UNITS
from textgauge.inference.settings import Inference
from textgauge.metrics import catalog
from textgauge.text.scripts import scripts_of

Advice = Iterator[tuple[str, str]]
"""Metrics, the headline first, each with the reason for it."""

_UNBALANCED = 3
"""The commonest label's count over the rarest's."""
_MOST_STRATA = 20
_MOST_FIELDS = 4
_UNIT = re.compile(
    r"id$|doc|user|session|conversation|contract|article|编号|用户|文档|合同|会话", re.IGNORECASE
)


def metrics_for(examples: Examples) -> dict[str, str]:
    match examples.task:
        case "classification" | "tagging" | "ner":
            return dict(_of_labels(examples))
        case "generation":
            return dict(_of_generation(examples))
        case "ranking":
            return dict(_of_ranking(examples))
    manual = catalog.definitions(examples.task)
    usual = catalog.family(examples.task).defaults(examples)
    told = (manual[Spelling.parse(name).name].measures.partition(". ")[0] for name in usual)
    return {
        name: why[0].lower() + why[1:].rstrip(".") for name, why in zip(usual, told, strict=True)
    }


def is_chinese(examples: Examples) -> bool:
    texts = examples.reference.list.first() if examples.task == "generation" else text_of(examples)
    return texts is not None and scripts_of(texts.fill_null("")).chinese > 0.5


def fields_for(examples: Examples) -> tuple[list[str], str | None]:
    """The fields worth slicing by, and the one that seems to name the independent unit."""
    by, units = [], []
    for column in examples.fields:
        with suppress(InputError):
            values = as_text(column)
            distinct = values.n_unique()
            if _UNIT.search(column.name) and _MOST_STRATA < distinct <= len(values) / 1.5:
                units += [] if values.has_nulls() else [column.name]
            elif 1 < distinct <= min(_MOST_STRATA, len(values) / FEWEST_UNITS):
                by.append(column.name)
    has_length = text_of(examples) is not None and len(examples) >= 4 * FEWEST_UNITS
    return by[:_MOST_FIELDS] + ["length"] * has_length, next(iter(units), None)


def _of_labels(examples: Examples) -> Advice:
    if "prediction" not in examples:
        yield "average_precision", "needs no threshold, and stays honest for a rare label"
        yield "roc_auc", "the chance that a positive scores above a negative"
        return
    labels = conclude(
        summarise(count(make_plan(examples), examples)), Inference(interval="none")
    ).labels
    support = {label: row.support for label, row in labels.items() if row.support}
    rarest = min(support, key=support.__getitem__, default="")
    pooled = "micro_f1", "all entities pooled; type and boundaries must both be right"
    if examples.task != "ner":
        is_set = examples.task == "classification" and examples.reference.dtype == pl.List
        pooled = (
            ("micro_f1", "all labels pooled") if is_set else ("accuracy", "the share that is right")
        )
    if support and max(support.values()) >= _UNBALANCED * support[rarest]:
        share = support[rarest] / sum(support.values())
        yield "macro_f1", "the labels are unbalanced, and here each counts the same"
        yield (
            str(Spelling("recall", {"label": rarest})),
            f"the rarest label ({share:.1%}), which averages hide",
        )
        yield pooled[0], f"{pooled[1]}; the common labels dominate it"
    else:
        yield pooled
        yield "macro_f1", "every label counts the same"
    if "scores" in examples:
        yield "average_precision", "how well the scores order the examples, at any threshold"


def _of_generation(examples: Examples) -> Advice:
    if is_chinese(examples):
        yield "rougeL(tokenize=jieba)", "the text is Chinese, so it is cut into words first"
        yield "chrf", "overlap of characters, which needs no tokenizer"
        yield "bleu(tokenize=zh)", "by characters, as published Chinese scores are"
    else:
        yield "chrf", "overlap of characters, which gives credit for a word's other forms"
        yield "rougeL", "the usual score for summaries"
        yield "bleu", "the usual score for translation"


def _of_ranking(examples: Examples) -> Advice:
    grades = examples.reference.explode(empty_as_null=False).struct["grade"]
    if grades.filter(grades > 0).n_unique() > 1:
        yield "ndcg@10", "the labels are graded, and this rewards the best documents first"
        yield "mrr@10", "how soon the first relevant document comes"
    else:
        yield "mrr@10", "the labels are yes or no; how soon the first relevant document comes"
        yield "map", "the precision at each relevant document"
    yield "recall@100", "what the retriever finds for a reranker to work on"
    yield "judged@10", "if this is low, the other scores understate the system"
