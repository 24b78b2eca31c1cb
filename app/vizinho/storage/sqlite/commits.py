"""A count of a database's commits that the processes on one machine read with no system call."""

import mmap
import os
import sys
from pathlib import Path

COUNTER_BYTES = 8


class CommitCount:
    """A seqlock's counter: odd during a commit. Only the write lock's holder may change it."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if os.fstat(self._file).st_size < COUNTER_BYTES:
            os.ftruncate(self._file, COUNTER_BYTES)
        # Written through the descriptor, as a write to a map on a full disk raises SIGBUS.
        self._map = mmap.mmap(self._file, COUNTER_BYTES, access=mmap.ACCESS_READ)
        self._counter = memoryview(self._map).cast("Q")

    def settled(self) -> int | None:
        """Return a number that every commit changes, or None during one."""
        count = self._counter[0]
        return None if count & 1 else count

    def begin(self) -> None:
        self._write(self._counter[0] | 1)

    def end(self) -> None:
        if self.settled() is None:
            self._write(self._counter[0] + 1)

    def close(self) -> None:
        os.close(self._file)

    def _write(self, count: int) -> None:
        os.pwrite(self._file, count.to_bytes(COUNTER_BYTES, sys.byteorder), 0)
