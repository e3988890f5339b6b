"""Arrays from .npy and .npz files or from memory, a text at a time."""

import io
import tokenize
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from textgauge.core.arrays import Numbers
from textgauge.core.errors import InputError
from textgauge.formats.source import Source

_MAGIC = b"\x93NUMPY"
_UNREADABLE = (
    *(ValueError, EOFError, MemoryError, OverflowError, SyntaxError, OSError, NotImplementedError),
    *(tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


def is_array_file(value: object) -> bool:
    return isinstance(value, Source) and (value.start.startswith(_MAGIC) or value.suffix == ".npz")


def read_arrays(source: Source) -> Numbers | Mapping[str, Numbers]:
    """An .npy file is mapped, so it may be larger than memory. Nothing is ever unpickled."""
    try:
        if source.compressed:
            found = np.load(io.BytesIO(source.binary()), allow_pickle=False)
        else:
            found = np.load(source.path, mmap_mode="r", allow_pickle=False)
        if isinstance(found, np.ndarray):
            return found
        with found:
            source.check_expansion(sum(member.file_size for member in found.zip.infolist()))
            return dict(found)
    except InputError:
        raise
    except _UNREADABLE:
        raise source.error(
            "this is not a whole array of numbers", "Save it again, with numpy.save or numpy.savez."
        ) from None


def as_array(values: Any) -> Numbers:
    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        # NumPy has no bfloat16.
        is_half = tensor.is_floating_point() and tensor.element_size() < 4
        values = (tensor.float() if is_half else tensor).numpy()
    return np.asarray(values)


def depth_of(values: Any) -> int:
    """How many dimensions an array has, or lists that may differ in length."""
    if hasattr(values, "ndim") and getattr(values, "dtype", None) != np.dtype(object):
        return int(values.ndim)
    if not _is_list(values):
        return 0
    return 1 + next((depth_of(first) for first in values if _is_filled(first)), 0)


def holds_integers(values: Any) -> bool:
    if hasattr(values, "detach"):
        return not values.is_floating_point()
    if not _is_list(values):
        return isinstance(values, Integral)
    return next((holds_integers(first) for first in values if _is_filled(first)), False)


def _is_list(values: Any) -> bool:
    return isinstance(values, Sequence | np.ndarray) and not isinstance(values, str | bytes)


def _is_filled(values: Any) -> bool:
    return not _is_list(values) or len(values) > 0
