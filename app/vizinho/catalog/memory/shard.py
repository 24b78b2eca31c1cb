"""Some or all of a version's rows, in memory and ready to be searched."""

import copy
from collections import Counter
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Ints, Mask
from vizinho.catalog.chunk_reader import ID, POSITION, StoredRows, no_rows, open_rows, rows_before
from vizinho.catalog.manifest import Version
from vizinho.catalog.memory.append_buffer import AppendBuffer
from vizinho.predict import Voters
from vizinho.search import Index
from vizinho.storage import Chunk, Store

# A series grows by pieces, and gathering from many pieces is slow.
MAX_PIECES = 32
# A few bytes of text or categories can encode to a thousand numbers, so chunks go in pieces.
ENCODED_AT_ONCE = 2**19


class Engine(NamedTuple):
    """What a shard needs from the process that it lives in."""

    store: Store
    accelerate: bool
    threads: int


class Shard:
    """Immutable. Shard `number` holds the chunks whose turn it is; a lone shard holds them all."""

    def __init__(self, engine: Engine, version: Version, stored: StoredRows, number: int) -> None:
        self._engine = engine
        self._number = number
        self.version = version
        self._positions = AppendBuffer(np.empty(0, np.int8))
        self._targets = AppendBuffer(np.empty(0, np.int8))
        self._weights = AppendBuffer(np.empty(0))
        # Until a row has an id of its own, the positions serve as the ids.
        self._ids = no_rows(version.table)[ID] if version.table.id else None
        self._removed: Ints = np.empty(0, np.int64)
        self._filter_columns: dict[str, pl.Series] = {}
        self._index = Index(
            self._take_in(stored, from_position=0),
            version.manifest.metric,
            accelerate=engine.accelerate,
            threads=engine.threads,
        )

    @classmethod
    def load(
        cls, engine: Engine, version: Version, stored: StoredRows, number: int, earlier: Self | None
    ) -> Self:
        """Build on `earlier` if its rows still become the same vectors; else read them all."""
        if earlier:
            held, wanted = earlier.version.manifest, version.manifest
            if held.fitted_at == wanted.fitted_at and held.version <= wanted.version:
                return earlier._advanced(version, stored)
        return cls(engine, version, stored, number)

    def _advanced(self, version: Version, stored: StoredRows) -> Self:
        held = self.version.manifest
        shard = copy.copy(self)
        shard.version = version
        shard._filter_columns = dict(self._filter_columns)
        if version.manifest.removed > held.removed:
            gone = self._rows_at(stored.removed_since(held.version))
            shard._removed = np.concatenate([self._removed, gone])
            shard._index = shard._index.without(gone)
        if version.manifest.next_position > held.next_position:
            shard._index = shard._index.appended(shard._take_in(stored, held.next_position))
        return shard

    def search(
        self,
        vectors: Floats,
        k: int,
        where: pl.Expr | None = None,
        ids: bool = False,
        offsets: bool = False,
    ) -> Voters:
        """Return the k nearest rows that match, or all of them if there are fewer."""
        allowed = None if where is None else self._matching(where)
        count = self.rows if allowed is None else int(np.count_nonzero(allowed))
        if count:
            distances, rows = self._index.search(vectors, min(k, count), allowed)
        else:
            distances, rows = np.empty((len(vectors), 0)), np.empty((len(vectors), 0), np.int64)
        targets = self._targets.values[rows]
        positions = self._positions.values[rows].astype(np.int64)
        return Voters(
            distances,
            positions,
            targets if targets.dtype.kind == "f" else targets.astype(np.int64),
            self._weights.values[rows] if self.version.table.row_weight else None,
            self._index.vectors(rows) - self._index.place(vectors)[:, None] if offsets else None,
            self._ids_at(rows, positions) if ids else None,
        )

    def seconds(self, queries: int, k: int) -> float:
        return self._index.seconds(queries, k)

    def locate(self, ids: pl.Series) -> pl.DataFrame:
        """Return the id and position of each row that has one of `ids`."""
        held = self._id_column()
        rows = np.setdiff1d(held.is_in(ids.implode()).arg_true().to_numpy(), self._removed)
        positions = self._positions.values[rows].astype(np.int64)
        return pl.DataFrame({ID: held[rows], POSITION: positions})

    def class_counts(self) -> Counter[float]:
        targets, counts = np.unique(
            np.delete(self._targets.values, self._removed), return_counts=True
        )
        return Counter(dict(zip(targets.tolist(), counts.tolist(), strict=True)))

    def memory(self) -> int:
        columns = (self._positions, self._targets, self._weights)
        series = [*self._filter_columns.values(), self._ids]
        cells = sum(int(column.estimated_size()) for column in series if column is not None)
        return self._index.nbytes + cells + sum(column.values.nbytes for column in columns)

    @property
    def rows(self) -> int:
        return len(self._positions.values) - len(self._removed)

    def _take_in(self, stored: StoredRows, from_position: int) -> Floats:
        """Keep the ids and targets of the rows from a position on, and return their vectors."""
        space, table = self.version.space, self.version.table
        encode = space.model.encoder.encode
        chunks = self._own_chunks(stored, from_position)
        vectors, filled, kept = np.empty(0), 0, []
        names = [POSITION, ID, table.target, *filter(None, [table.row_weight])]
        step = max(1, ENCODED_AT_ONCE // space.model.encoder.width)
        for chunk in chunks:
            rows = stored.frame(chunk)
            for piece in rows.slice(rows_before(rows, from_position)).iter_slices(step):
                placed = space.place(encode(piece))
                if not filled:
                    vectors = np.empty((sum(chunk.rows for chunk in chunks), placed.shape[1]))
                vectors[filled : filled + len(piece)] = placed
                filled += len(piece)
                kept.append(piece[names])
        if not kept:
            return space.place(encode(no_rows(table)))
        self._keep(pl.concat(kept))
        return vectors[:filled]

    def _keep(self, rows: pl.DataFrame) -> None:
        if self._ids is not None or not rows[ID].equals(rows[POSITION]):
            self._ids = _joined(self._id_column(), rows[ID])
        self._positions = self._positions.extended(_narrowed(rows[POSITION].to_numpy()))
        self._targets = self._targets.extended(_narrowed(self.version.space.targets(rows)))
        if name := self.version.table.row_weight:
            self._weights = self._weights.extended(rows[name].to_numpy(writable=True))

    def _own_chunks(self, stored: StoredRows, from_position: int) -> list[Chunk]:
        shards = self.version.manifest.shards
        return [c for c in stored.chunks(from_position) if c.number % shards == self._number]

    def _id_column(self) -> pl.Series:
        return pl.Series(ID, self._positions.values, pl.Int64) if self._ids is None else self._ids

    def _ids_at(self, rows: Ints, positions: Ints) -> np.ndarray:
        if self._ids is None:
            return positions
        return self._ids[rows.ravel()].to_numpy().reshape(rows.shape)

    def _rows_at(self, positions: Ints) -> Ints:
        held = self._positions.values
        rows = np.searchsorted(held, positions)
        inside = rows < len(held)
        return np.extract(held[rows[inside]] == positions[inside], rows[inside])

    def _matching(self, where: pl.Expr) -> Mask:
        columns = [self._filter_column(alias) for alias in set(where.meta.root_names())]
        allowed = pl.DataFrame(columns).select(where).to_series().to_numpy(writable=True)
        allowed[self._removed] = False
        return allowed

    def _filter_column(self, alias: str) -> pl.Series:
        """Return a stored column, row for row. It is read the first time that it is asked for."""
        table, positions = self.version.table, self._positions.values
        name = table.names[int(alias)]
        known = self._filter_columns.get(alias, pl.Series(alias, dtype=table.by_name[name].dtype))
        if len(known) < len(positions):
            wanted = pl.DataFrame({POSITION: positions[len(known) :].astype(np.int64)})
            read = [pl.DataFrame([wanted[POSITION].clear(), known.clear()])]
            with open_rows(self._engine.store, self.version.manifest) as stored:
                for chunk in self._own_chunks(stored, wanted[POSITION][0]):
                    rows = stored.frame(chunk, [name])
                    read.append(pl.DataFrame({POSITION: rows[POSITION], alias: rows[name]}))
            # Removed rows are no longer stored, and get nulls.
            added = wanted.join(pl.concat(read), on=POSITION, how="left", maintain_order="left")
            known = self._filter_columns[alias] = _joined(known, added[alias])
        return known


def _joined(series: pl.Series, more: pl.Series) -> pl.Series:
    joined = series.clone().append(more)
    return joined.rechunk() if joined.n_chunks() > MAX_PIECES else joined


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Return whole numbers in the smallest type that fits: beside few features, it counts."""
    column = pl.Series(values)
    return (column.shrink_dtype() if values.dtype.kind == "i" else column).to_numpy(writable=True)
