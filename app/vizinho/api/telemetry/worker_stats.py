"""How the workers of one server share their statistics: a small file each."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

# In memory, where there is such a place: metrics matter most when a disk is full or slow.
MEMORY_FOLDER = Path("/dev/shm")


class WorkerStats(BaseModel):
    pid: int
    histograms: list[tuple[tuple[str, str, int, str], list[float]]]
    """The histogram of each route, method, status and dataset."""
    waiting: dict[str, int]
    memory: dict[str, int]

    @property
    def is_alive(self) -> bool:
        try:
            os.kill(self.pid, 0)
        except OSError:
            return False
        return True


def shared_folder() -> tempfile.TemporaryDirectory[str]:
    parent = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
    return tempfile.TemporaryDirectory(prefix="vizinho-", dir=parent)


class StatsFiles:
    """The latest stats of each worker. A dead worker's stay, so that counters never fall."""

    def __init__(self, folder: str) -> None:
        self._file = Path(folder, f"{secrets.token_hex(8)}.json")

    def publish(self, stats: WorkerStats) -> None:
        with suppress(OSError):
            temporary = self._file.with_suffix(".temporary")
            temporary.write_text(stats.model_dump_json())
            temporary.replace(self._file)

    def read_all(self, own: WorkerStats) -> list[WorkerStats]:
        """Publish this worker's stats and return everyone's."""
        self.publish(own)
        files = self._file.parent.glob("*.json")
        return [WorkerStats.model_validate_json(file.read_bytes()) for file in files]
