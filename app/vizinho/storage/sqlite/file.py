"""A SQLite database as a lone file, such as a backup: its connections and its errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine, event

from vizinho.errors import (
    DamagedError,
    DiskFullError,
    MisconfiguredError,
    UnavailableError,
    VizinhoError,
)
from vizinho.storage.transactions import VERSION

# Four times SQLite's default, a judgement: chunks are large blobs, and so span fewer pages.
PAGE_BYTES = 16384
# A quota or a file size limit shows as a failed write, not as SQLITE_FULL.
DISK_FULL_CODES = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"}


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path}{suffix}")


def is_writable(path: Path) -> bool:
    """Return whether a database may be written, which takes its folder too, for the log."""
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


class SQLiteFile:
    """Once closed, it has left no other file beside the database."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._options, self._pragmas = _way_to_read(path) if read_only else ("mode=rwc", "")
        self.engine = create_engine(
            "sqlite://", creator=self.connect, poolclass=QueuePool, max_overflow=-1
        )
        # The driver begins no transaction for a SELECT, and a reader needs one to hold its view.
        event.listen(self.engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def connect(self, timeout: float = 30) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?{self._options}",
            timeout=timeout,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        # Without `fullfsync`, macOS leaves a flushed write in the drive's cache.
        # Debian's build zeroes deleted pages by way of the log, so a delete would need room.
        connection.executescript(
            f"{self._pragmas} PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -512; PRAGMA secure_delete = FAST;"
        )
        return connection

    def prepare(self) -> None:
        """Set up a new file. With the rollback journal a large write would lock readers out."""
        with closing(self.connect()) as connection:
            connection.executescript(
                f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA journal_mode = WAL;"
            )

    def commit_count(self) -> int | None:
        """Nobody counts a lone file's commits."""
        return None

    def version(self, name: str) -> int | None:
        with self.reading() as connection:
            version: int | None = connection.scalar(VERSION, {"dataset": name})
        return version

    def reading(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            yield connection

    def storing(self, connection: Connection) -> AbstractContextManager[object]:
        """A lone file has one writer."""
        return nullcontext()

    def generation(self, connection: Connection) -> int:
        # SQLite's backup API raises this in the file that it writes to, whatever its source has.
        return int(connection.exec_driver_sql("PRAGMA schema_version").scalar_one())

    def serialize_commits(self, connection: Connection) -> None:
        """The lock of `storing` already covers every dataset."""

    def note_removal(self, connection: Connection) -> None:
        # The mark is in the file's header and in the transaction, so it outlives a crash.
        connection.exec_driver_sql("PRAGMA user_version = 1")

    def flush(self) -> None:
        # SQLite holds no lock on its log, so closing this descriptor releases none.
        with suppress(OSError), beside(self.path, "-wal").open("rb") as log:
            os.fsync(log.fileno())

    def erase_removed(self) -> None:
        """That is left to a server which may write to the file."""

    def close(self) -> None:
        self.engine.dispose()

    def translate_error(self, error: BaseException) -> VizinhoError:
        code = getattr(error, "sqlite_errorname", "")
        if code in DISK_FULL_CODES:
            return DiskFullError()
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return DamagedError(f"The database file is damaged: {error}. Restore a backup.")
        if code == "SQLITE_READONLY":
            return MisconfiguredError(
                "The database is read-only, so nothing was changed. Make its file and folder "
                "writable and restart, or restore it elsewhere with `vizinho copy`."
            )
        return UnavailableError(f"The database cannot be used: {error}.")


def _way_to_read(path: Path) -> tuple[str, str]:
    """Return the URI options and pragmas that read all of the file and add none beside it."""
    if beside(path, "-shm").exists():
        # The log has its index, so the database may be in use.
        return "mode=ro", ""
    if beside(path, "-wal").exists():
        # It was copied with its log. In exclusive mode SQLite builds the index in memory.
        return "mode=ro&vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE;"
    if is_writable(path):
        # A server may yet start on it. Only a writable connection clears up after its locks.
        return "mode=rw", "PRAGMA query_only = ON;"
    return "immutable=1", ""
