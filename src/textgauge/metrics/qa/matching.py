"""Each prediction against its nearest gold answer: the source of both scores and diagnosis."""

from typing import NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Bools, Floats, Ints, ratio
from textgauge.core.examples import Examples
from textgauge.core.parallel import map_chunks
from textgauge.text.answers import Rule, normalize_answers
from textgauge.text.ngrams import overlap
from textgauge.text.tokens import Tokenizer, interleave

QUESTIONS_PER_CHUNK = 6000


class Matches(NamedTuple):
    """An entry per question."""

    exact: Bools
    f1: Floats
    nearest: Ints
    """The position of the nearest gold answer among the question's own."""
    predicted: Ints
    gold: Ints
    shared: Ints
    """Numbers of tokens: of the prediction, of the nearest answer, and common to both."""

    @property
    def answerable(self) -> Bools:
        return self.gold > 0


def match(examples: Examples, rule: Rule) -> Matches:
    prediction, answers = examples.prediction, examples.reference
    parts = map_chunks(
        lambda rows: _match(prediction[rows], answers[rows], rule),
        len(examples),
        QUESTIONS_PER_CHUNK,
        "Scoring",
    )
    return Matches._make(map(np.concatenate, zip(*parts, strict=True)))


def nearest_answers(examples: Examples, matches: Matches) -> pl.Series:
    """The nearest gold answers as they were written; an empty text where there is none."""
    return examples.reference.list.get(pl.Series(matches.nearest), null_on_oob=True).fill_null("")


def _match(prediction: pl.Series, answers: pl.Series, rule: Rule) -> Matches:
    # The right answer to an unanswerable question is the empty one.
    unanswerable = answers.list.len() == 0
    if unanswerable.any():
        answers = pl.Series([[""]]).zip_with(unanswerable, answers)
    texts, groups = interleave(prediction, answers)
    texts = normalize_answers(texts, rule)
    tokens = Tokenizer("none").encode(texts, groups)
    predicted, gold = tokens.lengths[tokens.predictions], tokens.lengths[tokens.references]
    shared = overlap(tokens, 1).matches[:, 0]
    exact = (texts.gather(tokens.predictions) == texts.gather(tokens.references)).to_numpy()
    f1 = ratio(2 * shared, predicted + gold, 1.0)
    # An answer that normalises to nothing counts only where there is no other.
    best = tokens.best_pairs(np.where(gold > 0, f1 + exact, -1.0))
    given = prediction.is_not_null().to_numpy()
    return Matches(
        exact=exact[best] & given,
        f1=f1[best] * given,
        nearest=best - tokens.first_pairs,
        predicted=predicted[best],
        gold=gold[best],
        shared=shared[best],
    )
