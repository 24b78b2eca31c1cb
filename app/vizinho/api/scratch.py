"""Room on disk for the length of a request."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from vizinho.errors import noticing_full_disk


class Scratch:
    """This process's folder for bodies on their way in and answers on their way out."""

    def __init__(self, root: Path) -> None:
        # A free lock means that its process died, and left its files behind.
        for lock in root.glob("*.lock"):
            with suppress(Timeout, OSError), FileLock(lock, blocking=False):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
                lock.unlink(missing_ok=True)
        self._folder = root / secrets.token_hex(8)
        self._lock = FileLock(self._folder.with_suffix(".lock"), thread_local=False)
        self._lock.acquire()

    @contextmanager
    def file(self) -> Iterator[Path]:
        """Give a path in a folder of its own, which is removed afterwards."""
        with noticing_full_disk(), tempfile.TemporaryDirectory(dir=self._made()) as folder:
            yield Path(folder) / "body"

    def nameless_file(self) -> BinaryIO:
        return tempfile.TemporaryFile(dir=self._made())

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._lock.release()

    def _made(self) -> Path:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._folder
