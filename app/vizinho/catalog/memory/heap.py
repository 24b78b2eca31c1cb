"""Gives freed memory back to the system, which glibc's allocator does not do unasked."""

import ctypes
import platform

M_ARENA_MAX = -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Keep threads from getting heaps of their own, whose free ends `trim` cannot reach."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def trim() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
