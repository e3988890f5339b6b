"""How likely a language model finds each text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch

from textgauge.core.arrays import Floats, Ints, ranges
from textgauge.core.errors import InputError
from textgauge.core.progress import progress
from textgauge.metrics.neural.batches import rounds, scaled
from textgauge.metrics.neural.head import Head
from textgauge.metrics.neural.network import Network, Tensor
from textgauge.metrics.neural.tokens import Tokens, slide, tokenize, word_ends

COUNTS = ("nats", "tokens", "unknown", "windowed", "unscored")


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: dict[str, Tensor]
    row: Ints
    column: Ints
    target: Ints
    """For each cell that is scored, where its token stands in the round's ids."""


Plan = tuple[Ints, Callable[[Ints], Batch]]
"""The length of each row that the model must read, and how to make a batch of some of them."""


class Rule(Protocol):
    """What a model is shown when it is asked for a token."""

    @property
    def window(self) -> int: ...

    def tokenize(self, network: Network, texts: Sequence[str]) -> Tokens: ...

    def plan(self, network: Network, tokens: Tokens) -> Plan: ...


@dataclass(frozen=True)
class LeftToRight:
    """The tokens before it. Windows overlap for context, and each token is scored in one."""

    window: int
    stride: int
    start_token: int | None

    def tokenize(self, network: Network, texts: Sequence[str]) -> Tokens:
        tokens = tokenize(network.tokenizer, texts, framed=False)
        if self.start_token is None:
            return tokens
        ids = np.insert(tokens.ids, tokens.starts, self.start_token)
        return replace(tokens, ids=ids, lengths=tokens.lengths + 1, before=1)

    def plan(self, network: Network, tokens: Tokens) -> Plan:
        # The start token opens the first window only. The last token is never an input.
        plain = replace(tokens, before=0)
        windows = slide(plain.lengths - 1, self.window, self.stride)

        def batch(rows: Ints) -> Batch:
            text, start, size, overlap = (part[rows] for part in windows)
            # No token sees the padding to its right, and attention is faster without a mask.
            ids = network.inputs(plain, text, start, size)["input_ids"]
            row = np.repeat(np.arange(len(rows)), size - overlap)
            column = ranges(overlap, size - overlap)
            target = (plain.starts[text] + start + 1)[row] + column
            return Batch({"input_ids": ids}, row, column, target)

        return windows.size, batch


@dataclass(frozen=True)
class Masking:
    """The tokens around it, less the rest of its word if that is hidden too."""

    window: int
    rest_of_word: bool

    def tokenize(self, network: Network, texts: Sequence[str]) -> Tokens:
        if network.tokenizer.mask_token_id is None:
            raise InputError(f"{network.name}'s tokenizer has no mask token", "Set tokenizer=.")
        if self.rest_of_word and not network.tokenizer.is_fast:
            raise InputError(f"{network.name}'s tokenizer knows no words", "Use mask=token.")
        return tokenize(network.tokenizer, texts)

    def plan(self, network: Network, tokens: Tokens) -> Plan:
        frame = tokens.before + tokens.after
        text = np.repeat(np.arange(len(tokens.sizes)), tokens.sizes)
        target = ranges(tokens.starts + tokens.before, tokens.sizes)
        hidden = word_ends(tokens)[target] - target if self.rest_of_word else np.ones_like(target)
        size = np.minimum(tokens.sizes, self.window - frame)[text]
        position = target - tokens.starts[text] - tokens.before
        start = np.clip(position - size // 2, 0, tokens.sizes[text] - size)
        column = position - start + tokens.before
        hidden = np.minimum(hidden, start + size - position)

        def batch(rows: Ints) -> Batch:
            inputs = network.inputs(tokens, text[rows], start[rows], size[rows])
            row = np.arange(len(rows))
            masked = np.repeat(row, hidden[rows]), ranges(column[rows], hidden[rows])
            inputs["input_ids"][tuple(map(network.send, masked))] = network.tokenizer.mask_token_id
            return Batch(inputs, row, column[rows], target[rows])

        return size + frame, batch


def start_token(network: Network) -> int | None:
    """What a causal model takes for the start of a text. Many were taught the end of the last."""
    tokenizer = network.tokenizer
    known = (
        tokenizer.bos_token_id,
        tokenizer.cls_token_id,
        getattr(network.config, "bos_token_id", None),
        tokenizer.eos_token_id,
    )
    return next((token for token in known if token is not None and token < len(tokenizer)), None)


def likelihoods(network: Network, texts: Sequence[str], rule: Rule) -> dict[str, Floats]:
    """Each of `COUNTS` for each text."""
    sizes = np.array([len(text.encode()) for text in texts], np.int64)
    counts = np.zeros((len(COUNTS), len(texts)))
    with network.running(), progress(f"Scoring with {network.name}", int(sizes.sum())) as advance:
        head = Head(network)
        for run, tokens in rounds(sizes, lambda run: rule.tokenize(network, texts[run])):
            unknown = tokens.sum_by_text(network.is_unknown(tokens))
            step = scaled(advance, int(sizes[run].sum()))
            logs, scored = _score(network, head, tokens, rule, step)
            nats, scored = -tokens.sum_by_text(logs), tokens.sum_by_text(scored)
            # A causal model never reads the last token.
            windowed = tokens.lengths - isinstance(rule, LeftToRight) > rule.window
            counts[:, run] = nats, scored, unknown, windowed, tokens.sizes - scored
    return dict(zip(COUNTS, counts, strict=True))


def _score(
    network: Network,
    head: Head,
    tokens: Tokens,
    rule: Rule,
    advance: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """Each token's log-probability, and whether it has one."""
    logs = torch.zeros(len(tokens.ids), device=network.device)
    scored = np.zeros(len(tokens.ids))
    lengths, make = rule.plan(network, tokens)
    share = lengths / max(int(lengths.sum()), 1)

    def work(rows: Ints) -> None:
        batch = make(rows)
        cells = map(network.send, (batch.row, batch.column, tokens.ids[batch.target]))
        found = head.log_probabilities(batch.inputs, *cells)
        logs[network.send(batch.target)] = found.to(logs.device)
        scored[batch.target] = 1
        advance(share[rows].sum())

    network.batcher.run(lengths, work)
    return network.fetch(logs), scored
