"""A database of datasets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from vizinho.errors import ConflictError, InvalidInputError, NotFoundError, UnavailableError
from vizinho.storage.ddl import FORMAT_VERSION, datasets, metadata, store_format
from vizinho.storage.sqlite import SQLite
from vizinho.storage.transactions import VERSIONS, Reader, Writer

if TYPE_CHECKING:
    from vizinho.storage.postgres import PostgreSQL


class Store:
    """Opens the database at `url`. A new one is set up, or refused if `create` is false."""

    def __init__(self, url: str, *, create: bool = True) -> None:
        self._database = _database_at(url, create)
        self._create = create
        self._is_checked = False
        self._known: dict[str, tuple[int | None, int]] = {}
        # A server that is away now is checked when it first answers; a file must open at once.
        tolerated = [] if isinstance(self._database, SQLite) else [UnavailableError]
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
            return dict(connection.execute(VERSIONS).all())

    @contextmanager
    def read(self, name: str) -> Iterator[Reader]:
        with self._translating_errors(), self._database.reading() as connection:
            yield Reader(connection, name)

    @contextmanager
    def write(self, name: str) -> Iterator[Writer]:
        """Lock the dataset against other writers. Leaving without a commit changes nothing."""
        with self._translating_errors(), self._database.writing(name) as connection:
            yield Writer(connection, name)

    @contextmanager
    def read_all(self) -> Iterator[list[Reader]]:
        """Give one moment's view of every name that was ever used, deleted ones included."""
        with self._translating_errors(), self._database.reading() as connection:
            names = sorted(connection.scalars(select(datasets.c.dataset)))
            yield [Reader(connection, name) for name in names]

    @contextmanager
    def write_all(self) -> Iterator[Callable[[str], Writer]]:
        """Give writers that are committed together, for a database that nobody else writes to."""
        with self._translating_errors(), self._database.writing("") as connection:
            yield lambda name: Writer(connection, name)
            connection.commit()

    def close(self) -> None:
        self._database.close()
        self._database.engine.dispose()

    def _check_format(self) -> None:
        with self._database.reading() as connection:
            is_new = not inspect(connection).has_table(store_format.name)
        if is_new and not self._create:
            raise NotFoundError("vizinho has never used this database. Check its URL.")
        if is_new:
            self._database.prepare()
            with self._database.writing("") as connection:
                metadata.create_all(connection)
                if connection.scalar(select(store_format)) is None:
                    connection.execute(store_format.insert().values(version=FORMAT_VERSION))
                connection.commit()
        with self._database.reading() as connection:
            found = connection.scalar(select(store_format))
        if found != FORMAT_VERSION:
            raise ConflictError(
                f"The database has format {found}, from a newer vizinho; this one reads format "
                f"{FORMAT_VERSION}. Nothing was changed. Upgrade vizinho to open it."
            )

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


def _database_at(url: str, create: bool) -> "SQLite | PostgreSQL":
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() == "sqlite":
        if not (create or Path(parsed.database or "").is_file()):
            raise NotFoundError(f"There is no database file at '{parsed.database}'.")
        return SQLite(parsed)
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        if not find_spec("psycopg"):
            raise InvalidInputError("PostgreSQL needs vizinho's `postgres` extra.")
        from vizinho.storage.postgres import PostgreSQL

        return PostgreSQL(parsed)
    raise InvalidInputError("A database URL starts with sqlite:/// or postgresql://.")
