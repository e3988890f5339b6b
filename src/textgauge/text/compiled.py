"""Kernels: plain functions over flat arrays, compiled by Numba on first use."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function of flat arrays and whole numbers. It may not allocate or raise."""
    compiled: F = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    return compiled


def inline(function: F) -> F:
    """Let kernels call a helper."""
    compiled: F = numba.njit(error_model="numpy")(function)
    return compiled
