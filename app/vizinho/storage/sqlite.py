"""What is particular to SQLite: its journal, its write lock and its errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event

from vizinho.errors import (
    DamagedError,
    DiskFullError,
    InvalidInputError,
    UnavailableError,
    VizinhoError,
)

# Up to this size the write-ahead log is left alone, so a small write costs one flush to disk.
CHECKPOINT_BYTES = 4 * 2**20
# A quota or a file size limit shows as a failed write, not as SQLITE_FULL.
NO_ROOM = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"}


class SQLite:
    """A database file that several processes on one machine share."""

    is_embedded = True

    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:"):
            raise InvalidInputError("A SQLite URL needs a file, as in sqlite:///vizinho.db.")
        self._path = Path(str(url.database))
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = create_engine(url, creator=self._connect, max_overflow=-1)
        # The driver begins no transaction for a SELECT, and a reader needs one to hold its view.
        event.listen(self.engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def _connect(self, timeout: float = 30) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=timeout, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        connection.execute("PRAGMA cache_size = -512")
        return connection

    def prepare(self) -> None:
        """Set up a new file. With the rollback journal a large write would lock readers out."""
        with self._lock(), closing(self._connect()) as connection:
            connection.executescript(
                "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA journal_mode = WAL;"
            )

    def reading(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        with self._lock():
            try:
                with self.engine.connect() as connection:
                    yield connection
            finally:
                self._give_back_space()

    def _lock(self) -> FileLock:
        # It covers checkpoints too: SQLite 3.40 can corrupt its log when one overlaps a write.
        return FileLock(f"{self._path}.lock", poll_interval=0.002)

    def _give_back_space(self) -> None:
        # The write has been settled by now, and what fails here is tried again after the next.
        with suppress(sqlite3.Error, OSError), closing(self._connect(timeout=0.05)) as connection:
            free, page = connection.execute(
                "SELECT * FROM pragma_freelist_count, pragma_page_size"
            ).fetchone()
            if free * page + Path(f"{self._path}-wal").stat().st_size > CHECKPOINT_BYTES:
                with suppress(sqlite3.Error):
                    connection.executescript("PRAGMA incremental_vacuum")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def explain(self, error: BaseException) -> VizinhoError:
        code = getattr(error, "sqlite_errorname", "")
        if code in NO_ROOM:
            return DiskFullError()
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return DamagedError(f"The database file is damaged: {error}.")
        return UnavailableError(f"The database cannot be used: {error}.")
