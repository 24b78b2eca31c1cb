"""What is particular to PostgreSQL: its connections, its write lock and its errors."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, create_engine, func, select

from vizinho.errors import DiskFullError, InvalidInputError, UnavailableError, VizinhoError

DISK_FULL = "53100"
# Without these a lost database hangs its callers for as long as TCP keeps trying.
TIMEOUTS = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "5"}

log = logging.getLogger(__name__)


class PostgreSQL:
    """A database server that replicas share."""

    is_embedded = False

    def __init__(self, url: URL) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**TIMEOUTS, **url.query})
        try:
            self.engine = create_engine(url, pool_pre_ping=True, max_overflow=-1)
        except ImportError as error:
            raise InvalidInputError("PostgreSQL needs vizinho's `postgres` extra.") from error

    def prepare(self) -> None:
        """A new database needs nothing but its tables."""

    def reading(self) -> Connection:
        return self.engine.connect().execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def writing(self, name: str) -> Iterator[Connection]:
        # Read committed, so that the writer sees what was stored while it waited for the lock.
        with self.engine.connect().execution_options(isolation_level="READ COMMITTED") as link:
            link.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))
            yield link

    def explain(self, error: BaseException) -> VizinhoError:
        if getattr(error, "sqlstate", None) == DISK_FULL:
            return DiskFullError()
        # The driver's words name hosts and users, so they go to the log and not to the caller.
        log.warning("The database is unavailable: %s", str(error).partition("\n")[0])
        return UnavailableError("The database is unavailable. Try again shortly.")
