"""Compiling Python functions to machine code, with their types kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(signature: object, **options: object) -> Callable[[Function], Function]:
    """Compile at import, so that no request waits; cache on disk; release the GIL when called."""
    compiler = numba.njit(signature, cache=True, nogil=True, **options)
    return cast("Callable[[Function], Function]", compiler)


def inlined(function: Function) -> Function:
    """Mark a step that only kernels call. It is compiled into them, and may not allocate."""
    # Without the runtime, passing an array on costs no atomic reference count.
    compiler = numba.njit(
        _nrt=False, forceinline=True, error_model="numpy", no_cpython_wrapper=True
    )
    return cast("Function", compiler(function))


def reads(dtype: str, dimensions: int = 1) -> object:
    """Return the signature type of a C-contiguous input array, whether read-only or not."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C", readonly=True)


def writes(dtype: str, dimensions: int = 1) -> object:
    """Return the signature type of a C-contiguous array that the kernel changes."""
    return numba.types.Array(getattr(numba.types, dtype), dimensions, "C")
