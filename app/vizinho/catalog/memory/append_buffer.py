"""An immutable array that is cheap to append to."""

import threading
from dataclasses import dataclass, field

import numpy as np


@dataclass
class _Buffer:
    cells: np.ndarray
    used: int
    lock: threading.Lock = field(default_factory=threading.Lock)

    def claim(self, start: int, stop: int) -> bool:
        with self.lock:
            if is_free := self.used == start and stop <= len(self.cells):
                self.used = stop
            return is_free


class AppendBuffer:
    """Successive versions share one buffer, and each sees only its own beginning of it."""

    def __init__(self, values: np.ndarray, buffer: _Buffer | None = None) -> None:
        self.values = values
        self._buffer = buffer or _Buffer(values, len(values))

    def extended(self, more: np.ndarray) -> "AppendBuffer":
        if not len(self.values):
            return AppendBuffer(more)
        start, stop = len(self.values), len(self.values) + len(more)
        dtype = np.result_type(self.values, more)
        buffer = self._buffer
        if dtype != self.values.dtype or not buffer.claim(start, stop):
            # Pages that are never written take no memory.
            buffer = _Buffer(np.empty(stop + stop // 2, dtype), stop)
            buffer.cells[:start] = self.values
        buffer.cells[start:stop] = more
        return AppendBuffer(buffer.cells[:stop], buffer)
