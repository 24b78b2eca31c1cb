"""A database of datasets."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sqlalchemy import Connection, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from vizinho.errors import InvalidInputError, NotFoundError, UnavailableError
from vizinho.storage.ddl import FORMAT_VERSION, check_format, datasets, metadata, store_format
from vizinho.storage.sqlite.file import SQLiteFile, beside, is_writable
from vizinho.storage.sqlite.served import COMMITS_SUFFIX, ServedSQLite
from vizinho.storage.transactions import FORMAT, VERSIONS, Reader
from vizinho.storage.writer import Writer

if TYPE_CHECKING:
    from vizinho.storage.postgres import PostgreSQL

Purpose = Literal["serve", "read", "fill"]
"""Only to `serve` adds files beside a SQLite database. To `read` neither makes nor changes one."""


class Store:
    """Opens the database at `url`, and sets it up if it is new. Writers spill to `scratch`."""

    def __init__(self, url: str, purpose: Purpose = "serve", scratch: Path | None = None) -> None:
        self._database = _database_at(url, purpose)
        self._purpose, self._scratch = purpose, scratch
        self._is_checked = False
        self._known: dict[str, tuple[int | None, int]] = {}
        # A server that is away now is checked when it first answers; a file must open at once.
        tolerated = [] if isinstance(self._database, SQLiteFile) else [UnavailableError]
        with suppress(*tolerated), self._translating_errors():
            pass

    def version(self, name: str) -> int | None:
        commits, version = self._database.commit_count(), self.known_version(name)
        if version is None:
            with self._translating_errors():
                version = self._database.version(name)
            if version is not None:
                self._known[name] = commits, version
        return version

    def known_version(self, name: str) -> int | None:
        """Return the version at once if nothing can have changed it since it was read."""
        commits, version = self._known.get(name, (None, None))
        return version if commits is not None and commits == self._database.commit_count() else None

    def versions(self) -> dict[str, int]:
        """Return the version of every dataset."""
        with self._translating_errors(), self._database.reading() as connection:
            versions: dict[str, int] = dict(connection.execute(VERSIONS).all())
        # A restore by SQLite's own tools changes versions, and no commit is counted.
        for name, (_, known) in list(self._known.items()):
            if known != versions.get(name):
                self._known.pop(name, None)
        return versions

    def generation(self) -> int:
        """Return a number that changes when the database's own tools restore a backup into it."""
        with self._translating_errors(), self._database.reading() as connection:
            return self._database.generation(connection)

    def format_version(self) -> int:
        with self._translating_errors(), self._database.reading() as connection:
            return check_format(connection.scalar(FORMAT))

    @contextmanager
    def read(self, name: str) -> Iterator[Reader]:
        with self._translating_errors(), self._database.reading() as connection:
            yield Reader(self._database, connection, name)

    @contextmanager
    def write(self, name: str) -> Iterator[Writer]:
        """Lock the dataset against other writers. Leaving without a commit changes nothing."""
        with self._translating_errors(), ExitStack() as held:
            connection = held.enter_context(self._database.writing(name))
            yield Writer(self._database, connection, name, held, self._scratch)

    @contextmanager
    def read_all(self) -> Iterator[list[Reader]]:
        """Give one moment's view of every name that was ever used, deleted ones included."""
        with self._translating_errors(), self._database.reading() as connection:
            names = sorted(connection.scalars(select(datasets.c.dataset)))
            yield [Reader(self._database, connection, name) for name in names]

    @contextmanager
    def write_all(self, format_version: int) -> Iterator[Callable[[str], Writer]]:
        """Give writers that are committed together, for a database that nobody else writes to."""
        with self._translating_errors(), self._transaction() as connection, ExitStack() as held:
            yield lambda name: Writer(self._database, connection, name, held)
            connection.execute(store_format.update().values(version=format_version))
            connection.commit()

    def close(self, *, erase: bool = False) -> None:
        """`erase` wipes deleted rows from the files. It takes long, and starts a generation."""
        if erase:
            self._database.erase_removed()
        self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._database.writing("") as connection, self._database.storing(connection):
            yield connection

    def _check_format(self) -> None:
        with self._database.reading() as connection:
            is_new = not inspect(connection).has_table(store_format.name)
        if is_new and self._purpose == "read":
            raise NotFoundError("vizinho has never used this database. Check its URL.")
        if is_new:
            self._database.prepare()
            with self._transaction() as connection:
                metadata.create_all(connection)
                if connection.scalar(FORMAT) is None:
                    connection.execute(store_format.insert().values(version=FORMAT_VERSION))
                connection.commit()
        with self._database.reading() as connection:
            check_format(connection.scalar(FORMAT))

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """Check the format before the first use, and turn the driver's errors into ours."""
        try:
            if not self._is_checked:
                self._check_format()
                self._is_checked = True
            yield
        except DBAPIError as error:
            raise self._database.translate_error(error.orig or error) from None
        except self._database.engine.dialect.loaded_dbapi.Error as error:
            raise self._database.translate_error(error) from None


def _database_at(url: str, purpose: Purpose) -> "SQLiteFile | PostgreSQL":
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() == "sqlite":
        return _sqlite_at(parsed.database, purpose)
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        if not find_spec("psycopg"):
            raise InvalidInputError("PostgreSQL needs vizinho's `postgres` extra.")
        from vizinho.storage.postgres import PostgreSQL

        return PostgreSQL(parsed)
    raise InvalidInputError("A database URL starts with sqlite:/// or postgresql://.")


def _sqlite_at(file: str | None, purpose: Purpose) -> SQLiteFile:
    if not file or file == ":memory:":
        raise InvalidInputError("A SQLite URL needs a file, as in sqlite:///vizinho.db.")
    # SQLite keeps its log beside the file that a link leads to.
    path = Path(file).resolve()
    if path.is_file() and (purpose == "read" or not is_writable(path)):
        return SQLiteFile(path, read_only=True)
    if purpose == "read":
        raise NotFoundError(f"There is no database file at '{file}'.")
    Path(file).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    is_served = purpose == "serve" or beside(path, COMMITS_SUFFIX).exists()
    return ServedSQLite(path) if is_served else SQLiteFile(path)
