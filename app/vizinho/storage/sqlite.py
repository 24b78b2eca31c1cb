"""What is particular to SQLite: its journal, its write lock, its disk space and its errors."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, cast

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event

from vizinho.errors import (
    DamagedError,
    DiskFullError,
    InvalidInputError,
    UnavailableError,
    VizinhoError,
)
from vizinho.storage.commits import CommitCount
from vizinho.storage.transactions import FLUSH, VERSION

# Four times SQLite's default, a judgement: chunks are large blobs, and so span fewer pages.
PAGE_BYTES = 16384
# Up to this size the write-ahead log is left alone, so a small write costs one flush to disk.
CHECKPOINT_BYTES = 2**20
# Starting and deleting both write to the disk, so some of it is held back for when it is full.
RESERVE_BYTES = CHECKPOINT_BYTES + 2**18
# Opening needs room for the log's 32 KB index, and as much again to spare.
OPENING_BYTES = 2**16
# A quota or a file size limit shows as a failed write, not as SQLITE_FULL.
DISK_FULL_CODES = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"}


class Pages(NamedTuple):
    used: int
    unused: int


class SQLite:
    """A database file that several processes on one machine share."""

    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:"):
            raise InvalidInputError("A SQLite URL needs a file, as in sqlite:///vizinho.db.")
        self._path = Path(str(url.database))
        self._log = Path(f"{self._path}-wal")
        self._reserve = Path(f"{self._path}.reserve")
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._release_reserve(OPENING_BYTES)
        self._commits = CommitCount(Path(f"{self._path}.commits"))
        self.commit_count = self._commits.settled
        if self.commit_count() is None:  # A writer may have died during its commit.
            with self._lock():
                self._commits.end()
        self.engine = create_engine(url, creator=self._connect, max_overflow=-1)
        # The driver begins no transaction for a SELECT, and a reader needs one to hold its view.
        event.listen(self.engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def prepare(self) -> None:
        """Set up a new file. With the rollback journal a large write would lock readers out."""
        with self._lock(), closing(self._connect()) as connection:
            connection.executescript(
                f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA journal_mode = WAL;"
            )

    def version(self, name: str) -> int | None:
        with self.reading() as connection:
            version: int | None = connection.scalar(VERSION, {"dataset": name})
        return version

    def close(self) -> None:
        self._commits.close()

    def reading(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        with self._lock():
            if self._release_reserve(RESERVE_BYTES):
                self._shrink_files()
            with self.engine.connect() as connection:
                driver = cast("sqlite3.Connection", connection.connection.driver_connection)
                used = _pages(driver).used
                connection.info[FLUSH] = self._flush_log
                event.listen(connection, "commit", lambda _: self._check_space(driver, used))
                event.listen(connection, "commit", lambda _: self._commits.begin())
                try:
                    yield connection
                finally:
                    # SQLAlchemy does not roll back after a commit that failed.
                    driver.rollback()
                    self._commits.end()
                    with suppress(sqlite3.Error, OSError):
                        self._reclaim_space(driver)

    def translate_error(self, error: BaseException) -> VizinhoError:
        code = getattr(error, "sqlite_errorname", "")
        if code in DISK_FULL_CODES:
            return DiskFullError()
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return DamagedError(f"The database file is damaged: {error}. Restore a backup.")
        return UnavailableError(f"The database cannot be used: {error}.")

    def _connect(self, timeout: float = 30) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=timeout, isolation_level=None, check_same_thread=False
        )
        # Debian's build zeroes deleted pages by way of the log, so a delete would need room.
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0;"
            "PRAGMA cache_size = -512; PRAGMA secure_delete = FAST;"
        )
        return connection

    def _lock(self) -> FileLock:
        # It covers checkpoints too: SQLite 3.40 can corrupt its log when one overlaps a write.
        return FileLock(f"{self._path}.lock", poll_interval=0.002)

    def _flush_log(self) -> None:
        # SQLite holds no lock on its log, so closing this descriptor releases none.
        with suppress(OSError), self._log.open("rb") as log:
            os.fsync(log.fileno())

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._path.parent).free

    def _release_reserve(self, needed: int) -> bool:
        """Free up to `needed` bytes if the disk lacks them, and return whether it did."""
        if is_full := self._free_bytes() < needed:
            with suppress(OSError):
                os.truncate(self._reserve, max(0, _size(self._reserve) - needed))
        return is_full

    def _check_space(self, connection: sqlite3.Connection, used_before: int) -> None:
        """Refuse a write that fits the log but not the file too: the log could never be emptied."""
        pages = _pages(connection)
        needed = sum(pages) * PAGE_BYTES - _size(self._path) + RESERVE_BYTES - _size(self._reserve)
        if pages.used > used_before and needed > self._free_bytes():
            raise DiskFullError

    def _reclaim_space(self, connection: sqlite3.Connection) -> None:
        is_tight = _size(self._reserve) < RESERVE_BYTES or self._free_bytes() < 2 * _size(self._log)
        if is_tight or _pages(connection).unused * PAGE_BYTES > CHECKPOINT_BYTES:
            self._shrink_files()
            with self._reserve.open("ab") as reserve:
                reserve.write(bytes(max(0, RESERVE_BYTES - reserve.tell())))
        elif _size(self._log) > CHECKPOINT_BYTES:
            # The write is safe in the log, so its caller need not wait for the copy.
            threading.Thread(target=self._checkpoint_under_lock, name="checkpoint").start()

    def _checkpoint_under_lock(self) -> None:
        with suppress(OSError), self._lock():
            if _size(self._log) > CHECKPOINT_BYTES:
                self._shrink_files()

    def _shrink_files(self) -> None:
        """Empty the log and give unused pages back. What fails is tried again later."""
        with suppress(sqlite3.Error), closing(self._connect(timeout=0.02)) as connection:
            while True:
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if is_busy or not _pages(connection).unused:
                    return
                # Pages move by way of the log, so a nearly full disk is freed in steps.
                step = max(1, min(self._free_bytes() // 2 // PAGE_BYTES, 2**30))
                connection.executescript(f"PRAGMA incremental_vacuum({step})")


def _pages(connection: sqlite3.Connection) -> Pages:
    ((total,),) = connection.execute("PRAGMA page_count")
    ((unused,),) = connection.execute("PRAGMA freelist_count")
    return Pages(total - unused, unused)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
