"""Exact match and token F1 of short answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, factorize
from textgauge.core.errors import listing
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.metric import Statistic
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.tally import Count, Entries, Tally, Totals
from textgauge.metrics.mean import Mean
from textgauge.metrics.qa.matching import Matches, match, nearest_answers
from textgauge.text.answers import Rule

MOST_NAMED = 3
LONGEST_QUOTED = 40
STRAY_SHARE = 0.01


@dataclass(frozen=True)
class AnswerCounts(Statistic):
    rule: Rule

    def count(self, examples: Examples) -> Tally:
        matches = match(examples, self.rule)
        counts: dict[str, Count] = {
            "examples": np.ones(len(examples), np.bool_),
            "exact": matches.exact,
            "f1": matches.f1,
            "unanswerable": ~matches.answerable,
            "abstentions_right": matches.exact & ~matches.answerable,
        }
        if self.rule == "unicode":
            return Tally(len(examples), counts)
        faults = _faults_of_squad(examples, matches)
        return Tally(len(examples), {**counts, **faults.counts}, faults.keys)

    def notes(self, totals: Totals) -> Iterable[Note]:
        if self.rule == "unicode":
            return
        if count := int(totals["erased"][0]):
            yield Note(
                "{count:answer counts|answers count} as right only because normalize=squad "
                "deletes articles, signs and decimal points ({items})",
                "{count:,} 条答案因 normalize=squad 删去冠词、正负号和小数点才被判对（{items}）",
                count=count,
                items=listing(totals.keys["item"], MOST_NAMED),
            )
        if (count := int(totals["chinese"][0])) > STRAY_SHARE * totals["examples"][0]:
            yield Note(
                "{count:gold answer holds|gold answers hold} Chinese, which normalize=squad does "
                "not split into characters; leave normalize out",
                "{count:,} 条参考答案含有中文，而 normalize=squad 不按字切分；建议不指定 normalize",
                count=count,
            )


def _faults_of_squad(examples: Examples, matches: Matches) -> Tally:
    """Where SQuAD's rule misleads. The first few answers that it wrongly accepts are the keys."""
    nearest = nearest_answers(examples, matches)
    differs = (nearest != examples.prediction).fill_null(False).to_numpy()
    fragile = nearest.str.contains(r"\d").to_numpy() | ~matches.answerable
    doubtful = np.flatnonzero(matches.exact & differs & fragile)
    erased = np.zeros(len(examples), np.bool_)
    if len(doubtful):
        erased[doubtful] = ~match(examples.take(doubtful), "unicode").exact
    named = np.flatnonzero(erased)[:MOST_NAMED]
    items = [
        f"{examples.name_of(row)}: {examples.prediction[row][:LONGEST_QUOTED]!r} "
        f"for {nearest[row][:LONGEST_QUOTED]!r}"
        for row in named.tolist()
    ]
    keys, (positions,) = factorize(pl.Series("item", items, pl.String))
    counts: dict[str, Count] = {
        "erased": erased,
        "named": Entries(positions, named),
        "chinese": nearest.str.contains(r"\p{Han}").to_numpy(),
    }
    return Tally(len(examples), counts, keys.to_frame())


@dataclass(frozen=True, kw_only=True)
class AnswerScore(Mean):
    normalize: Rule = option(
        "unicode",
        "squad is the SQuAD 2.0 script's rule. unicode mends it: Han characters are tokens, all "
        "punctuation goes, and signs, decimal points and a lone article stay.",
    )

    @property
    def statistic(self) -> AnswerCounts:
        return AnswerCounts(self.normalize)

    def per_example(self, tally: Tally) -> Floats:
        return self.reduce(tally.rows())

    def details(self, totals: Totals) -> Mapping[str, float]:
        """The score on each kind of question, if there are both."""
        unanswerable = float(totals["unanswerable"][0])
        answerable = float(totals["examples"][0]) - unanswerable
        if not (answerable and unanswerable):
            return {}
        abstentions = float(totals["abstentions_right"][0])
        return {
            "answerable": (float(totals[self.column][0]) - abstentions) / answerable,
            "unanswerable": abstentions / unanswerable,
            "answerable_questions": answerable,
            "unanswerable_questions": unanswerable,
        }


@dataclass(frozen=True, kw_only=True)
class ExactMatch(AnswerScore):
    binary: ClassVar[bool] = True

    @property
    def column(self) -> str:
        return "exact"


@dataclass(frozen=True, kw_only=True)
class TokenF1(AnswerScore):
    @property
    def column(self) -> str:
        return "f1"


DEFINITIONS = [
    Definition(
        "exact_match",
        ExactMatch,
        "The share of questions whose answer equals a gold one, apart from letter case, "
        "punctuation and articles. For an unanswerable question the right answer is empty.",
        "A right answer in a full sentence or in other words counts as wrong. With many "
        "unanswerable questions, never answering scores well.",
    ),
    Definition(
        "token_f1",
        TokenF1,
        "The F1 of an answer's words, or Han characters, against the nearest gold answer; the "
        "mean over questions.",
        "A wrong answer that shares words with the right one gets credit: 'May 1999' for "
        "'May 2001' scores 0.5. Wordy answers lose even when they are right.",
    ),
]
