"""Gives freed memory back to the system, which glibc's allocator does not do unasked."""

import ctypes
import os
import platform

M_ARENA_MAX = -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Keep threads from getting heaps of their own, whose free ends `trim` cannot reach.

    Call it before the libraries load: the heaps of the threads that they start would stay in use.
    """
    os.environ["MALLOC_ARENA_MAX"] = "1"  # For the workers that this process starts.
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def trim() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
