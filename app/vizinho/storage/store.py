"""A database of datasets."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import bindparam, inspect, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from vizinho.errors import ConflictError, InvalidInputError
from vizinho.storage.layout import FORMAT_VERSION, datasets, metadata, store_format
from vizinho.storage.postgres import PostgreSQL
from vizinho.storage.sqlite import SQLite
from vizinho.storage.transactions import Reader, Writer

LIVE = datasets.c.manifest.is_not(None)
VERSION = select(datasets.c.version).where(datasets.c.dataset == bindparam("name"), LIVE)


class Store:
    """Opens the database at `url`, and sets it up if it is new."""

    def __init__(self, url: str) -> None:
        self._database = _database_at(url)
        self.is_embedded = self._database.is_embedded
        with self._explained():
            self._check_format()
            if self.is_embedded:
                self._peek = self._database.engine.raw_connection()
                self._peek_cursor = self._peek.cursor()
                self._peek_query = str(VERSION.compile(self._database.engine))

    def version(self, name: str) -> int | None:
        with self._explained(), self._database.reading() as connection:
            version: int | None = connection.scalar(VERSION, {"name": name})
        return version

    def peek_version(self, name: str) -> int | None:
        """Return `version` in microseconds. For an embedded store, and from one thread only."""
        try:
            found = self._peek_cursor.execute(self._peek_query, (name,)).fetchall()
        except sqlite3.Error as error:
            raise self._database.explain(error) from error
        return found[0][0] if found else None

    def versions(self) -> dict[str, int]:
        """Return the version of every dataset."""
        query = select(datasets.c.dataset, datasets.c.version).where(LIVE)
        with self._explained(), self._database.reading() as connection:
            return dict(connection.execute(query).all())

    @contextmanager
    def read(self, name: str) -> Iterator[Reader]:
        with self._explained(), self._database.reading() as connection:
            yield Reader(connection, name)

    @contextmanager
    def write(self, name: str) -> Iterator[Writer]:
        """Lock the dataset against other writers. Leaving without a commit changes nothing."""
        with self._explained(), self._database.writing(name) as connection:
            yield Writer(connection, name)

    def close(self) -> None:
        if self.is_embedded:
            self._peek.close()
        self._database.engine.dispose()

    def _check_format(self) -> None:
        with self._database.reading() as connection:
            is_new = not inspect(connection).has_table(store_format.name)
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
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise self._database.explain(error.orig or error) from None
        except sqlite3.Error as error:
            raise self._database.explain(error) from None


def _database_at(url: str) -> SQLite | PostgreSQL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() == "sqlite":
        return SQLite(parsed)
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        return PostgreSQL(parsed)
    raise InvalidInputError("A database URL starts with sqlite:/// or postgresql://.")
