"""A count of a database's commits that the processes on one machine read with no system call."""

import mmap
import os
import sys
from pathlib import Path

SIZE = 8


class CommitCount:
    """It is odd while a commit is under way. Only the holder of the write lock may change it."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if os.fstat(self._file).st_size < SIZE:
            os.ftruncate(self._file, SIZE)
        # Written through the descriptor, because a full disk kills whoever writes to a map.
        self._map = mmap.mmap(self._file, SIZE, access=mmap.ACCESS_READ)
        self._cell = memoryview(self._map).cast("Q")

    def settled(self) -> int | None:
        """Return a number that every commit changes, or None during one."""
        count = self._cell[0]
        return None if count & 1 else count

    def begin(self) -> None:
        self._write(self._cell[0] | 1)

    def end(self) -> None:
        if self.settled() is None:
            self._write(self._cell[0] + 1)

    def close(self) -> None:
        os.close(self._file)

    def _write(self, count: int) -> None:
        os.pwrite(self._file, count.to_bytes(SIZE, sys.byteorder), 0)
