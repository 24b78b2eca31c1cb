"""A dataset's typed rows, read from their Arrow chunks in the store."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.manifest import Manifest, overtaken, read_manifest
from vizinho.errors import DamagedError
from vizinho.storage import Chunk, Reader, Store
from vizinho.tables import Schema
from vizinho.tables.written import without_written

# A row's place in write order, which breaks ties, and its id. No header can spell these.
POSITION = "\0position"
ID = "\0id"


def id_dtype(table: Schema) -> pl.DataType:
    return table.by_name[table.id].dtype if table.id else pl.Int64()


def no_rows(table: Schema, names: Iterable[str] | None = None) -> pl.DataFrame:
    return pl.DataFrame(schema=stored_dtypes(table, names))


def stored_dtypes(table: Schema, names: Iterable[str] | None = None) -> dict[str, pl.DataType]:
    """Return the types of positions, ids and the named columns; by default all."""
    dtypes = {name: table.by_name[name].dtype for name in (table.names if names is None else names)}
    dtypes |= {POSITION: pl.Int64(), ID: id_dtype(table)}
    if names is None and (model := table.embedding_model):
        dtypes |= {one.vectors_key: pl.Array(pl.Float32, model.size) for one in table.embedded}
    return dtypes


def rows_before(rows: pl.DataFrame, position: int) -> int:
    """Return how many of a chunk's rows were written before `position`."""
    return int(np.searchsorted(rows[POSITION].to_numpy(), position))


class ChunkReader:
    """The rows of one version, read a chunk at a time."""

    def __init__(self, reader: Reader, manifest: Manifest) -> None:
        self.reader = reader
        self._manifest = manifest

    def chunks(self, from_position: int = 0) -> list[Chunk]:
        chunks = self.reader.chunks(from_position)
        if from_position == 0 and sum(chunk.rows for chunk in chunks) < self._manifest.rows:
            raise DamagedError("some of its rows are missing")
        return chunks

    def shard_chunks(self, shard: int, from_position: int) -> list[Chunk]:
        """Chunks are assigned to the shards round-robin."""
        shards = self._manifest.shards
        return [chunk for chunk in self.chunks(from_position) if chunk.number % shards == shard]

    def frame(self, chunk: Chunk, columns: list[str] | None = None) -> pl.DataFrame:
        """Return a chunk's positions and at least `columns`; by default every column."""
        return without_written(self.frame_with_text(chunk, columns))

    def frame_with_text(self, chunk: Chunk, columns: list[str] | None = None) -> pl.DataFrame:
        """Like `frame`, with the `WRITTEN` columns, which differ from chunk to chunk."""
        data = self.reader.chunk_data(chunk.number)
        rows = pl.read_ipc_stream(data, columns=columns and [POSITION, *columns])
        if (len(rows), rows[POSITION][-1]) != (chunk.rows, chunk.last_position):
            raise DamagedError("a chunk of rows is not the one that is listed")
        # The store may be ahead of this version by some appends.
        return rows.head(rows_before(rows, self._manifest.next_position))

    def frames(self, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
        return (self.frame(chunk, columns) for chunk in self.chunks())

    def between(self, start: int, stop: int) -> Iterator[pl.DataFrame]:
        """Yield the rows from the `start`th up to the `stop`th."""
        for first, chunk in self._counted_chunks():
            if first < stop and start < first + chunk.rows:
                yield self.frame(chunk)[max(0, start - first) : stop - first]

    def sample(self, limit: int) -> Iterator[pl.DataFrame]:
        """Yield up to `limit` rows in order, the same ones each time."""
        total = self._manifest.rows
        if total <= limit:
            yield from self.frames()
            return
        chosen = np.sort(np.random.default_rng(0).choice(total, limit, replace=False))
        for first, chunk in self._counted_chunks():
            low, high = np.searchsorted(chosen, [first, first + chunk.rows])
            if low < high:
                yield self.frame(chunk)[chosen[low:high] - first]

    def holding(self, positions: Ints) -> Iterator[tuple[Chunk, pl.DataFrame, pl.Series]]:
        """Yield each chunk that has some of `positions`, its rows, and which of them those are."""
        chunks = self.chunks()
        ends = [chunk.last_position for chunk in chunks]
        wanted = np.sort(positions)
        by_chunk = np.split(wanted, np.searchsorted(wanted, ends, "right"))
        for chunk, own in zip(chunks, by_chunk, strict=False):
            if len(own):
                rows = self.frame(chunk)
                yield chunk, rows, pl.Series(np.isin(rows[POSITION].to_numpy(), own))

    def at(self, positions: Ints) -> pl.DataFrame:
        """Return the rows that have these positions, in that order. There must be some."""
        rows = pl.concat(rows.filter(picked) for _, rows, picked in self.holding(positions))
        return rows[np.searchsorted(rows[POSITION].to_numpy(), positions)]

    def removed_since(self, version: int) -> Ints:
        return np.frombuffer(b"".join(self.reader.removals(version)), "<i8")

    def _counted_chunks(self) -> Iterator[tuple[int, Chunk]]:
        chunks = self.chunks()
        return zip(accumulate((chunk.rows for chunk in chunks), initial=0), chunks, strict=False)


@contextmanager
def open_rows(store: Store, manifest: Manifest) -> Iterator[ChunkReader]:
    """Open the rows of a version, provided that none of them has been removed since."""
    with store.read(manifest.name) as reader, naming_damage(manifest.name):
        stored = read_manifest(reader)
        if (stored.upload, stored.removed) != (manifest.upload, manifest.removed):
            raise overtaken(manifest.name)
        yield ChunkReader(reader, manifest)


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    """Say whose stored bytes could not be read, and what to do about it."""
    try:
        yield
    except DamagedError as error:
        raise DamagedError(
            f"Dataset '{name}' is damaged in the database: {error}. "
            "Upload it again, delete it, or restore a backup."
        ) from None
