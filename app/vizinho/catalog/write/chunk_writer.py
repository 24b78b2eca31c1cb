"""The rows of a version that is being written, and how they are cut into chunks."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import count
from typing import Literal

import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.chunk_reader import POSITION, ChunkReader
from vizinho.catalog.manifest import Manifest
from vizinho.storage import Chunk, Writer

# A delete rewrites a chunk and a page reads one, so they stay small.
CHUNK_BYTES = 2 * 2**20
# A last chunk under this size takes in the next append, so single rows do not pile up as chunks.
OPEN_CHUNK_BYTES = 64 * 2**10
# Measurements rarely compress, and trying costs more time than writing them as they are.
WORTHWHILE_SAVING = 0.2
TRIAL_ONE_IN = 32

Compression = Literal["lz4", "uncompressed"]


class ChunkWriter(ChunkReader):
    """Caches the chunks that it handles, so fitting and indexing need not read them back.

    No process can hold a sharded dataset, so its chunks wait on disk.
    """

    def __init__(self, writer: Writer, manifest: Manifest) -> None:
        super().__init__(writer, manifest)
        self._writer = writer
        self._frames: dict[int, pl.DataFrame] = {}

    def frame_with_text(self, chunk: Chunk, columns: list[str] | None = None) -> pl.DataFrame:
        if chunk.number in self._frames:
            return self._frames[chunk.number]
        if self._manifest.shards > 1:
            return super().frame_with_text(chunk, columns)
        return self._frames.setdefault(chunk.number, super().frame_with_text(chunk))

    def append(self, rows: pl.DataFrame) -> None:
        """Put rows after the last chunk. A write's appends come before its removals."""
        last = self._writer.last_chunk()
        size = int(rows.estimated_size())
        if last and max(last.size, size) < OPEN_CHUNK_BYTES:
            joined = pl.concat([self.frame_with_text(last), rows], how="diagonal", rechunk=True)
            self.put(last.number, joined)
            return
        # Chunks go to shards in turn, so each shard gets a piece of every batch.
        pieces = max(self._manifest.shards, -(-size // CHUNK_BYTES))
        first_number = last.number + 1 if last else 0
        for number, piece in enumerate(rows.iter_slices(-(-len(rows) // pieces)), first_number):
            self.put(number, piece)

    def replace(self, number: int, rows: pl.DataFrame) -> None:
        """Rewrite each chunk in turn. It moves to the end, to be cut anew if it has grown."""
        pieces = -(-int(rows.estimated_size()) // CHUNK_BYTES)
        for piece in rows.iter_slices(-(-len(rows) // pieces)):
            self.put(next(self._unused_numbers), piece)
        self.put(number, rows.clear())

    @cached_property
    def _unused_numbers(self) -> Iterator[int]:
        last = self._writer.last_chunk()
        return count(last.number + 1 if last else 0)

    def remove(self, positions: Ints) -> Iterator[pl.DataFrame]:
        """Take rows out of their chunks, and yield them."""
        self._writer.log_removal(positions.astype("<i8").tobytes())
        for chunk, rows, removed in self.holding(positions):
            self.put(chunk.number, self.frame_with_text(chunk).filter(~removed))
            yield rows.filter(removed)

    def put(self, number: int, rows: pl.DataFrame) -> None:
        """Make these the rows of the chunk with this number."""
        if not len(rows):
            self._frames.pop(number, None)
            self._writer.drop_chunk(number)
            return
        chunk = Chunk(number, rows[POSITION][-1], len(rows), int(rows.estimated_size()))
        if self._manifest.shards > 1:
            self._frames.pop(number, None)
            self._writer.put_chunk(chunk, self._writer.spill(_packed(rows)))
        else:
            self._frames[number] = rows
            self._writer.put_chunk(chunk, partial(_packed, rows))


def _packed(rows: pl.DataFrame) -> bytes:
    return _as_arrow(rows, _compression_for(rows))


def _compression_for(rows: pl.DataFrame) -> Compression:
    trial = rows.head(len(rows) // TRIAL_ONE_IN)
    worthwhile = len(_as_arrow(trial, "uncompressed")) * (1 - WORTHWHILE_SAVING)
    return "lz4" if len(_as_arrow(trial, "lz4")) < worthwhile else "uncompressed"


def _as_arrow(rows: pl.DataFrame, compression: Compression) -> bytes:
    # The oldest layout has no string views, whose shared buffers would keep removed text.
    oldest = pl.CompatLevel.oldest()
    # Writing locks its frame and waits for the GIL, which a reader of that frame may hold.
    packed = rows.clone().write_ipc_stream(None, compression=compression, compat_level=oldest)
    return packed.getvalue()
