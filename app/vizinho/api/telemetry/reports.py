"""How the workers of one server show each other their figures: a small file each."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

FOLDER_VARIABLE = "_VIZINHO_REPORTS"
# In memory, where there is such a place: the figures matter most when a disk is full or slow.
MEMORY_FOLDER = Path("/dev/shm")


class Report(BaseModel):
    """One worker's figures."""

    pid: int
    tallies: list[tuple[tuple[str, str, int], list[float]]]
    """The tally of each route, method and status."""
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
    """Give the workers that start meanwhile a place for their reports."""
    parent = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="vizinho-", dir=parent) as folder:
        os.environ[FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[FOLDER_VARIABLE]


class Reports:
    """The latest report of each worker. A dead worker's stays, so that counters never fall."""

    def __init__(self) -> None:
        folder = os.environ.get(FOLDER_VARIABLE)
        self._file = Path(folder, f"{secrets.token_hex(8)}.json") if folder else None
        self.is_shared = self._file is not None

    def publish(self, report: Report) -> None:
        # Plain writes, since a mapped file on a full disk kills its process with SIGBUS.
        if self._file:
            with suppress(OSError):
                draft = self._file.with_suffix(".draft")
                draft.write_text(report.model_dump_json())
                draft.replace(self._file)

    def exchange(self, own: Report) -> list[Report]:
        """Publish this worker's report and return everyone's."""
        if not self._file:
            return [own]
        self.publish(own)
        files = self._file.parent.glob("*.json")
        return [Report.model_validate_json(file.read_bytes()) for file in files]
