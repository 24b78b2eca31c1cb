"""Compiling Python functions to machine code, with their types kept."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_type_hints

import numba
import numpy as np

from vizinho.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array")

# How a kernel takes an array: its dimensions, its layout, and whether it is only read.
In1D = Annotated[Array, 1, "C", True]
In2D = Annotated[Array, 2, "C", True]
In3D = Annotated[Array, 3, "C", True]
Strided2D = Annotated[Array, 2, "A", True]
Strided3D = Annotated[Array, 3, "A", True]
Out1D = Annotated[Array, 1, "C", False]
Out2D = Annotated[Array, 2, "C", False]
Out3D = Annotated[Array, 3, "C", False]


def kernel(**options: object) -> Callable[[Function], Function]:
    """Compile at import, so that no request waits; cache on disk; release the GIL when called."""

    def compile_kernel(function: Function) -> Function:
        # numba's cache notices changes to the kernel's own file only. Its key includes this name.
        function.__qualname__ += _steps_digest(function.__module__.split(".")[1])
        hints = get_type_hints(function, include_extras=True)
        signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
        compiled = numba.njit(**{"nogil": True, **options})(function)
        # What a signature and `cache=True` would do, but with a cache that may be read-only.
        compiled._cache = KernelCache(function)
        compiled.compile(signature)
        compiled.disable_compile()
        return cast("Function", compiled)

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


def _numba_type(hint: Any) -> Any:
    element = getattr(hint, "__origin__", hint)
    while get_args(element):
        element = get_args(element)[-1]
    scalar = numba.from_dtype(np.dtype(element))
    return scalar if element is hint else numba.types.Array(scalar, *hint.__metadata__)


@cache
def _steps_digest(package: str) -> str:
    """Return a checksum of the package's files that hold steps for kernels to inline."""
    sources = map(Path.read_bytes, sorted(Path(__file__).with_name(package).rglob("*.py")))
    steps = [text for text in sources if b"@inlined" in text or b"import intrinsic" in text]
    return f"_{zlib.crc32(b''.join(steps)):x}"
