"""The next version of a dataset: collected under its own lock, and stored in one transaction."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, Executable

from vizinho.errors import StaleError, noticing_full_disk
from vizinho.read_ahead import read_ahead
from vizinho.storage.ddl import (
    CONTENTS,
    FORMAT_VERSION,
    Sealed,
    check_format,
    chunks,
    datasets,
    models,
    removals,
    store_format,
)
from vizinho.storage.transactions import (
    FORMAT,
    NUMBERED,
    VERSIONS,
    Chunk,
    Database,
    Reader,
    in_dataset,
)

_INSERT = {table: table.insert() for table in (datasets, *CONTENTS)}
_DELETE = {table: table.delete().where(in_dataset(table)) for table in (datasets, *CONTENTS)}
_MARK_FORMAT = store_format.update().values(version=FORMAT_VERSION)
_DELETE_CHUNK = _DELETE[chunks].where(NUMBERED)

# A judgement: fewer chunks than this do not repay a thread, or a flush of their own.
_CHUNKS_TO_FLUSH = 4

ChunkData = Callable[[], bytes]
"""Gives a chunk's bytes when they are needed, so that a write never holds all of them."""


class Writer(Reader):
    """Reads its own chunks and removals. Nobody else sees them until `commit`.

    SQLite has one write transaction for all datasets, so no change goes there before `store`.
    """

    def __init__(
        self,
        database: Database,
        connection: Connection,
        name: str,
        held: ExitStack,
        scratch: Path | None = None,
    ) -> None:
        # Before anything else is read, so that `store` notices any restore in between.
        self.generation = database.generation(connection)
        super().__init__(database, connection, name)
        self.version += 1
        self._held, self._scratch = held, scratch
        self._statements: list[tuple[Executable, dict[str, object]]] = []
        self._chunks: dict[int, tuple[Chunk, ChunkData] | None] = {}
        """The changed chunks. None stands for one that was dropped."""
        self._removals: list[bytes] = []
        self._is_cleared = self._is_stored = False

    @property
    def previous_version(self) -> int:
        """The stored version, which this one follows."""
        return self.version - 1

    def chunks(self, from_position: int = 0) -> list[Chunk]:
        stored = [] if self._is_cleared else super().chunks(from_position)
        listed = [chunk for chunk in stored if chunk.number not in self._chunks]
        changed = (chunk for chunk, _ in filter(None, self._chunks.values()))
        return sorted(listed + [one for one in changed if one.last_position >= from_position])

    def last_chunk(self) -> Chunk | None:
        if self._chunks or self._is_cleared:
            return max(self.chunks(), default=None)
        return super().last_chunk()

    def chunk_data(self, number: int) -> bytes:
        changed = self._chunks.get(number)
        return changed[1]() if changed else super().chunk_data(number)

    def removals(self, after_version: int) -> list[bytes]:
        return super().removals(after_version) + self._removals

    def put_manifest(self, manifest: bytes | None) -> None:
        """Describe the new version; None marks the dataset as deleted."""
        self._defer(_DELETE[datasets])
        self._defer(_INSERT[datasets], version=self.version, manifest=manifest)

    def put_model(self, model: bytes) -> None:
        self._defer(_DELETE[models])
        self._defer(_INSERT[models], data=model)

    def put_chunk(self, chunk: Chunk, data: ChunkData) -> None:
        self._chunks[chunk.number] = chunk, data

    def spill(self, data: bytes) -> ChunkData:
        """Keep a chunk's bytes on disk until this write ends."""
        with noticing_full_disk():
            start = self._spill_file.tell()
            self._spill_file.write(data)
            self._spill_file.flush()
        return partial(os.pread, self._spill_file.fileno(), len(data), start)

    def drop_chunk(self, number: int) -> None:
        self._chunks[number] = None

    def log_removal(self, positions: bytes) -> None:
        self._removals.append(positions)
        self._defer(_INSERT[removals], version=self.version, data=positions)

    def forget_removals(self) -> None:
        self._defer(_DELETE[removals])

    def clear(self) -> None:
        self._is_cleared, self._chunks = True, {}
        for table in CONTENTS:
            self._defer(_DELETE[table])

    def copy_contents(self, source: Reader) -> None:
        """Take another dataset's model and rows. Its reader must stay open until `store`."""
        self.put_model(source.model())
        for chunk in source.chunks():
            self.put_chunk(chunk, partial(source.chunk_data, chunk.number))

    def copy(self, source: Reader) -> None:
        """Become `source`, version included, in the transaction of `Store.write_all`."""
        self.version = source.version
        self.clear()
        self.put_manifest(source.manifest() if source.exists else None)
        if source.exists:
            self.copy_contents(source)
        self._run_changes()

    def other_versions(self) -> dict[str, int]:
        """Return the latest version of every other dataset."""
        return {name: version for name, version in self._run(VERSIONS) if name != self.name}

    def other(self, name: str) -> Reader:
        return Reader(self._database, self._connection, name)

    def store(self) -> None:
        """Send the changes to the database. On SQLite, every other write now waits for this one."""
        if self._is_stored:
            return
        self._held.enter_context(self._database.storing(self._connection))
        # A restore, or an older release, does not ask for the dataset's lock.
        stored = self.other(self.name)
        if (stored.generation, stored.version) != (self.generation, self.previous_version):
            raise StaleError(f"Dataset '{self.name}' changed during this write. Try again.")
        self._run_changes()
        self._is_stored = True

    def serialize_commits(self) -> None:
        """From now until the commit, no writer that also asks this can change its dataset."""
        self.store()
        self._database.serialize_commits(self._connection)

    def commit(self) -> None:
        """Store the version, and with it the mark that keeps older releases from misreading it."""
        self.store()
        ((stored_format,),) = self._run(FORMAT)
        if is_older := check_format(stored_format) < FORMAT_VERSION:
            self._connection.execute(_MARK_FORMAT)
        # An older release may have removed rows too, and did not note it.
        if self._removals or (self._is_cleared and self.exists) or is_older:
            self._database.note_removal(self._connection)
        self._connection.commit()

    @cached_property
    def _spill_file(self) -> BinaryIO:
        # Closing writes what a failed flush left, and so fails likewise.
        self._held.enter_context(noticing_full_disk())
        return self._held.enter_context(tempfile.TemporaryFile(dir=self._scratch))

    def _defer(self, statement: Executable, **values: object) -> None:
        self._statements.append((statement, values))

    def _run_changes(self) -> None:
        for statement, values in self._statements:
            self._run(statement, **values)
        # All go first, so that the new chunks can take their pages.
        for number in () if self._is_cleared else self._chunks:
            self._run(_DELETE_CHUNK, number=number)
        sealed = ((chunk, Sealed.of(data())) for chunk, data in filter(None, self._chunks.values()))
        is_long = len(self._chunks) >= _CHUNKS_TO_FLUSH
        # The next chunk is packed, and the earlier ones go to disk, while one is inserted.
        with ThreadPoolExecutor(1, "flushing") as flushing:
            for count, (chunk, data) in enumerate(read_ahead(sealed) if is_long else sealed, 1):
                self._run(_INSERT[chunks], **chunk._asdict(), data=data)
                if count % _CHUNKS_TO_FLUSH == 0:
                    flushing.submit(self._database.flush)
        self._statements, self._chunks = [], {}
