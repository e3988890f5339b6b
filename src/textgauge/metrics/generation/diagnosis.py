"""Faults of generated text that a person sees at once, and an overlap score does not name."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, ratio
from textgauge.core.diagnosis import Diagnosis, Kind, Mark, Passage
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.notes import Note
from textgauge.core.parallel import map_chunks
from textgauge.metrics.generation import bertscore
from textgauge.metrics.generation.invention import corrected, invented_numbers, places
from textgauge.text.differences import differences, stretches
from textgauge.text.ngrams import overlap, repeats
from textgauge.text.scripts import script_shares
from textgauge.text.tokens import Tokenizer, Tokens, interleave

KINDS = {
    "empty": Kind(
        Note("empty output", "输出为空"),
        Note(
            "Find the calls that failed or were filtered, and run them again.",
            "找出失败或被过滤的调用并重新运行。",
        ),
    ),
    "wrong_script": Kind(
        Note("wrong script", "语种错误"),
        Note(
            "Name the language of the answer in the prompt, and retry answers in another.",
            "在提示词中写明输出语言，并对语种不符的输出重试。",
        ),
    ),
    "repetitive": Kind(
        Note("repetitive", "内容重复"),
        Note(
            "Set a repetition penalty, and check that the model ends with its stop token.",
            "设置重复惩罚，并检查模型能否正常输出结束符。",
        ),
    ),
    "cut_short": Kind(
        Note("cut short", "输出被截断"),
        Note(
            "Raise the limit on output tokens, and check the stop sequences.",
            "提高输出长度上限，并检查停止符设置。",
        ),
    ),
    "invented_number": Kind(
        Note("invented number", "数字无依据"),
        Note(
            "Check each number against the source before the text goes out: overlap scores hardly "
            "notice a wrong one.",
            "输出前逐一对照原文核验数字：重合类指标几乎察觉不到数字错误。",
        ),
    ),
}

EXAMPLES_PER_CHUNK = 5000
LEAST_SHARED_SCRIPT = 1 / 3
REPEATED_ORDER = 4
LEAST_REPEATS = 4
REPEATED_SHARE = 0.25
# Shares of the shortest reference's length: with no final stop, and with one.
UNFINISHED_SHARE = 0.6
FRAGMENT_SHARE = 0.25
LEAST_LACKING = 8
# From so many tokens, a last sentence without its stop is no matter of style.
LONG_TEXT = 30

_WORDS = Tokenizer("words+char")
_FINISHED = r"[.!?。！？…؟।][\s\p{Pe}\p{Pf}\p{Pi}\"'*]*$"
_BROKEN_OFF = r"(?:[。！？]|[.!?]\s).*[\p{L},，、]$"


def diagnose(examples: Examples, _: Metric) -> Diagnosis:
    def repair(chosen: pl.DataFrame) -> Examples:
        rows, position = np.unique(chosen["row"].to_numpy(), return_inverse=True)
        part, chosen = examples.take(rows), chosen.with_columns(row=position.astype(np.uint32))
        mended = corrected(part, chosen.filter(kind="invented_number"))
        # Nobody knows what a sound output would have been, so the reference stands in for it.
        spoilt = chosen.filter(pl.col("kind") != "invented_number")["row"]
        return part.with_columns(prediction=mended.scatter(spoilt, _nearest(part)[spoilt]))

    return Diagnosis(KINDS, _faults(examples), repair)


def evidence(examples: Examples, metric: Metric) -> Sequence[Sequence[Passage]]:
    """The source, the nearest reference and the prediction: what differs, and what is at fault."""
    predictions = examples.prediction.fill_null("").to_list()
    marks: list[list[Mark]] = [[] for _ in predictions]
    for row, kind, spelt in _faults(examples).group_by("row", "kind").agg("spelt").iter_rows():
        marks[row] += [Mark(*place, kind) for place in _places(predictions[row], kind, set(spelt))]
    if isinstance(metric, bertscore.BertScore):
        pairs = bertscore.evidence(examples, metric)
    else:
        tokenizer = getattr(metric.statistic, "tokenizer", Tokenizer("13a+char"))
        both = zip(predictions, _nearest(examples), strict=True)
        pairs = [_compared(prediction, reference, tokenizer) for prediction, reference in both]
    sources = examples["text"] if "text" in examples else [None] * len(examples)
    return [
        [*([Passage("input", source)] if source else []), reference, _marked(prediction, own)]
        for source, (reference, prediction), own in zip(sources, pairs, marks, strict=True)
    ]


def _faults(examples: Examples) -> pl.DataFrame:
    parts = map_chunks(
        lambda rows: _forms(examples.take(rows)), len(examples), EXAMPLES_PER_CHUNK, "Diagnosing"
    )
    forms = pl.concat(parts).to_frame("kind").with_row_index("row").drop_nulls()
    numbers = invented_numbers(examples).with_columns(kind=pl.lit("invented_number"))
    nothing = pl.lit(None, pl.String)
    faults = pl.concat([forms, numbers], how="diagonal").sort("row", maintain_order=True)
    return faults.with_columns(label=nothing, predicted=nothing)


def _forms(examples: Examples) -> pl.Series:
    """For each example, the first of these that holds against every reference, or null."""
    texts, groups = interleave(examples.prediction, examples.reference)
    texts = texts.str.strip_chars()
    tokens = _WORDS.encode(texts, groups)
    blank = (texts == "").to_numpy()
    tests = {
        "empty": blank[tokens.predictions] & ~blank[tokens.references],
        "wrong_script": _wrong_script(texts, tokens),
        "repetitive": _repetitive(tokens),
        "cut_short": _cut_short(texts, tokens),
    }
    holds = [np.logical_and.reduceat(test, tokens.first_pairs) for test in tests.values()]
    first = np.argmax([*holds, np.ones(len(examples), np.bool_)], axis=0)
    return pl.Series([*tests, None]).gather(first)


def _wrong_script(texts: pl.Series, tokens: Tokens) -> Bools:
    shares = script_shares(texts)
    shared = np.minimum(shares[tokens.predictions], shares[tokens.references]).sum(axis=1)
    return np.asarray(shared < LEAST_SHARED_SCRIPT)


def _repetitive(tokens: Tokens) -> Bools:
    counts = np.diff(np.searchsorted(repeats(tokens, REPEATED_ORDER), tokens.offsets))
    shares = ratio(counts, tokens.lengths, 0.0)
    excess = shares[tokens.predictions] - shares[tokens.references]
    return np.asarray((counts[tokens.predictions] >= LEAST_REPEATS) & (excess >= REPEATED_SHARE))


def _cut_short(texts: pl.Series, tokens: Tokens) -> Bools:
    finished, broken = (texts.str.contains(p).to_numpy() for p in (_FINISHED, _BROKEN_OFF))
    ours, theirs = tokens.lengths[tokens.predictions], tokens.lengths[tokens.references]
    unfinished = finished[tokens.references] & ~finished[tokens.predictions]
    least = np.where(unfinished, UNFINISHED_SHARE, FRAGMENT_SHARE) * theirs
    short = (ours < least) & (theirs - ours >= LEAST_LACKING)
    return np.asarray(short | (unfinished & broken[tokens.predictions] & (ours >= LONG_TEXT)))


def _nearest(examples: Examples) -> pl.Series:
    """For each example, the reference that shares the most words with the prediction."""
    tokens = _WORDS.pairs(examples.prediction, examples.reference)
    sizes = tokens.lengths[tokens.predictions] + tokens.lengths[tokens.references]
    best = tokens.best_pairs(ratio(overlap(tokens, 1).matches[:, 0], sizes, 0.0))
    return examples.reference.explode().gather(best)


def _places(prediction: str, kind: str, numbers: set[str]) -> Sequence[tuple[int, int]]:
    if kind == "invented_number":
        return places(prediction, numbers)
    if kind == "repetitive":
        texts = pl.Series([prediction])
        starts = repeats(_WORDS.encode(texts, np.arange(2)), REPEATED_ORDER)
        runs = np.split(starts, np.flatnonzero(np.diff(starts) > REPEATED_ORDER) + 1)
        words = _WORDS.split(texts)[0]
        return stretches(prediction, words, [(r[0], r[-1] + REPEATED_ORDER) for r in runs])
    return [(0, len(prediction))] if kind == "wrong_script" else []


def _compared(prediction: str, reference: str, tokenizer: Tokenizer) -> list[Passage]:
    surplus, lacking = differences(prediction, reference, tokenizer)
    return [
        Passage("reference", reference, tuple(Mark(*place, "differs") for place in lacking)),
        Passage("prediction", prediction, tuple(Mark(*place, "differs") for place in surplus)),
    ]


def _marked(passage: Passage, faults: Sequence[Mark]) -> Passage:
    """A fault's mark takes the place of the plain differences within it."""
    covered = np.zeros(len(passage.text), np.bool_)
    for fault in faults:
        covered[fault.start : fault.end] = True
    kept = (mark for mark in passage.marks if not covered[mark.start : mark.end].all())
    marks = sorted([*kept, *faults], key=lambda mark: (mark.start, mark.kind))
    return Passage(passage.role, passage.text, tuple(marks))
