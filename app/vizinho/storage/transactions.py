"""One dataset, as a single transaction sees and changes it."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, select

from vizinho.errors import DamagedError
from vizinho.storage.layout import CONTENTS, chunks, datasets, models, removals


class Chunk(NamedTuple):
    """A run of stored rows. Numbers and positions rise together."""

    number: int
    last_position: int
    rows: int
    size: int


class Reader:
    """A view of one dataset that later writes do not change."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.name = name
        head = connection.execute(
            select(datasets.c.version, datasets.c.manifest.is_not(None)).where(self._own(datasets))
        ).first()
        self.version: int = head[0] if head else 0
        self.exists = bool(head and head[1])

    def manifest(self) -> bytes:
        return self._blob(datasets.c.manifest, self._own(datasets))

    def model(self) -> bytes:
        return self._blob(models.c.data, self._own(models))

    def chunks(self, from_position: int = 0) -> list[Chunk]:
        """List the chunks that reach `from_position` or past it, in order."""
        query = select(*chunks.c[Chunk._fields]).order_by(chunks.c.number)
        query = query.where(self._own(chunks), chunks.c.last_position >= from_position)
        return [Chunk(*row) for row in self._connection.execute(query)]

    def last_chunk(self) -> Chunk | None:
        query = select(*chunks.c[Chunk._fields]).order_by(chunks.c.number.desc()).limit(1)
        row = self._connection.execute(query.where(self._own(chunks))).first()
        return Chunk(*row) if row else None

    def chunk_data(self, number: int) -> bytes:
        return self._blob(chunks.c.data, self._own(chunks), chunks.c.number == number)

    def removals(self, after_version: int) -> list[bytes]:
        query = select(removals.c.data).where(
            self._own(removals), removals.c.version > after_version
        )
        return list(self._connection.scalars(query))

    def _own(self, table: Table) -> ColumnElement[bool]:
        return table.c.dataset == self.name

    def _blob(self, column: ColumnElement[bytes], *conditions: ColumnElement[bool]) -> bytes:
        data = self._connection.scalar(select(column).where(*conditions))
        if data is None:
            raise DamagedError("a part of it is missing")
        return data


class Writer(Reader):
    """The next version of a dataset. Nobody else sees it, or writes, until `commit`."""

    def __init__(self, connection: Connection, name: str) -> None:
        super().__init__(connection, name)
        self.version += 1

    def put_manifest(self, manifest: bytes | None) -> None:
        """Describe the new version; None marks the dataset as deleted."""
        self._delete(datasets)
        self._insert(datasets, version=self.version, manifest=manifest)

    def put_model(self, model: bytes) -> None:
        self._delete(models)
        self._insert(models, data=model)

    def add_chunk(self, chunk: Chunk, data: bytes) -> None:
        self._insert(chunks, **chunk._asdict(), data=data)

    def drop_chunk(self, number: int) -> None:
        self._delete(chunks, chunks.c.number == number)

    def log_removal(self, positions: bytes) -> None:
        self._insert(removals, version=self.version, data=positions)

    def forget_removals(self) -> None:
        self._delete(removals)

    def clear(self) -> None:
        for table in CONTENTS:
            self._delete(table)

    def copy(self, source: Reader) -> None:
        """Become `source`, which may be in another database, version included."""
        self.version = source.version
        self.clear()
        self.put_manifest(source.manifest() if source.exists else None)
        if source.exists:
            self.put_model(source.model())
            for chunk in source.chunks():
                self.add_chunk(chunk, source.chunk_data(chunk.number))

    def commit(self) -> None:
        self._connection.commit()

    def _insert(self, table: Table, **values: Any) -> None:
        self._connection.execute(table.insert(), {"dataset": self.name, **values})

    def _delete(self, table: Table, *conditions: ColumnElement[bool]) -> None:
        self._connection.execute(table.delete().where(self._own(table), *conditions))
