"""A dataset's typed rows, as compressed Arrow chunks in the store."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.version import Manifest, read_manifest
from vizinho.errors import DamagedError, StaleError
from vizinho.storage import Chunk, Reader, Store, Writer
from vizinho.tables import Schema

# A row's place in write order, which breaks ties, and its id. No header can spell these.
POSITION = "\0position"
ID = "\0id"

# A delete rewrites a chunk and a page reads one, so they stay small.
CHUNK_BYTES = 2 * 2**20
# A last chunk under this size takes in the next append, so single rows do not pile up as chunks.
OPEN_CHUNK_BYTES = 32 * 2**10


def no_rows(table: Schema) -> pl.DataFrame:
    """Return an empty frame with the stored columns."""
    dtypes = table.dtypes()
    ids = dtypes[table.id] if table.id else pl.Int64
    return pl.DataFrame(schema={**dtypes, POSITION: pl.Int64, ID: ids})


class StoredRows:
    """The rows of one version, read a chunk at a time."""

    def __init__(self, reader: Reader, manifest: Manifest) -> None:
        self.reader = reader
        self._manifest = manifest

    def chunks(self, from_position: int = 0) -> list[Chunk]:
        chunks = self.reader.chunks(from_position)
        if from_position == 0 and sum(chunk.rows for chunk in chunks) < self._manifest.rows:
            raise DamagedError("some of its rows are missing")
        return chunks

    def frame(self, chunk: Chunk, columns: list[str] | None = None) -> pl.DataFrame:
        rows = pl.read_ipc(
            self.reader.chunk_data(chunk.number), columns=columns and [POSITION, *columns]
        )
        # The store may be ahead of this version by some appends.
        return rows.head(rows[POSITION].search_sorted(self._manifest.next_position))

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
        wanted = pl.Series(positions).implode()
        for place in np.unique(np.searchsorted(ends, positions)):
            rows = self.frame(chunks[place])
            yield chunks[place], rows, rows[POSITION].is_in(wanted)

    def removed_since(self, version: int) -> Ints:
        return np.frombuffer(b"".join(self.reader.removals(version)), "<i8")

    def _counted_chunks(self) -> Iterator[tuple[int, Chunk]]:
        first = 0
        for chunk in self.chunks():
            yield first, chunk
            first += chunk.rows


@contextmanager
def open_rows(store: Store, manifest: Manifest) -> Iterator[StoredRows]:
    """Open the rows of a version, provided that none of them has been removed since."""
    with store.read(manifest.name) as reader:
        stored = read_manifest(reader)
        if (stored.uploaded_at, stored.removed) != (manifest.uploaded_at, manifest.removed):
            raise StaleError(f"Dataset '{manifest.name}' kept changing meanwhile. Try again.")
        yield StoredRows(reader, manifest)


def append_rows(writer: Writer, manifest: Manifest, rows: pl.DataFrame) -> None:
    """Store rows after the last chunk."""
    last = writer.last_chunk()
    # Chunks go to shards in turn, so each shard gets a piece of every batch.
    pieces = max(manifest.shards, -(-int(rows.estimated_size()) // CHUNK_BYTES))
    if last and pieces == manifest.shards and last.size < OPEN_CHUNK_BYTES > rows.estimated_size():
        replace_chunk(writer, last, pl.concat([StoredRows(writer, manifest).frame(last), rows]))
        return
    first_number = last.number + 1 if last else 0
    for number, piece in enumerate(rows.iter_slices(-(-len(rows) // pieces)), first_number):
        _add_chunk(writer, number, piece)


def remove_rows(writer: Writer, manifest: Manifest, positions: Ints) -> Iterator[pl.DataFrame]:
    """Take rows out of their chunks, and yield them."""
    writer.log_removal(positions.astype("<i8").tobytes())
    for chunk, rows, removed in StoredRows(writer, manifest).holding(positions):
        replace_chunk(writer, chunk, rows.filter(~removed))
        yield rows.filter(removed)


def replace_chunk(writer: Writer, chunk: Chunk, rows: pl.DataFrame) -> None:
    writer.drop_chunk(chunk.number)
    if len(rows):
        _add_chunk(writer, chunk.number, rows)


def _add_chunk(writer: Writer, number: int, rows: pl.DataFrame) -> None:
    packed = io.BytesIO()
    # The oldest layout has no string views, whose shared buffers would keep removed text.
    rows.rechunk().write_ipc(packed, compression="lz4", compat_level=pl.CompatLevel.oldest())
    chunk = Chunk(number, rows[POSITION][-1], len(rows), packed.tell())
    writer.add_chunk(chunk, packed.getvalue())
