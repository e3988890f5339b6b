"""A language model's last step, from a vector to a token's log-probability, in small blocks.

Logits take a vocabulary's worth of memory per position, so the model is never left to make them.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch

from textgauge.core.errors import InputError
from textgauge.metrics.neural.network import Network, Tensor, layers_of

CPU_BLOCK = 2**20
ACCELERATOR_BLOCK = 2**26
ROWS_PER_REPLAY = 256

# Past this part of the last layer, no position looks at another.
_LAST_MIXING = {
    "bert": "attention.output",
    "camembert": "attention.output",
    "electra": "attention.output",
    "roberta": "attention.output",
    "xlm-roberta": "attention.output",
    "distilbert": "sa_layer_norm",
}


class Head:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._projection = network.model.get_output_embeddings()
        self._block = CPU_BLOCK if network.device.type == "cpu" else ACCELERATOR_BLOCK
        layers, part = layers_of(network.model), _LAST_MIXING.get(network.config.model_type)
        self._last_mixing = layers[1][-1].get_submodule(part) if layers and part else None
        self._probe = {"input_ids": torch.ones(1, 1, dtype=torch.long, device=network.device)}
        self._plain = self._is_plain()

    def log_probabilities(
        self, inputs: Mapping[str, Tensor], row: Tensor, column: Tensor, targets: Tensor
    ) -> Tensor:
        """The log-probability of each target at its cell of the batch, in float32."""
        vectors = self._vectors(inputs, row, column)
        if self._plain:
            return self._project(vectors, targets)
        blocks = zip(vectors.split(ROWS_PER_REPLAY), targets.split(ROWS_PER_REPLAY), strict=True)
        return torch.cat([self._replay(*block) for block in blocks])

    def _vectors(self, inputs: Mapping[str, Tensor], row: Tensor, column: Tensor) -> Tensor:
        def reaching_projection() -> Tensor:
            return self._run(inputs, lambda given: given[:1, :1])[0]

        def narrow(_module: Any, _given: Any, output: Tensor) -> Tensor:
            return output[row, column][None]

        if self._last_mixing is None:
            return reaching_projection()[row, column]
        with self._last_mixing.register_forward_hook(narrow):
            return reaching_projection()[0]

    def _project(self, vectors: Tensor, targets: Tensor) -> Tensor:
        """A slice of the vocabulary at a time, which reads each weight once and stays in cache."""
        weight, bias = self._projection.weight, self._projection.bias
        targets = targets.to(vectors.device)
        step = max(self._block // len(vectors), 1)
        sums, chosen = [], torch.zeros(len(vectors), device=vectors.device)
        for first in range(0, len(weight), step):
            part = slice(first, first + step)
            offset = None if bias is None else bias[part]
            logits = torch.nn.functional.linear(vectors, weight[part], offset).float()
            here = logits.gather(1, (targets - first).clamp(0, logits.shape[1] - 1)[:, None])
            chosen = torch.where(targets >= first, here[:, 0], chosen)
            sums.append(logits.logsumexp(1))
        return chosen - torch.stack(sums).logsumexp(0)

    def _replay(self, vectors: Tensor, targets: Tensor) -> Tensor:
        """For a model that caps or scales its logits: it is handed the vectors to finish."""
        logits = self._run(self._probe, lambda _given: vectors[None])[1][0]
        return logits.float().log_softmax(1).gather(1, targets.to(logits.device)[:, None])[:, 0]

    def _is_plain(self) -> bool:
        """Whether the logits are no more than the projection's weights times the vector."""
        vector, logits = self._run(self._probe, lambda given: given)
        projection = self._projection
        if type(projection) is not torch.nn.Linear or projection.weight.device != vector.device:
            return False
        direct = torch.nn.functional.linear(vector, projection.weight, projection.bias)
        return bool(torch.equal(direct.float(), logits.float().to(direct.device)))

    def _run(
        self, inputs: Mapping[str, Tensor], swap: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """The vectors that reach the projection, and the logits of those that `swap` puts in."""
        reached = []

        def intercept(_module: Any, given: tuple[Tensor, ...]) -> Tensor:
            reached.append(given[0])
            return swap(given[0])

        # Without it, a causal model would keep every layer's keys and values.
        uncached = {"use_cache": False} if getattr(self._network.config, "use_cache", False) else {}
        with self._projection.register_forward_pre_hook(intercept):
            logits = self._network.model(**inputs, **uncached).logits
        if len(reached) != 1:
            raise InputError(
                f"{self._network.name} has a kind of language-model head that is not supported",
                "Save its logits, and score those without model=.",
            )
        return reached[0], logits
