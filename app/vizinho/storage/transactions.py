"""One dataset, as a single transaction sees and changes it."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from sqlalchemy import ColumnElement, Connection, Executable, Table, bindparam, select
from sqlalchemy.exc import DBAPIError

from vizinho.errors import DamagedError
from vizinho.storage.ddl import (
    CONTENTS,
    FORMAT_VERSION,
    check_format,
    chunks,
    datasets,
    models,
    removals,
    store_format,
)


class Database(Protocol):
    """The steps of a transaction that each kind of database takes in its own way."""

    def generation(self, connection: Connection) -> int:
        """Return a number that changes when the database's own tools restore a backup into it."""

    def note_removal(self, connection: Connection) -> None:
        """Record that this transaction removes rows, whose bytes are to be erased."""

    def serialize_commits(self, connection: Connection) -> None:
        """Wait for the writers of any dataset that asked this before, and hold up later ones."""

    def flush(self) -> None:
        """Do now what can be done of a commit's waiting for the disk."""


class Chunk(NamedTuple):
    """A run of stored rows. Numbers and positions rise together."""

    number: int
    last_position: int
    rows: int
    size: int
    """In bytes, unpacked."""


def _in_dataset(table: Table) -> ColumnElement[bool]:
    return table.c.dataset == bindparam("dataset")


# Building a statement takes longer than running it, so each is built once.
FORMAT = select(store_format)
_LIVE = datasets.c.manifest.is_not(None)
VERSION = select(datasets.c.version).where(_in_dataset(datasets), _LIVE)
VERSIONS = select(datasets.c.dataset, datasets.c.version).where(_LIVE)
_HEAD = select(datasets.c.version, _LIVE).where(_in_dataset(datasets))
_MANIFEST = select(datasets.c.manifest).where(_in_dataset(datasets))
_MODEL = select(models.c.data).where(_in_dataset(models))
_CHUNKS = select(*chunks.c[Chunk._fields]).where(_in_dataset(chunks))
_CHUNKS_FROM = _CHUNKS.where(chunks.c.last_position >= bindparam("start")).order_by(chunks.c.number)
_LAST_CHUNK = _CHUNKS.order_by(chunks.c.number.desc()).limit(1)
_NUMBERED = chunks.c.number == bindparam("number")
_CHUNK_DATA = select(chunks.c.data).where(_in_dataset(chunks), _NUMBERED)
_NEWER = removals.c.version > bindparam("after")
_REMOVALS = select(removals.c.data).where(_in_dataset(removals), _NEWER)
_INSERT = {table: table.insert() for table in (datasets, *CONTENTS)}
_DELETE = {table: table.delete().where(_in_dataset(table)) for table in (datasets, *CONTENTS)}
_MARK_FORMAT = store_format.update().values(version=FORMAT_VERSION)
_DELETE_CHUNK = _DELETE[chunks].where(_NUMBERED)


class Reader:
    """A view of one dataset that later writes do not change. Threads may share it."""

    def __init__(self, database: Database, connection: Connection, name: str) -> None:
        self._database = database
        self._connection = connection
        self._lock = threading.Lock()
        self._failure: DBAPIError | None = None
        self.name = name
        ((version, exists),) = self._run(_HEAD) or [(0, False)]
        self.version: int = version
        self.exists = bool(exists)

    @cached_property
    def generation(self) -> int:
        """Version numbers can be compared only within one generation."""
        with self._lock:
            return self._database.generation(self._connection)

    def manifest(self) -> bytes:
        return self._blob(_MANIFEST)

    def model(self) -> bytes:
        return self._blob(_MODEL)

    def chunks(self, from_position: int = 0) -> list[Chunk]:
        """List the chunks that reach `from_position` or past it, in order."""
        return [Chunk(*row) for row in self._run(_CHUNKS_FROM, start=from_position)]

    def last_chunk(self) -> Chunk | None:
        return next((Chunk(*row) for row in self._run(_LAST_CHUNK)), None)

    def chunk_data(self, number: int) -> bytes:
        return self._blob(_CHUNK_DATA, number=number)

    def removals(self, after_version: int) -> list[bytes]:
        return [data for (data,) in self._run(_REMOVALS, after=after_version)]

    def _blob(self, query: Executable, **values: object) -> bytes:
        data: bytes | None = next((row[0] for row in self._run(query, **values)), None)
        if data is None:
            raise DamagedError("a part of it is missing")
        return data

    def _run(self, statement: Executable, **values: object) -> Sequence[Any]:
        with self._lock:
            # SQLite ends a transaction that fails, and would then commit each later statement.
            if self._failure:
                raise self._failure
            try:
                result = self._connection.execute(statement, {"dataset": self.name, **values})
                return result.all() if result.returns_rows else []
            except DBAPIError as error:
                self._failure = error
                raise


class Writer(Reader):
    """The next version of a dataset. Nobody else sees it, or writes, until `commit`."""

    def __init__(self, database: Database, connection: Connection, name: str) -> None:
        super().__init__(database, connection, name)
        self._removes_rows = False
        self.version += 1

    @property
    def previous_version(self) -> int:
        """The stored version, which this one follows."""
        return self.version - 1

    def put_manifest(self, manifest: bytes | None) -> None:
        """Describe the new version; None marks the dataset as deleted."""
        self._run(_DELETE[datasets])
        self._run(_INSERT[datasets], version=self.version, manifest=manifest)

    def put_model(self, model: bytes) -> None:
        self._run(_DELETE[models])
        self._run(_INSERT[models], data=model)

    def add_chunk(self, chunk: Chunk, data: bytes) -> None:
        self._run(_INSERT[chunks], **chunk._asdict(), data=data)

    def drop_chunk(self, number: int) -> None:
        self._run(_DELETE_CHUNK, number=number)

    def log_removal(self, positions: bytes) -> None:
        self._removes_rows = True
        self._run(_INSERT[removals], version=self.version, data=positions)

    def forget_removals(self) -> None:
        self._run(_DELETE[removals])

    def clear(self) -> None:
        self._removes_rows |= self.exists
        for table in CONTENTS:
            self._run(_DELETE[table])

    def copy(self, source: Reader) -> None:
        """Become `source`, which may be in another database, version included."""
        self.version = source.version
        self.clear()
        self.put_manifest(source.manifest() if source.exists else None)
        if source.exists:
            self.put_model(source.model())
            for chunk in source.chunks():
                self.add_chunk(chunk, source.chunk_data(chunk.number))

    def other_versions(self) -> dict[str, int]:
        """Return the latest version of every other dataset."""
        return {name: version for name, version in self._run(VERSIONS) if name != self.name}

    def other(self, name: str) -> Reader:
        return Reader(self._database, self._connection, name)

    def serialize_commits(self) -> None:
        """From now until the commit, no writer that also asks this can change its dataset."""
        self._database.serialize_commits(self._connection)

    def flush(self) -> None:
        self._database.flush()

    def commit(self) -> None:
        """Store the version, and with it the mark that keeps older releases from misreading it."""
        ((stored_format,),) = self._run(FORMAT)
        if is_older := check_format(stored_format) < FORMAT_VERSION:
            self._connection.execute(_MARK_FORMAT)
        # An older release may have removed rows too, and did not note it.
        if self._removes_rows or is_older:
            self._database.note_removal(self._connection)
        self._connection.commit()
