"""How the workers of one server share their statistics: a small file each."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

FOLDER_VARIABLE = "_VIZINHO_STATS"
# In memory, where there is such a place: metrics matter most when a disk is full or slow.
MEMORY_FOLDER = Path("/dev/shm")


class WorkerStats(BaseModel):
    """One worker's statistics."""

    pid: int
    histograms: list[tuple[tuple[str, str, int], list[float]]]
    """The histogram of each route, method and status."""
    waiting: dict[str, int]
    memory: dict[str, int]

    @property
    def is_alive(self) -> bool:
        try:
            os.kill(self.pid, 0)
        except OSError:
            return False
        return True


@contextmanager
def shared_folder() -> Iterator[None]:
    """Give the workers that start meanwhile a place for their files."""
    parent = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="vizinho-", dir=parent) as folder:
        os.environ[FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[FOLDER_VARIABLE]


class StatsFiles:
    """The latest stats of each worker. A dead worker's stay, so that counters never fall."""

    def __init__(self) -> None:
        folder = os.environ.get(FOLDER_VARIABLE)
        self._file = Path(folder, f"{secrets.token_hex(8)}.json") if folder else None
        self.is_shared = self._file is not None

    def publish(self, stats: WorkerStats) -> None:
        if self._file:
            with suppress(OSError):
                temporary = self._file.with_suffix(".temporary")
                temporary.write_text(stats.model_dump_json())
                temporary.replace(self._file)

    def read_all(self, own: WorkerStats) -> list[WorkerStats]:
        """Publish this worker's stats and return everyone's."""
        if not self._file:
            return [own]
        self.publish(own)
        files = self._file.parent.glob("*.json")
        return [WorkerStats.model_validate_json(file.read_bytes()) for file in files]
