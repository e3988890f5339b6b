"""Kernels: plain functions over flat arrays, compiled by Numba once and kept as machine code.

Importing Numba and opening its own cache takes longer than scoring a whole test set. So a kernel
is compiled to an object file that needs nothing of Python or Numba, and later processes load that
file with llvmlite alone. They call it through ctypes, which releases the GIL.
"""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numpy as np

from textgauge.core.progress import announce

_ENTRY = "entry"
# LLVM may turn a loop into a call of these, which every process has: memset, memset_pattern16.
_ALWAYS_PRESENT = ("llvm.", "mem", "bzero")
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LLVM_LOCK = threading.Lock()

Types = tuple[np.dtype[Any] | None, ...]
"""For each argument, an array's type, or None for a whole number."""


int64 = cast(Callable[[Any], int], np.int64)
"""Widens a number within a kernel, where an ``int`` has 64 bits."""


def kernel[**P](function: Callable[P, None]) -> Callable[P, None]:
    """Compile on first call. Arguments are whole numbers and contiguous one-dimensional arrays.

    The function writes its results into arrays that it is given. It may not allocate or raise.
    """
    loaded: dict[Types, Callable[..., None]] = {}

    @wraps(function)
    def call(*arguments: Any) -> None:
        types = tuple([a.dtype if isinstance(a, np.ndarray) else None for a in arguments])
        if types not in loaded:
            with _LLVM_LOCK:
                if types not in loaded:
                    loaded[types] = _load(cast(FunctionType, function), types)
        loaded[types](*[word for argument in arguments for word in _words(argument)])

    return cast(Callable[P, None], call)


def inline[F: Callable[..., Any]](function: F) -> F:
    """Mark a helper that kernels call. It is compiled into each of them."""
    vars(function)["inline"] = True
    return function


def _words(argument: Any) -> tuple[int, int]:
    """Every argument crosses as two machine words: an address, and a length or a value."""
    if not isinstance(argument, np.ndarray):
        return 0, int(argument)
    if argument.ndim != 1 or not argument.flags.c_contiguous:
        raise TypeError("a kernel takes only contiguous one-dimensional arrays")
    return argument.ctypes.data, len(argument)


def _load(function: FunctionType, types: Types) -> Callable[..., None]:
    from llvmlite import binding as llvm

    recipe = repr((_description(function), types, _host(), llvm.llvm_version_info))
    digest = hashlib.sha256(Path(__file__).read_bytes() + recipe.encode()).hexdigest()[:24]
    places = [folder / f"{function.__name__}-{digest}.kernel" for folder in _cache_folders()]
    code = _read(places)
    if code is None:
        _announce_once("compiling for this machine, which takes a few seconds the first time only")
        with _plain_numba():
            code = _compile(function, types)
        _write(places, code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(_ENTRY)
    # The engine owns the code, which must stay for the life of the process.
    engine.detach()
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p, ctypes.c_int64] * len(types))(address)


def _helpers(function: FunctionType) -> dict[str, FunctionType]:
    used = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    return {
        name: f for name, f in used.items() if isinstance(f, FunctionType) and "inline" in vars(f)
    }


def _description(function: FunctionType) -> object:
    """All that the machine code is made from: bytecode, constants, tuples and helpers."""
    code, helpers = function.__code__, _helpers(function)
    constants = [function.__globals__.get(name) for name in code.co_names]
    return (
        (code.co_code, code.co_consts, code.co_names),
        [value for value in constants if isinstance(value, int | float | np.number)],
        [getattr(value, "_fields", None) for value in constants],
        [_description(helper) for helper in helpers.values()],
    )


@contextmanager
def _plain_numba() -> Iterator[None]:
    """Set aside what the user chose for debugging code of their own."""
    from numba import config

    chosen = config.DISABLE_JIT, config.BOUNDSCHECK
    config.DISABLE_JIT, config.BOUNDSCHECK = False, None
    try:
        yield
    finally:
        config.DISABLE_JIT, config.BOUNDSCHECK = chosen


def _compile(function: FunctionType, types: Types) -> bytes:
    import numba
    from llvmlite import binding as llvm

    def jit(source: FunctionType) -> Any:
        helpers = {name: jit(helper) for name, helper in _helpers(source).items()}
        linked = FunctionType(source.__code__, {**source.__globals__, **helpers})
        return numba.njit(
            linked,
            error_model="numpy",
            forceinline=True,
            no_cfunc_wrapper=True,
            no_cpython_wrapper=True,
        )

    # A C function cannot take *arguments, so the one that unpacks the words is written out.
    words = ", ".join(f"address{i}, size{i}" for i in range(len(types)))
    arguments = ", ".join(
        f"size{i}" if kind is None else f"carray(address{i}, size{i})"
        for i, kind in enumerate(types)
    )
    scope = {"body": jit(function), "carray": numba.carray}
    unpack = eval(f"lambda {words}: body({arguments})", scope)
    pointers = [numba.types.CPointer(numba.from_dtype(np.dtype(kind))) for kind in types]
    signature = numba.void(*(word for pointer in pointers for word in (pointer, numba.int64)))
    entry = numba.cfunc(signature, error_model="numpy", forceinline=True)(unpack)

    module = llvm.parse_assembly(entry.inspect_llvm())
    module.get_function(entry.native_name).name = _ENTRY
    for value in (*module.functions, *module.global_variables):
        if value.name != _ENTRY and not value.is_declaration:
            value.linkage = "internal"
    machine = _target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    needed = [f.name for f in module.functions if f.is_declaration]
    if outside := [name for name in needed if not name.startswith(_ALWAYS_PRESENT)]:
        raise TypeError(f"kernel {function.__name__} allocates or raises: it calls {outside}")
    return bytes(machine.emit_object(module))


@cache
def _host() -> tuple[str, str, str]:
    from llvmlite import binding as llvm

    if llvm.llvm_version_info < (20,):
        llvm.initialize()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _target_machine() -> Any:
    from llvmlite import binding as llvm

    triple, cpu, features = _host()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=3, jit=True)


def _cache_folders() -> list[Path]:
    """Beside the package, and for a read-only install in the user's cache."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "textgauge")]
    folders = [Path(__file__).with_name("__pycache__")]
    with suppress(RuntimeError):  # A container's user may have no home.
        folders.append(
            Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "textgauge")
        )
    return folders


def _read(places: list[Path]) -> bytes | None:
    """The checksum turns away a file that is damaged, or that another process is still writing."""
    for place in places:
        with suppress(OSError):
            content = place.read_bytes()
            checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if hashlib.sha256(code).digest() == checksum:
                return code
    return None


def _write(places: list[Path], code: bytes) -> None:
    for place in places:
        with suppress(OSError):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(hashlib.sha256(code).digest() + code)
            return
    _announce_once("compiled code cannot be kept; set NUMBA_CACHE_DIR to a folder you can write")


@cache
def _announce_once(message: str) -> None:
    announce(message)
