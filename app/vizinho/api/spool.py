"""Where a body waits for its turn, and an answer for its reader."""

import threading
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, Self

from vizinho.api.scratch import Scratch
from vizinho.errors import noticing_full_disk

PIECE_BYTES = 2**20
# Little beside what a connection's buffers take, so a small request never needs the disk.
ALWAYS_IN_MEMORY = 2**16


class SpoolSpace:
    """The memory that a worker's spools share, and the disk for those that find none."""

    def __init__(self, nbytes: int, scratch: Scratch) -> None:
        self.scratch = scratch
        self._free = nbytes
        self._lock = threading.Lock()

    def take(self, nbytes: int) -> bool:
        """Take memory if there is that much, or give it back if `nbytes` is negative."""
        with self._lock:
            if fits := nbytes <= self._free:
                self._free -= nbytes
        return fits


class Spool:
    """Bytes that are written and then read. However many wait, their memory is bounded."""

    def __init__(self, space: SpoolSpace) -> None:
        self.size = self._taken = 0
        self._space = space
        self._pieces: list[bytes] = []
        self._file: BinaryIO | None = None

    def write(self, piece: bytes) -> None:
        self.size += len(piece)
        self._pieces.append(piece)
        if self.size <= ALWAYS_IN_MEMORY:
            return
        if not self._file and self._space.take(self.size - self._taken):
            self._taken = self.size
            return
        with noticing_full_disk():
            self._file = self._file or self._space.scratch.nameless_file()
            self._file.writelines(self._pieces)
            self._file.flush()
        self._free_memory()

    def read(self) -> bytes:
        if self._file:
            self._file.seek(0)
            return self._file.read()
        self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]

    def pieces(self) -> Iterator[bytes]:
        if self._file:
            self._file.seek(0)
            return iter(partial(self._file.read, PIECE_BYTES), b"")
        whole = self.read()
        return (whole[at : at + PIECE_BYTES] for at in range(0, len(whole), PIECE_BYTES))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._free_memory()
        if self._file:
            with noticing_full_disk():
                self._file.close()

    def _free_memory(self) -> None:
        if self._taken:
            self._space.take(-self._taken)
        self._pieces, self._taken = [], 0
