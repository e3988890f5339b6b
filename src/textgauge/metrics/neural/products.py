"""Float32 matrix products by oneDNN, which PyTorch ships but uses only for half precision.

Its usual choice, MKL, runs at half the speed on AMD processors that have AVX-512.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch


def fast_products(device: Any) -> AbstractContextManager[object]:
    """Within it, and in this thread alone, a model's linear layers go to the faster library."""
    is_wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return _OneDnn() if is_wide and torch.backends.mkldnn.enabled and _works() else nullcontext()


def _linear(inputs: Any, weight: Any, bias: Any) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


@cache
def _works() -> bool:
    """The operator is private, so any release or build may drop it or change what it does."""
    numbers = torch.arange(24, dtype=torch.float32, device="cpu")
    inputs, weight, bias = numbers.view(2, 3, 4), numbers.view(4, 6).T, numbers[:6]
    try:
        return all(
            torch.equal(_linear(inputs, *layer), torch.nn.functional.linear(inputs, *layer))
            for layer in ((weight, bias), (weight.contiguous(), None))
        )
    except (AttributeError, RuntimeError, TypeError):
        return False


class _OneDnn(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        operands = None if kwargs else _as_linear(function, args)
        if operands and _are_plain(*operands):
            return _linear(*operands)
        return function(*args, **kwargs or {})


def _as_linear(function: Callable[..., Any], args: Sequence[Any]) -> Sequence[Any] | None:
    """A call's inputs, weight and bias, if it is a linear layer's. GPT-2's use `addmm`."""
    if function is torch.addmm:
        return args[1], args[2].T, args[0]
    return args if function is torch.nn.functional.linear and len(args) == 3 else None


def _are_plain(inputs: Any, weight: Any, bias: Any) -> bool:
    """Quantised weights are subclasses of tensors, and oneDNN takes a bias for a dense row."""
    return (
        type(weight) in {torch.Tensor, torch.nn.Parameter}
        and inputs.is_cpu
        and weight.is_cpu
        and inputs.dtype == weight.dtype == torch.float32
        and min(inputs.ndim, weight.ndim) == 2
        and (bias is None or (bias.shape == weight.shape[:1] and bias.is_contiguous()))
    )
