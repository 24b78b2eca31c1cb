"""Compiling Python functions to machine code, with their types kept."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(signature: object, **options: object) -> Callable[[Function], Function]:
    """Compile at import, so that no request waits; cache on disk; release the GIL when called."""
    compiler = numba.njit(signature, **{"cache": True, "nogil": True, **options})

    def compile_kernel(function: Function) -> Function:
        # numba's cache notices changes to the kernel's own file only. Its key includes this name.
        function.__qualname__ += _steps_digest(function.__module__.split(".")[1])
        return cast("Function", compiler(function))

    return compile_kernel


def inlined(function: Function, fastmath: bool | set[str] = False) -> Function:
    """Mark a step that only kernels call. It is compiled into them, and may not allocate."""
    # Without numba's runtime (`_nrt`, a private option), passing an array counts no references.
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}
    compiler = numba.njit(fastmath=fastmath, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast("Function", compiler(function))


def inlined_unordered(function: Function) -> Function:
    """Mark a step whose sums may be taken in any order, which lets them use SIMD."""
    return inlined(function, {"reassoc", "contract"})


def reads(dtype: str, dimensions: int = 1) -> object:
    """Return the signature type of a C-contiguous input array, whether read-only or not."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C", readonly=True)


def writes(dtype: str, dimensions: int = 1) -> object:
    """Return the signature type of a C-contiguous array that the kernel changes."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C")


@cache
def _steps_digest(package: str) -> str:
    """Return a checksum of the package's files that hold steps for kernels to inline."""
    sources = [
        path.read_bytes() for path in sorted(Path(__file__).with_name(package).rglob("*.py"))
    ]
    return f"_{zlib.crc32(b''.join(text for text in sources if b'@inlined' in text)):x}"
