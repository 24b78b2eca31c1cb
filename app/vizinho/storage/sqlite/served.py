"""A SQLite database that servers write to: its write locks and its disk space."""

import logging
import os
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, cast

from filelock import FileLock
from sqlalchemy import Connection, event

from vizinho.errors import DiskFullError, noticing_full_disk
from vizinho.storage.sqlite.commits import CommitCount
from vizinho.storage.sqlite.file import PAGE_BYTES, SQLiteFile, beside

COMMITS_SUFFIX = ".commits"
# Up to this size the write-ahead log is left alone, so a small write costs one flush to disk.
CHECKPOINT_BYTES = 2**20
# Starting and deleting both write to the disk, so some of it is held back for when it is full.
RESERVE_BYTES = CHECKPOINT_BYTES + 2**18
# Opening needs room for the log's 32 KB index, and as much again to spare.
OPENING_BYTES = 2**16
# `note_removal` sets the user version. Format 1 had no such mark, so there free pages tell.
HAS_REMAINS = """
    SELECT user_version OR (version = 1 AND freelist_count)
    FROM vizinho_format, pragma_user_version, pragma_freelist_count
"""

log = logging.getLogger(__name__)


class PageBytes(NamedTuple):
    used: int
    unused: int


class ServedSQLite(SQLiteFile):
    """Processes on one machine share it, by way of small files beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._log = beside(path, "-wal")
        self._reserve = beside(path, ".reserve")
        self._release_reserve(OPENING_BYTES)
        self._locks = beside(path, ".locks")
        self._locks.mkdir(mode=0o700, exist_ok=True)
        self._commits = CommitCount(beside(path, COMMITS_SUFFIX))
        # Every prediction calls it, so it is bound here and not wrapped in a method.
        self.commit_count = self._commits.settled  # type: ignore[method-assign]
        if self.commit_count() is None:  # A writer may have died during its commit.
            with self._lock():
                self._commits.end()

    def prepare(self) -> None:
        with self._lock():
            super().prepare()

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        """Lock one dataset. Its file is named by a hash, as a disk may ignore letter case."""
        file = self._locks / f"{zlib.crc32(name.encode()):08x}"
        with ExitStack() as held:
            with noticing_full_disk():
                held.enter_context(_file_lock(file))
            # It goes while still locked. A waiter that then locks the nameless file starts again.
            held.callback(file.unlink, missing_ok=True)
            connection = held.enter_context(self.engine.connect())
            # A view held until `storing` would be too old to write in, and keep the log growing.
            connection.exec_driver_sql("COMMIT")
            # A file restored from `.dump` or `VACUUM INTO` has lost this setting. By `storing` it
            # is too late to change, as a copy is then reading its source.
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                self.prepare()
            yield connection

    @contextmanager
    def storing(self, connection: Connection) -> Iterator[None]:
        with self._lock():
            if self._release_reserve(RESERVE_BYTES):
                self._shrink_files()
            driver = cast("sqlite3.Connection", connection.connection.driver_connection)
            driver.execute("BEGIN IMMEDIATE")
            try:
                used = _page_bytes(driver).used
                event.listen(connection, "commit", lambda _: self._check_space(driver, used))
                event.listen(connection, "commit", lambda _: self._commits.begin())
                yield
            finally:
                # SQLAlchemy does not roll back after a commit that failed.
                driver.rollback()
                self._commits.end()
                with suppress(sqlite3.Error, OSError):
                    self._reclaim_space(driver)

    def erase_removed(self) -> None:
        """Rebuild the file if rows were removed: pages in use keep old bytes in their gaps too."""
        with self._lock():
            try:
                with closing(self.connect()) as connection:
                    if connection.execute(HAS_REMAINS).fetchall() == [(1,)]:
                        # This needs no room, so it is done even where the rebuild fails.
                        self._shrink_files()
                        connection.executescript(
                            "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA user_version = 0;"
                        )
            except sqlite3.Error as error:
                log.warning("Pieces of deleted rows may stay until the next stop: %s", error)
            if _size(self._log):
                self._shrink_files()

    def close(self) -> None:
        self._commits.close()
        super().close()

    def _lock(self) -> FileLock:
        # It covers checkpoints too: SQLite 3.40 can corrupt its log when one overlaps a write.
        return _file_lock(beside(self.path, ".lock"))

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self.path.parent).free

    def _release_reserve(self, needed: int) -> bool:
        """Free up to `needed` bytes if the disk lacks them, and return whether it did."""
        if is_full := self._free_bytes() < needed:
            with suppress(OSError):
                os.truncate(self._reserve, max(0, _size(self._reserve) - needed))
        return is_full

    def _check_space(self, connection: sqlite3.Connection, used_before: int) -> None:
        """Refuse a write that fits the log but not the file too: the log could never be emptied."""
        pages = _page_bytes(connection)
        needed = sum(pages) - _size(self.path) + RESERVE_BYTES - _size(self._reserve)
        if pages.used > used_before and needed > self._free_bytes():
            raise DiskFullError

    def _reclaim_space(self, connection: sqlite3.Connection) -> None:
        is_tight = _size(self._reserve) < RESERVE_BYTES or self._free_bytes() < 2 * _size(self._log)
        if is_tight or _page_bytes(connection).unused > CHECKPOINT_BYTES:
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
        with suppress(sqlite3.Error), closing(self.connect(timeout=0.02)) as connection:
            # A file restored from `.dump` cannot give pages back until it is rebuilt.
            ((can_shrink,),) = connection.execute("PRAGMA auto_vacuum")
            while True:
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if is_busy or not (can_shrink and _page_bytes(connection).unused):
                    return
                # Pages move by way of the log, so a nearly full disk is freed in steps.
                step = max(1, min(self._free_bytes() // 2 // PAGE_BYTES, 2**30))
                connection.executescript(f"PRAGMA incremental_vacuum({step})")


def _file_lock(file: Path) -> FileLock:
    return FileLock(file, poll_interval=0.002)


def _page_bytes(connection: sqlite3.Connection) -> PageBytes:
    ((size,),) = connection.execute("PRAGMA page_size")
    ((total,),) = connection.execute("PRAGMA page_count")
    ((unused,),) = connection.execute("PRAGMA freelist_count")
    return PageBytes((total - unused) * size, unused * size)


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
