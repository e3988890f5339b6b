"""A unit vector for each token of a text, from one layer of a model."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from textgauge.core.arrays import Bools, Floats, Ints, ranges
from textgauge.metrics.neural.batches import rounds
from textgauge.metrics.neural.network import Network, Tensor, layers_of
from textgauge.metrics.neural.tokens import Tokens, slide, tokenize

CACHE_BYTES = 2**30


@dataclass
class Cache:
    """Vectors that the next system of a comparison will need again, for one encoder at a time.

    Once full it takes no more: under repeated passes, evicting the oldest would never give a hit.
    """

    owner: Hashable = None
    vectors: dict[str, Tensor] = field(default_factory=dict)
    size: int = 0

    def prepare(self, owner: Hashable, texts: Iterable[str]) -> None:
        """Make room for a pass over `texts`."""
        if owner != self.owner:
            self.clear()
            self.owner = owner
        elif self.size > CACHE_BYTES // 2:
            self.vectors = {text: self.vectors[text] for text in texts if text in self.vectors}
            self.size = sum(vectors.nbytes for vectors in self.vectors.values())

    def offer(self, text: str, vectors: Tensor) -> None:
        if self.size + vectors.nbytes <= CACHE_BYTES:
            self.vectors[text] = vectors.clone()
            self.size += vectors.nbytes

    def clear(self) -> None:
        self.vectors, self.size = {}, 0


cache = Cache()


class Survey(NamedTuple):
    frequencies: Ints
    """For each id, how many of the texts hold it."""
    unknown: int
    tokens: int


@dataclass(frozen=True)
class Encoder:
    network: Network
    layer: int
    window: int
    prefix_space: bool

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        lead = " " * self.prefix_space
        return tokenize(self.network.tokenizer, [lead + text for text in texts])

    @contextmanager
    def running(self, texts: Iterable[str]) -> Iterator[None]:
        network = self.network
        with network.running():
            settings = (self.layer, self.window, self.prefix_space)
            cache.prepare((network.identity, network.tokenizer, network.device, settings), texts)
            yield

    def encode(
        self, texts: Sequence[str], tokens: Tokens, wanted: Ints, advance: Callable[[float], None]
    ) -> Tensor:
        """A row for each id, filled in for the `wanted` texts. `advance` gets shares of it."""
        network = self.network
        vectors = torch.empty(len(tokens.ids), network.config.hidden_size, device=network.device)
        parts = vectors.split(tokens.lengths.tolist())
        new = np.zeros(len(texts), bool)
        for text in wanted.tolist():
            if texts[text] in cache.vectors:
                parts[text].copy_(cache.vectors[texts[text]])
            else:
                new[text] = True
        self._fill(vectors, tokens, new, advance)
        for text in np.flatnonzero(new).tolist():
            cache.offer(texts[text], parts[text])
        return vectors

    def even_weights(self) -> Floats:
        """A weight for each id: none for [CLS] and [SEP], and one for the rest."""
        tokenizer = self.network.tokenizer
        weights, frame = np.ones(len(tokenizer)), (tokenizer.cls_token_id, tokenizer.sep_token_id)
        weights[[at for at in frame if at is not None]] = 0
        return weights

    def survey(self, texts: Sequence[str]) -> Survey:
        """What the tokenizer alone can tell of some texts."""
        size = len(self.network.tokenizer)
        frequencies, unknown, total = np.zeros(size, np.int64), 0, 0
        sizes = np.array([len(text.encode()) for text in texts], np.int64)
        with self.network.running():
            for _, tokens in rounds(sizes, lambda run: self.tokenize(texts[run])):
                text = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
                frequencies += np.bincount(
                    np.unique(text * size + tokens.ids) % size, minlength=size
                )
                unknown += int(self.network.is_unknown(tokens).sum())
                total += int(tokens.sizes.sum())
        return Survey(frequencies, unknown, total)

    def _fill(
        self, vectors: Tensor, tokens: Tokens, wanted: Bools, advance: Callable[[float], None]
    ) -> None:
        network, frame = self.network, tokens.before + tokens.after
        room = self.window - frame
        text, start, size, overlap = slide(tokens.sizes * wanted, room, room // 2)
        # Where windows overlap, a token goes by the one in which it is further from the edge.
        first = np.where(start == 0, 0, tokens.before + overlap // 2)
        inner_end = tokens.before + size - (np.roll(overlap, -1) + 1) // 2
        kept = np.where(start + size == tokens.sizes[text], size + frame, inner_end) - first
        share = size / max(int(size.sum()), 1)

        def work(rows: Ints) -> None:
            states = read(network.inputs(tokens, text[rows], start[rows], size[rows]))
            row = np.repeat(np.arange(len(rows)), kept[rows])
            column = ranges(first[rows], kept[rows])
            place = (tokens.starts[text[rows]] + start[rows])[row] + column
            chosen = states[network.send(row), network.send(column)].float()
            vectors[network.send(place)] = torch.nn.functional.normalize(chosen).to(vectors.device)
            advance(share[rows].sum())

        with self._reader() as read:
            network.batcher.run(size + frame, work, cache.clear)

    @contextmanager
    def _reader(self) -> Iterator[Callable[[dict[str, Tensor]], Tensor]]:
        """A function from inputs to the layer's output. The layers above it are set aside."""
        model = self.network.model
        body = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
        found = layers_of(body)
        if found is None or self.layer == 0:
            yield lambda inputs: body(**inputs, output_hidden_states=True).hidden_states[self.layer]
            return
        path, layers = found
        body.set_submodule(path, layers[: self.layer])
        try:
            yield lambda inputs: body(**inputs)[0]
        finally:
            body.set_submodule(path, layers)
