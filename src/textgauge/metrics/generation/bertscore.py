"""BERTScore: how well the tokens of two texts match in a pretrained model's vectors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, ratio
from textgauge.core.diagnosis import Mark, Passage
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.family import Definition
from textgauge.core.notes import Note
from textgauge.core.options import option
from textgauge.core.scale import SHARE, Scale
from textgauge.core.tally import Totals
from textgauge.metrics.neural.baseline import read_baseline, unrelated_pairs
from textgauge.metrics.neural.checkpoint import ModelMetric
from textgauge.metrics.neural.names import standard_layer
from textgauge.metrics.neural.similarity import Idf, Part, Similarity, pairs_of, references_of
from textgauge.text.scripts import scripts_of

if TYPE_CHECKING:
    from textgauge.metrics.neural.matching import TokenMatch
    from textgauge.metrics.neural.network import Network

# German, French and Spanish pass this share of letters beyond ASCII; a stray "café" does not.
FOREIGN_SHARE = 0.01
LEAST_FOREIGN_LETTERS = 3
SURVEYED_REFERENCES = 2000


@dataclass(frozen=True, kw_only=True)
class BertScore(ModelMetric):
    part: Part = option("f1", "Precision matches the prediction's tokens, recall the reference's.")
    layer: int | None = option(None, "The layer that gives the vectors; known for common models.")
    idf: bool = option(False, "Weigh tokens by their rarity among the references.")
    baseline: float | Literal["auto"] | Path | None = option(
        None,
        "Rescale so that this score is 0: a number, one of bert-score's baseline files, or auto "
        "for the score of references paired at random.",
        path=True,
    )
    prefix_space: bool = option(
        False, "Put a space before each text, as bert-score does for RoBERTa on Transformers 4."
    )
    fitted_idf: Idf | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.baseline, int | float) and not 0 <= self.baseline < 1:
            raise InputError(f"baseline cannot be {self.baseline}", "Use 0 or more, and under 1.")

    @property
    def scale(self) -> Scale:
        return Scale(float(self._rescaled(np.zeros(1))[0]), 1.0) if self.baseline else SHARE

    @property
    def statistic(self) -> Similarity:
        if self.layer is None or self.window is None:
            raise RuntimeError("BERTScore is counted only once it is settled")
        checkpoint = self.checkpoint("encoder")
        return Similarity(checkpoint, self.layer, self.window, self.prefix_space, self.fitted_idf)

    def reduce(self, totals: Totals) -> Floats:
        return self._rescaled(ratio(totals[self.part], totals["examples"]))

    def settle(self, examples: Examples) -> Self:
        if self.identity:
            return self
        references = references_of(examples)
        chosen = replace(self, model=default_model(references)) if self.model is None else self
        network = chosen.checkpoint("encoder").load()
        settled = replace(
            chosen,
            identity=network.identity,
            layer=self._layer_of(network),
            window=network.window(self.window),
        )
        settled = settled._fit(references)
        return replace(settled, baseline=settled._baseline_of(references))

    def check(self, totals: Totals) -> Iterable[Note]:
        if self.identity:
            for side, texts in enumerate(["predictions", "references"]):
                unknown, tokens = totals["unknown"][0, side], totals["tokens"][0, side]
                self.identity.refuse_unreadable(unknown, tokens, texts)
        return ()

    def settings(self) -> Mapping[str, object]:
        return {**super().settings(), "idf": self.fitted_idf or self.idf}

    def _rescaled(self, score: Floats) -> Floats:
        floor = self.baseline if isinstance(self.baseline, float) else 0.0
        return (score - floor) / (1 - floor)

    def _layer_of(self, network: "Network") -> int:
        depth = network.config.num_hidden_layers
        layer = standard_layer(network.name) if self.layer is None else self.layer
        if layer is None:
            raise InputError(
                f"{network.name} has no standard layer for BERTScore",
                f"Set layer=, from 0 to {depth}; about {round(0.75 * depth)} is usual.",
            )
        if not 0 <= layer <= depth:
            problem = f"{network.name} has no layer {layer}"
            raise InputError(problem, f"Set layer=, from 0 to {depth}.")
        return layer

    def _fit(self, references: pl.Series) -> Self:
        """Refuse a model that cannot read the references before it spends long on them."""
        if not self.idf:
            references = references.gather_every(len(references) // SURVEYED_REFERENCES + 1)
        encoder = self.statistic.encoder()
        survey = encoder.survey(references.to_list())
        if self.identity:
            self.identity.refuse_unreadable(survey.unknown, survey.tokens, "references")
        if not self.idf:
            return self
        if np.isin(survey.frequencies, [0, len(references)]).all():
            raise InputError(
                "every idf weight is zero, as each token stands in every reference",
                "Leave out idf=true, or score more examples at once.",
            )
        return replace(self, fitted_idf=Idf(len(references), survey.frequencies.tobytes()))

    def _baseline_of(self, references: pl.Series) -> float | None:
        statistic = self.statistic
        if self.baseline == "auto":
            scores = statistic.of_pairs(unrelated_pairs(references))[self.part]
            return round(float(scores.mean()), 4)
        if isinstance(self.baseline, Path):
            return read_baseline(self.baseline, statistic.layer, self.part)
        return None if self.baseline is None else float(self.baseline)


def default_model(references: pl.Series) -> str:
    """bert-score's choice for the references' language."""
    if scripts_of(references.filter(references != "")).chinese >= 0.5:
        return "google-bert/bert-base-chinese"
    letters = int(references.str.count_matches(r"\p{L}").sum())
    foreign = letters - int(references.str.count_matches("[A-Za-z]").sum())
    if foreign >= max(FOREIGN_SHARE * letters, LEAST_FOREIGN_LETTERS):
        return "google-bert/bert-base-multilingual-cased"
    return "FacebookAI/roberta-large"


def evidence(examples: Examples, metric: BertScore) -> list[list[Passage]]:
    """Each prediction beside its best reference, with the tokens that lose most marked."""
    statistic = metric.statistic
    encoder, pairs = statistic.encoder(), pairs_of(examples)
    from textgauge.metrics.neural.matching import token_matches

    scores = statistic.of_pairs(pairs)[metric.part]
    passages, first = [], 0
    for count in examples.reference.list.len().clip(1):
        prediction, reference = best = pairs[first + int(scores[first : first + count].argmax())]
        predicted, expected = token_matches(encoder, best)
        passages.append(
            [
                Passage("reference", reference, _weak_marks(reference, expected)),
                Passage("prediction", prediction, _weak_marks(prediction, predicted)),
            ]
        )
        first += count
    return passages


def _weak_marks(text: str, matches: Sequence["TokenMatch"]) -> tuple[Mark, ...]:
    """Similarities have no scale of their own, so weak is judged within the text."""
    mean = sum(match.similarity for match in matches) / max(len(matches), 1)
    return tuple(
        Mark(start, end, "differs", f"{partner} {similarity:.2f}".strip())
        for start, end, similarity, partner in matches
        if similarity <= mean and partner.casefold() != text[start:end].casefold()
    )


DEFINITIONS = [
    Definition(
        "bertscore",
        BertScore,
        measures="How near in meaning each token is to its best match in the other text, by a "
        "pretrained model's vectors. It credits paraphrase. Needs the neural extra.",
        misleads="Unrelated texts score high too (about 0.83 with roberta-large) unless a baseline "
        "is set. A wrong number, name or negation costs little. Scores from different models or "
        "layers do not compare.",
    )
]
