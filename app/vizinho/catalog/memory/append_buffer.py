"""An immutable array that is cheap to append to."""

import threading
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from vizinho.arrays import Ints

# Up to this many whole numbers take little room, and widening them again would slow each request.
FEW_VALUES = 2**16


@dataclass
class _Allocation:
    array: np.ndarray
    used: int
    lock: threading.Lock = field(default_factory=threading.Lock)

    def claim(self, start: int, stop: int) -> bool:
        """Reserve a range, unless it is too long or a draft that was not committed has taken it."""
        with self.lock:
            if is_free := self.used == start and stop <= len(self.array):
                self.used = stop
            return is_free


class AppendBuffer:
    """Successive versions share one allocation, and each sees only its own prefix of it.

    Many whole numbers are held in the narrowest type that fits: beside few features, that counts.
    """

    def __init__(self, allocation: _Allocation | None = None, length: int = 0) -> None:
        self._allocation = allocation or _Allocation(np.empty(0, np.int8), 0)
        self.values = self._allocation.array[:length]
        self._is_narrow = self.values.dtype.kind == "i" and self.values.dtype != np.int64

    def take(self, rows: Ints) -> np.ndarray:
        found = self.values[rows]
        return found.astype(np.int64) if self._is_narrow else found

    def extended(self, more: np.ndarray) -> "AppendBuffer":
        held, start, stop = self.values, len(self.values), len(self.values) + len(more)
        if more.dtype.kind == "i" and stop > FEW_VALUES:
            held, more = held if start > FEW_VALUES else _narrowed(held), _narrowed(more)
        dtype, allocation = np.result_type(held, more), self._allocation
        if dtype != self.values.dtype or not allocation.claim(start, stop):
            # Pages that are never written take no memory.
            allocation = _Allocation(np.empty(stop + start // 2, dtype), stop)
            allocation.array[:start] = self.values
        allocation.array[start:stop] = more
        return AppendBuffer(allocation, stop)


def _narrowed(values: np.ndarray) -> np.ndarray:
    return pl.Series(values).shrink_dtype().to_numpy()
