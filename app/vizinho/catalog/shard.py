"""Some or all of a version's rows, in memory and ready to be searched."""

import copy
from collections import Counter
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Ints, Mask
from vizinho.catalog.growing import Growing
from vizinho.catalog.rows import ID, POSITION, StoredRows, no_rows, open_rows
from vizinho.catalog.version import Version
from vizinho.predict import Neighbours
from vizinho.search import Index
from vizinho.storage import Chunk, Store

# A series grows by pieces, and gathering from many pieces is slow.
MAX_PIECES = 32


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
        self._positions = Growing(np.empty(0, np.int64))
        self._targets = Growing(np.empty(0, np.int8))
        self._weights = Growing(np.empty(0))
        self._ids: pl.Series | None = None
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
    ) -> Neighbours:
        """Return the k nearest rows that match, or all of them if there are fewer."""
        allowed = None if where is None else self._matching(where)
        count = self.rows if allowed is None else int(np.count_nonzero(allowed))
        if count:
            distances, rows = self._index.search(vectors, min(k, count), allowed)
        else:
            distances, rows = np.empty((len(vectors), 0)), np.empty((len(vectors), 0), np.int64)
        targets = self._targets.values[rows]
        return Neighbours(
            distances,
            self._positions.values[rows],
            targets if self.version.space.target_dtype == pl.Float64 else targets.astype(np.int64),
            self._weights.values[rows] if self.version.table.row_weight else None,
            self._index.vectors(rows) - self._index.place(vectors)[:, None] if offsets else None,
            self._id_column()[rows.ravel()].to_numpy().reshape(rows.shape) if ids else None,
        )

    def seconds(self, queries: int, k: int) -> float:
        return self._index.seconds(queries, k)

    def locate(self, ids: pl.Series) -> pl.DataFrame:
        """Return the id and position of each row that has one of `ids`."""
        held = self._id_column()
        rows = np.setdiff1d(held.is_in(ids.implode()).arg_true().to_numpy(), self._removed)
        return pl.DataFrame({ID: held[rows], POSITION: self._positions.values[rows]})

    def class_counts(self) -> Counter[float]:
        targets, counts = np.unique(
            np.delete(self._targets.values, self._removed), return_counts=True
        )
        return Counter(dict(zip(targets.tolist(), counts.tolist(), strict=True)))

    def memory(self) -> int:
        columns = (self._positions, self._targets, self._weights)
        ids = 0 if self._ids is None else int(self._ids.estimated_size())
        return self._index.nbytes + ids + sum(column.values.nbytes for column in columns)

    @property
    def rows(self) -> int:
        return len(self._positions.values) - len(self._removed)

    def _take_in(self, stored: StoredRows, from_position: int) -> Floats:
        """Keep the ids and targets of the rows from a position on, and return their vectors."""
        space, table = self.version.space, self.version.table
        chunks = self._own_chunks(stored, from_position)
        width = space.place(space.model.encoder.encode(no_rows(table))).shape[1]
        vectors, filled = np.empty((sum(chunk.rows for chunk in chunks), width)), 0
        for chunk in chunks:
            rows = _from(stored.frame(chunk), from_position)
            vectors[filled : filled + len(rows)] = space.place(space.model.encoder.encode(rows))
            filled += len(rows)
            # Until a row has an id of its own, the positions serve as the ids.
            if self._ids is not None or table.id or not rows[ID].equals(rows[POSITION]):
                self._ids = _joined(self._id_column(), rows[ID])
            self._positions = self._positions.extended(rows[POSITION].to_numpy())
            self._targets = self._targets.extended(_narrowed(space.targets(rows)))
            if table.row_weight:
                self._weights = self._weights.extended(rows[table.row_weight].to_numpy())
        return vectors[:filled]

    def _own_chunks(self, stored: StoredRows, from_position: int) -> list[Chunk]:
        shards = self.version.manifest.shards
        return [c for c in stored.chunks(from_position) if c.number % shards == self._number]

    def _id_column(self) -> pl.Series:
        if self._ids is not None:
            return self._ids
        return pl.Series(self._positions.values).cast(no_rows(self.version.table)[ID].dtype)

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
        empty = no_rows(table)[[POSITION, name]]
        known = self._filter_columns.get(alias, empty[name].alias(alias))
        if len(known) < len(positions):
            wanted = pl.DataFrame({POSITION: positions[len(known) :]})
            with open_rows(self._engine.store, self.version.manifest) as stored:
                chunks = self._own_chunks(stored, wanted[POSITION][0])
                read = pl.concat(
                    [empty, *(stored.frame(chunk, [name])[[POSITION, name]] for chunk in chunks)]
                )
            added = wanted.join(read, on=POSITION, how="left", maintain_order="left")[name]
            known = self._filter_columns[alias] = _joined(known, added)
        return known


def _from(rows: pl.DataFrame, position: int) -> pl.DataFrame:
    return rows.slice(rows[POSITION].search_sorted(position))


def _joined(series: pl.Series, more: pl.Series) -> pl.Series:
    joined = series.clone().append(more)
    return joined.rechunk() if joined.n_chunks() > MAX_PIECES else joined


def _narrowed(targets: np.ndarray) -> np.ndarray:
    """Return whole numbers in the smallest type that fits: beside few features, it counts."""
    return pl.Series(targets).shrink_dtype().to_numpy() if targets.dtype.kind == "i" else targets
