"""A shard's typed columns, row for row with its index."""

import copy
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
import polars as pl

from vizinho.arrays import Ints, Mask
from vizinho.catalog.chunk_reader import ID, POSITION, id_dtype, no_rows
from vizinho.catalog.memory.append_buffer import AppendBuffer
from vizinho.catalog.model import FittedModel
from vizinho.tables import Schema

# Each append adds a piece to a series, and gathering from many pieces is slow.
MAX_PIECES = 32

ReadColumn = Callable[[str, int], Iterable[pl.DataFrame]]
"""Yields the stored chunks from a position on, each with at least the named column."""


def column_reference(table: Schema, name: str) -> pl.Expr:
    """Refer to a column by its number: Polars would read a name such as ^a$ or * as a pattern."""
    return pl.col(str(table.names.index(name)))


class ColumnStore:
    """Always holds positions, ids and what votes need. Other columns are cached on first use."""

    def __init__(self, model: FittedModel) -> None:
        self._table = model.table
        self._arrays = {key: AppendBuffer() for key in (POSITION, *model.vote_columns)}
        # Until a row has an id of its own, the positions serve as the ids.
        self._ids = pl.Series(ID, dtype=id_dtype(model.table)) if model.table.id else None
        self._cache: dict[str, pl.Series] = {}

    def __len__(self) -> int:
        return len(self._positions)

    @property
    def cached_bytes(self) -> int:
        return sum(int(column.estimated_size()) for column in list(self._cache.values()))

    @property
    def nbytes(self) -> int:
        ids = 0 if self._ids is None else int(self._ids.estimated_size())
        return ids + self.cached_bytes + sum(held.values.nbytes for held in self._arrays.values())

    def drop_cache(self) -> None:
        self._cache = {}

    def extended(self, rows: pl.DataFrame, model: FittedModel) -> Self:
        """Return a store for a later version, with these rows after the present ones."""
        store = copy.copy(self)
        store._cache = dict(self._cache)
        if len(rows):
            more = {POSITION: rows[POSITION].to_numpy(), **model.vote_arrays(rows)}
            store._arrays = {key: held.extended(more[key]) for key, held in self._arrays.items()}
            if self._ids is not None or not rows[ID].equals(rows[POSITION]):
                store._ids = _joined(self.ids(), rows[ID])
        return store

    def ids(self) -> pl.Series:
        return pl.Series(ID, self._positions, pl.Int64) if self._ids is None else self._ids

    def take(self, key: str, rows: Ints) -> np.ndarray:
        """Return the rows' positions, ids, targets or weights, shaped as `rows` is."""
        if key != ID:
            return self._arrays[key].take(rows)
        if self._ids is None:
            return self.take(POSITION, rows)
        return self._ids[rows.ravel()].to_numpy().reshape(rows.shape)

    def cells(self, name: str, rows: Ints, read: ReadColumn) -> np.ndarray:
        """Return a stored column's cells as Python values, shaped as `rows` is."""
        cells = self._column(name, read)[rows.ravel()].to_list()
        return np.fromiter(cells, object, len(cells)).reshape(rows.shape)

    def rows_at(self, positions: Ints) -> Ints:
        """Return the rows that have these positions. Other shards' positions are passed over."""
        held = self._positions
        rows = np.searchsorted(held, positions)
        inside = rows < len(held)
        return np.extract(held[rows[inside]] == positions[inside], rows[inside])

    def matching(self, where: pl.Expr, read: ReadColumn) -> Mask:
        names = {number: self._table.names[int(number)] for number in where.meta.root_names()}
        columns = {number: self._column(name, read) for number, name in names.items()}
        return pl.DataFrame(columns).select(where).to_series().to_numpy(writable=True)

    @property
    def _positions(self) -> np.ndarray:
        return self._arrays[POSITION].values

    def _column(self, name: str, read: ReadColumn) -> pl.Series:
        """Return a stored column, reading the rows of it that the cache lacks."""
        known = self._cache.get(name, pl.Series(dtype=self._table.by_name[name].dtype))
        if len(known) < len(self):
            wanted = pl.DataFrame({POSITION: self._positions[len(known) :].astype(np.int64)})
            frames = [no_rows(self._table, [name]), *read(name, wanted[POSITION][0])]
            stored = pl.concat(pl.DataFrame({POSITION: f[POSITION], "": f[name]}) for f in frames)
            # Removed rows are no longer stored, and get nulls.
            added = wanted.join(stored, on=POSITION, how="left", maintain_order="left")
            known = self._cache[name] = _joined(known, added[""])
        return known


def _joined(series: pl.Series, more: pl.Series) -> pl.Series:
    joined = series.clone().append(more)
    return joined.rechunk() if joined.n_chunks() > MAX_PIECES else joined
