"""What is particular to PostgreSQL: its connections, its write lock and its errors."""

import logging
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

import psycopg
from sqlalchemy import URL, Connection, create_engine, func, select, text

from vizinho.errors import (
    DiskFullError,
    InvalidInputError,
    MisconfiguredError,
    UnavailableError,
    VizinhoError,
)
from vizinho.storage.transactions import VERSION
from vizinho.storage.watchdog import Watchdog, WatchedConnection

# Without these a lost database hangs its callers for as long as TCP keeps trying. The values are
# judgements: longer than a network hiccup, and shorter than a caller would wait.
TIMEOUTS = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
# Likewise, a replica whose machine vanished would keep its write lock for hours.
WRITER_KEEPALIVES = [
    func.set_config(f"tcp_keepalives_{name}", "5", True) for name in ("idle", "interval", "count")
]
# An outage fails every request, and is logged only this often.
LOG_SECONDS = 10
# A restore drops or truncates the table, and either gives it a new file.
GENERATION = text("SELECT pg_relation_filenode('vizinho_datasets')")
# The SQLSTATEs that waiting does not mend: a read-only server, and the classes of authorisation,
# database name, schema name and access rules.
PERMANENT_STATES = ("25006", "28", "3D", "3F", "42")
# libpq gives no SQLSTATE for a refused connection, only its own, the server's or a pooler's words.
REFUSALS = {
    "no password supplied": "it needs a password, in the URL or as PGPASSWORD",
    "authentication failed|no such user": "the user or the password is wrong",
    'role ".*" (does not exist|is not permitted)': "that user cannot log in",
    'database ".*" does not exist|no such database': "there is no such database",
    "permission denied for database": "the user has no right to connect to it",
    "pg_hba.conf": "its pg_hba.conf does not let this user in from here",
    "invalid (connection option|.* value)": "its URL has an invalid option",
    "certificate|does not support SSL": "the TLS settings do not match",
}

log = logging.getLogger(__name__)


class PostgreSQL:
    """A database server that replicas share."""

    def __init__(self, url: URL) -> None:
        if "@" in (url.host or ""):
            # The rest of the password would be logged as the name of a host.
            raise InvalidInputError("Write an @ in the database's password as %40.")
        url = url.set(drivername="postgresql+psycopg", query={**TIMEOUTS, **url.query})
        self.engine = create_engine(
            url, creator=lambda: self._watchdog.connect(), pool_pre_ping=True, max_overflow=-1
        )
        self._watchdog: Watchdog = Watchdog(self.engine.dialect.create_connect_args(url)[1])
        self._version_query = str(VERSION.compile(self.engine))
        self._idle: list[WatchedConnection] = []
        self._next_log = 0.0

    def prepare(self) -> None:
        """A new database needs nothing but its tables."""

    def commit_count(self) -> None:
        """Other machines' commits cannot be counted without asking the server."""

    def reading(self) -> Connection:
        return self.engine.connect().execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        # Read committed, so that the writer sees what was stored while it waited for the lock.
        with self.engine.connect() as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            lock = func.pg_advisory_xact_lock(zlib.crc32(name.encode()))
            connection.execute(select(*WRITER_KEEPALIVES, lock))
            yield connection

    def storing(self, connection: Connection) -> AbstractContextManager[object]:
        """The server takes many write transactions at once."""
        return nullcontext()

    def version(self, name: str) -> int | None:
        """Ask in one round trip, where `reading` takes a ping and a transaction."""
        # An idle connection may date from before a restart; then a new one is tried.
        with suppress(IndexError, psycopg.OperationalError):
            return self._version_on(self._idle.pop(), name)
        connection = self._watchdog.connect()
        connection.autocommit = True
        return self._version_on(connection, name)

    def generation(self, connection: Connection) -> int:
        return int(connection.scalar(GENERATION))

    def note_removal(self, connection: Connection) -> None:
        """The server's own vacuum reuses the space."""

    def serialize_commits(self, connection: Connection) -> None:
        # The key is past those that a dataset's name can hash to.
        connection.execute(select(func.pg_advisory_xact_lock(2**32)))

    def flush(self) -> None:
        """The server writes its log as it goes."""

    def erase_removed(self) -> None:
        """The server's files are beyond a client's reach."""

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self.engine.dispose()

    def translate_error(self, error: BaseException) -> VizinhoError:
        if isinstance(error, psycopg.errors.DiskFull):
            return DiskFullError()
        # The driver's words name hosts and users, so they go to the log and not to the caller.
        if time.monotonic() >= self._next_log:
            self._next_log = time.monotonic() + LOG_SECONDS
            log.warning("The database is unavailable: %s", str(error).partition("\n")[0])
        if cause := _permanent_cause(error):
            return MisconfiguredError(f"The database refuses vizinho: {cause}.")
        return UnavailableError("The database is unavailable. Try again shortly.")

    def _version_on(self, connection: WatchedConnection, name: str) -> int | None:
        try:
            row = connection.execute(self._version_query, {"dataset": name}).fetchone()
        except psycopg.Error:
            connection.close()
            raise
        self._idle.append(connection)
        return row[0] if row else None


def _permanent_cause(error: BaseException) -> str | None:
    if isinstance(error, psycopg.Error) and (error.sqlstate or "").startswith(PERMANENT_STATES):
        return error.diag.message_primary
    return next((cause for words, cause in REFUSALS.items() if re.search(words, str(error))), None)
