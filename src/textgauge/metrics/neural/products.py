"""Float32 matrix products by oneDNN, which PyTorch ships but uses only for half precision.

Its usual choice, MKL, runs at half the speed on AMD processors that have AVX-512.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch


def fast_products(device: Any) -> AbstractContextManager[object]:
    """Within it, and in this thread alone, a model's linear layers go to the faster library."""
    is_wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return _OneDnn() if is_wide and torch.backends.mkldnn.is_available() else nullcontext()


class _OneDnn(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if not kwargs and len(args) == 3:
            if function is torch.nn.functional.linear and _suit(*args):
                return _linear(*args)
            # GPT-2 keeps its weights transposed.
            if function is torch.addmm and args[0].ndim == 1 and _suit(args[1], args[2], args[0]):
                return _linear(args[1], args[2].T, args[0])
        return function(*args, **kwargs or {})


def _suit(inputs: Any, weight: Any, bias: Any) -> bool:
    """Quantised weights are subclasses of tensors, with products of their own."""
    is_plain = type(weight) in {torch.Tensor, torch.nn.Parameter} and weight.ndim == 2
    return is_plain and inputs.dtype == weight.dtype == torch.float32


def _linear(inputs: Any, weight: Any, bias: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
