"""A loaded model with its tokenizer. A model that the user lent is left as it was found."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from transformers.utils import logging

from textgauge.core.arrays import Bools, Floats, Ints, Numbers
from textgauge.core.errors import InputError
from textgauge.metrics.neural.batches import Batcher, is_out_of_memory
from textgauge.metrics.neural.checkpoint import Identity
from textgauge.metrics.neural.products import fast_products
from textgauge.metrics.neural.tokens import Tokens

Tensor = Any

# A processor is fastest while a batch stays in its cache; an accelerator wants to be filled.
CPU_BATCH_TOKENS = 1536
ACCELERATOR_BATCH_TOKENS = 32768
WINDOW_IF_UNLIMITED = 1024
_UNLIMITED = 10**9
_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

# Models are shared between calls, and a call changes their hooks and layers while it runs.
_turn = threading.RLock()


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    model: Any
    tokenizer: Any

    @cached_property
    def identity(self) -> Identity:
        vocabulary = _vocabulary_hash(self.tokenizer, len(self.tokenizer))
        with _turn:
            return Identity(self.name, _weights_hash(self.model), vocabulary, self.precision)

    @property
    def precision(self) -> str:
        return str(self.model.dtype).removeprefix("torch.")

    @cached_property
    def device(self) -> Any:
        return self.model.device

    @property
    def config(self) -> Any:
        return self.model.config.get_text_config()

    def window(self, wanted: int | None) -> int:
        """The most tokens to read at once: what the user `wanted`, or else all that fit."""
        positions = getattr(self.config, "max_position_embeddings", None) or _UNLIMITED
        embeddings = getattr(self.model.base_model, "embeddings", None)
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        # RoBERTa's positions start after its padding index.
        positions -= 0 if padding is None else padding + 1
        limits = (positions, self.tokenizer.model_max_length, _UNLIMITED)
        most: int = min(limit for limit in limits if limit > 0)
        if wanted is None:
            return WINDOW_IF_UNLIMITED if most == _UNLIMITED else most
        if wanted > most:
            raise InputError(f"{self.name} cannot read {wanted} tokens", f"Use window={most}.")
        return wanted

    def is_unknown(self, tokens: Tokens) -> Bools:
        unknown = self.tokenizer.unk_token_id
        # GPT-2 reads any bytes, and gives the name of unknown to its end-of-text token.
        if unknown is None or unknown == self.tokenizer.eos_token_id:
            return np.zeros(len(tokens.ids), bool)
        found: Bools = tokens.ids == unknown
        return found

    def send(self, array: Numbers) -> Tensor:
        # Copying without waiting keeps CUDA busy, and is not safe on MPS.
        return torch.from_numpy(array).to(self.device, non_blocking=self.device.type == "cuda")

    def fetch(self, values: Tensor) -> Floats:
        fetched: Floats = values.cpu().numpy().astype(np.float64)
        if not np.isfinite(fetched).all():
            raise InputError(
                f"{self.name} gives values that are not finite in {self.precision}",
                "Use precision=float32 or bfloat16; if it does so there, its weights are broken.",
            )
        return fetched

    def inputs(self, tokens: Tokens, text: Ints, start: Ints, size: Ints) -> dict[str, Tensor]:
        """The model's arguments for a batch of windows, padded on the right."""
        ids, real = tokens.padded(text, start, size, self.tokenizer.pad_token_id or 0)
        mask = None if real.all() else self.send(real.astype(np.int64))
        return {"input_ids": self.send(ids), "attention_mask": mask}

    @cached_property
    def batcher(self) -> Batcher:
        on_cpu = self.device.type == "cpu"
        return Batcher(CPU_BATCH_TOKENS if on_cpu else ACCELERATOR_BATCH_TOKENS)

    @contextmanager
    def running(self) -> Iterator[None]:
        """No dropout, no gradients and no chatter."""
        with _turn, quiet(), torch.no_grad(), fast_products(self.device):
            training = [module for module in self.model.modules() if module.training]
            try:
                for module in training:
                    module.training = False
                yield
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                raise InputError(
                    f"{self.device} has too little memory to run {self.name}",
                    "Try precision=bfloat16, a smaller model or device=cpu.",
                ) from None
            finally:
                for module in training:
                    module.training = True


@contextmanager
def quiet() -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def layers_of(model: Any) -> tuple[str, Any] | None:
    """The path and the list of a model's layers, if it keeps them in one list."""
    depth = model.config.get_text_config().num_hidden_layers
    found = [
        (path, module)
        for path, module in model.named_modules()
        if isinstance(module, torch.nn.ModuleList) and len(module) == depth
    ]
    return found[0] if len(found) == 1 else None


def _weights_hash(model: Any) -> str:
    """Each tensor's bits are summed as integers: exact on any device, and as fast as reading."""
    digest = hashlib.sha256()
    for name, weight in model.named_parameters():
        # No score uses the pooler, and a checkpoint without one gets a random one.
        if "pooler" not in name and not weight.is_meta:
            kind = _INTEGERS[weight.element_size()]
            digest.update(str(weight.detach().view(kind).sum(dtype=kind).item()).encode())
    return digest.hexdigest()[:12]


@lru_cache(maxsize=4)
def _vocabulary_hash(tokenizer: Any, size: int) -> str:
    """`size` renews the cache when tokens are added. Special tokens change no text's count."""
    ordinary = tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens)
    return hashlib.sha256("\n".join(sorted(ordinary)).encode()).hexdigest()[:8]
