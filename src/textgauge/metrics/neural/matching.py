"""BERTScore's greedy matching: each token takes the most similar token of the other text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from textgauge.core.arrays import Bools, Floats, Ints, offsets_of, ranges, ratio
from textgauge.core.progress import progress
from textgauge.metrics.neural.batches import rounds, scaled
from textgauge.metrics.neural.checkpoint import MOSTLY
from textgauge.metrics.neural.embeddings import Encoder
from textgauge.metrics.neural.network import Tensor
from textgauge.metrics.neural.tokens import Tokens, character_spans, sum_runs

Pair = tuple[str, str]

MOST_SIMILARITIES = 2**24
"""Held at once, so that two very long texts need no table of every token against every other."""


class TokenMatch(NamedTuple):
    start: int
    end: int
    similarity: float
    partner: str


@dataclass(frozen=True, eq=False)
class _Round:
    """Some pairs, with each distinct text once."""

    texts: list[str]
    tokens: Tokens
    sides: Ints
    """A row per pair: the places of its two texts."""


def compare(encoder: Encoder, pairs: Sequence[Pair], weights: Floats) -> dict[str, Floats]:
    """Counts with a row per pair and a column per text of it.

    ``matched`` is the mean of its tokens' similarities, under the `weights` of their ids.
    """
    sizes = np.array([[len(text.encode()) for text in pair] for pair in pairs]).reshape(-1, 2)
    # Texts of like length pad least, and pairs with one second text come together.
    order = sorted(range(len(pairs)), key=lambda at: (-sizes[at, 1], pairs[at][1]))
    sizes = sizes.sum(axis=1)[order]
    counts = {
        name: np.zeros((len(pairs), 2)) for name in ("matched", "tokens", "unknown", "windowed")
    }
    title = f"Matching with {encoder.network.name}"
    with encoder.running(chain.from_iterable(pairs)), progress(title, sizes.sum()) as advance:
        for run, part in rounds(
            sizes, lambda run: _prepare(encoder, [pairs[at] for at in order[run]])
        ):
            size, tokens = sizes[run].sum(), part.tokens
            similarity, _ = _match(encoder, part, scaled(advance, size))
            found = {
                "matched": _weighted_means(part, similarity, weights),
                "tokens": tokens.sizes[part.sides],
                "unknown": tokens.sum_by_text(encoder.network.is_unknown(tokens))[part.sides],
                "windowed": tokens.lengths[part.sides] > encoder.window,
            }
            for name, values in found.items():
                counts[name][order[run]] = values
    return counts


def token_matches(encoder: Encoder, pair: Pair) -> list[list[TokenMatch]]:
    """For each text of the pair, what each of its tokens matched."""
    with encoder.running(pair):
        part = _prepare(encoder, [pair])
        similarity, partner = _match(encoder, part, lambda _share: None)
    shift = int(encoder.prefix_space)
    spans = [
        [
            (max(start - shift, 0), max(end - shift, 0))
            for start, end in character_spans(part.tokens, text)
        ]
        for text in part.sides[0]
    ]
    return [
        [
            TokenMatch(
                start,
                end,
                float(similarity[at]),
                pair[1 - side][slice(*spans[1 - side][partner[at]])],
            )
            for at, (start, end) in enumerate(spans[side], side * len(spans[0]))
            if start < end
        ]
        for side in (0, 1)
    ]


def _prepare(encoder: Encoder, pairs: Sequence[Pair]) -> _Round:
    places: dict[str, int] = {}
    sides = np.array([[places.setdefault(text, len(places)) for text in pair] for pair in pairs])
    return _Round(list(places), encoder.tokenize(list(places)), sides)


def _match(encoder: Encoder, part: _Round, advance: Callable[[float], None]) -> tuple[Floats, Ints]:
    """For each token of each side of each pair in turn: its best similarity, and its partner."""
    network, tokens = encoder.network, part.tokens
    own, other = part.sides.ravel(), part.sides[:, ::-1].ravel()
    lengths = tokens.lengths[own]
    # A text matches itself, and an empty one matches nothing: neither needs the model.
    same = own == other
    open_sides = np.flatnonzero(~same & (tokens.sizes[own] > 0) & (tokens.sizes[other] > 0))
    vectors = encoder.encode(part.texts, tokens, np.unique(own[open_sides]), advance)
    firsts = offsets_of(lengths)
    best = torch.zeros(firsts[-1], device=network.device)
    partner = torch.zeros(firsts[-1], dtype=torch.long, device=network.device)

    def padded(texts: Ints) -> Tensor:
        """Padding repeats a text's last token, which changes no maximum."""
        column = np.minimum(np.arange(tokens.lengths[texts].max()), tokens.lengths[texts, None] - 1)
        return vectors[network.send(tokens.starts[texts, None] + column)]

    def work(rows: Ints) -> None:
        sides = open_sides[rows]
        found = _nearest(padded(own[sides]), padded(other[sides]))
        row = network.send(np.repeat(np.arange(len(sides)), lengths[sides]))
        column = network.send(ranges(np.zeros_like(sides), lengths[sides]))
        place = network.send(ranges(firsts[sides], lengths[sides]))
        best[place], partner[place] = (values[row, column] for values in found)

    network.batcher.run(np.maximum(lengths, tokens.lengths[other])[open_sides], work)
    similarity = np.where(
        _unreadable(encoder, tokens)[ranges(tokens.starts[own], lengths)], 0, network.fetch(best)
    )
    same = np.repeat(same, lengths)
    itself = ranges(np.zeros_like(lengths), lengths)
    return np.where(same, 1, similarity), np.where(same, itself, partner.cpu().numpy())


def _nearest(queries: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    step = max(MOST_SIMILARITIES // (keys.shape[0] * keys.shape[1]), 1)
    blocks = [(block @ keys.mT).max(dim=2) for block in queries.split(step, dim=1)]
    values, places = zip(*blocks, strict=True)
    return torch.cat(values, dim=1), torch.cat(places, dim=1)


def _unreadable(encoder: Encoder, tokens: Tokens) -> Bools:
    """The unknown tokens of texts that have little else. They would match any other such text."""
    unknown = encoder.network.is_unknown(tokens)
    return unknown & np.repeat(tokens.sum_by_text(unknown) > MOSTLY * tokens.sizes, tokens.lengths)


def _weighted_means(part: _Round, similarity: Floats, weights: Floats) -> Floats:
    tokens, own = part.tokens, part.sides.ravel()
    lengths = tokens.lengths[own]
    weight = weights[tokens.ids]
    # Where idf leaves a text no weight at all, its tokens count alike.
    weightless = np.flatnonzero(tokens.sum_by_text(weight) == 0)
    weight[ranges(tokens.starts[weightless] + tokens.before, tokens.sizes[weightless])] = 1
    weight = weight[ranges(tokens.starts[own], lengths)]
    means = ratio(sum_runs(weight * similarity, lengths), sum_runs(weight, lengths), 0.0)
    same = part.sides[:, :1] == part.sides[:, 1:]
    return np.where(same, 1.0, means.reshape(-1, 2).clip(0, 1))
