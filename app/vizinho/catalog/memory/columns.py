"""A shard's typed columns, row for row with its index."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Self, cast

import numpy as np
import polars as pl

from vizinho.arrays import Ints, Mask
from vizinho.cancellation import stop_if_abandoned
from vizinho.catalog.chunk_reader import ID, POSITION, id_dtype, no_rows
from vizinho.catalog.memory.append_buffer import AppendBuffer
from vizinho.catalog.memory.cache_budget import CacheBudget, ColumnCache, series_bytes
from vizinho.catalog.model import FittedModel
from vizinho.errors import TooLargeError
from vizinho.formats.names import quoted
from vizinho.tables import Schema

# Each append adds a piece to a series, and gathering from many pieces is slow.
MAX_PIECES = 32
# Polars gives about this many cells one by one in the time that it takes to start a gather.
FEW_CELLS = 32
# A number of a vector, as a Python object in a list.
ELEMENT_BYTES = 32
# A column to match on is read whole. Up to this much a row, as a UUID takes, it is never refused.
SHORT_CELL_BYTES = 64

ReadColumns = Callable[[list[str], int], Iterable[pl.DataFrame]]
"""Yields the stored chunks from a position on, each with at least the named columns."""


def column_reference(table: Schema, name: str) -> pl.Expr:
    """Refer to a column by its number: Polars would read a name such as ^a$ or * as a pattern."""
    return pl.col(str(table.names.index(name)))


class ColumnStore:
    """Always holds positions, ids and what votes need. Others are cached if there is room."""

    def __init__(self, model: FittedModel, budget: CacheBudget) -> None:
        self._table = model.table
        self._arrays = {key: AppendBuffer() for key in (POSITION, *model.vote_columns)}
        # Until a row has an id of its own, the positions serve as the ids.
        self._ids = pl.Series(ID, dtype=id_dtype(model.table)) if model.table.id else None
        self.cache = ColumnCache(budget)

    def __len__(self) -> int:
        return len(self._positions)

    @property
    def nbytes(self) -> int:
        ids = 0 if self._ids is None else series_bytes(self._ids)
        cached = sum(self.cache.sizes().values())
        return ids + cached + sum(held.values.nbytes for held in self._arrays.values())

    def extended(self, rows: pl.DataFrame, model: FittedModel) -> Self:
        """Return a store for a later version, with these rows after the present ones."""
        store = copy.copy(self)
        store.cache = ColumnCache(self.cache.budget, self.cache)
        if len(rows):
            more = {POSITION: rows[POSITION].to_numpy(), **model.vote_arrays(rows)}
            store._arrays = {key: held.extended(more[key]) for key, held in self._arrays.items()}
            if self._ids is not None or not rows[ID].equals(rows[POSITION]):
                store._ids = _joined([self.ids(), rows[ID]])
        return store

    def ids(self) -> pl.Series:
        return pl.Series(ID, self._positions, pl.Int64) if self._ids is None else self._ids

    def take(self, key: str, rows: Ints) -> np.ndarray:
        """Return the rows' positions, targets or weights, shaped as `rows` is."""
        return self._arrays[key].take(rows)

    def look_up(self, keys: Iterable[str], rows: Ints, read: ReadColumns) -> dict[str, np.ndarray]:
        """Return what `take` gives, the ids or a stored column's cells, for each key."""
        found = {}
        for key in keys:
            if held := self._arrays.get(key):
                found[key] = held.take(rows)
            else:
                found[key] = self._ids_of(rows) if key == ID else self._cells(key, rows, read)
        return found

    def holds(self, keys: Iterable[str]) -> bool:
        """Tell whether `look_up` has all of these in memory."""
        cached, count = self.cache.columns, len(self)
        return all(
            key in self._arrays or key == ID or len(cached.get(key, ())) == count for key in keys
        )

    def _ids_of(self, rows: Ints) -> np.ndarray:
        if self._ids is None:
            return self.take(POSITION, rows)
        ids = _gathered(self._ids, rows)
        return ids if self._ids.dtype == pl.String else ids.astype(np.int64)

    def _cells(self, name: str, rows: Ints, read: ReadColumns) -> np.ndarray:
        """Return a stored column's cells as Python values, shaped as `rows` is."""
        if (cached := self.cache.columns.get(name)) is not None and len(cached) == len(self):
            return _gathered(cached, rows)
        cells = np.empty(rows.shape, object)
        for start, (piece,) in self._scan([name], read):
            inside = (rows >= start) & (rows < start + len(piece))
            cells[inside] = _gathered(piece, rows[inside] - start)
        return cells

    def longest_cell(self, key: str, read: ReadColumns) -> int:
        """Return the bytes of the longest text or vector among the ids, or in a stored column."""
        dtype = id_dtype(self._table) if key == ID else self._table.by_name[key].dtype
        if dtype != pl.String:
            return dtype.size * ELEMENT_BYTES if isinstance(dtype, pl.Array) else 0
        pieces = [self.ids()] if key == ID else (piece for _, (piece,) in self._scan([key], read))
        lengths = (piece.alias("").str.len_bytes().max() for piece in pieces)
        return max((cast("int", length or 0) for length in lengths), default=0)

    def rows_at(self, positions: Ints) -> Ints:
        """Return the rows that have these positions. Other shards' positions are passed over."""
        held = self._positions
        rows = np.searchsorted(held, positions)
        inside = rows < len(held)
        return np.extract(held[rows[inside]] == positions[inside], rows[inside])

    def passing(self, where: pl.Expr, read: ReadColumns) -> Mask:
        numbers = list(dict.fromkeys(where.meta.root_names()))
        allowed = np.zeros(len(self), np.bool_)
        for start, pieces in self._scan([self._table.names[int(n)] for n in numbers], read):
            passed = pl.DataFrame(dict(zip(numbers, pieces, strict=True))).select(where)
            allowed[start : start + len(passed)] = passed.to_series().to_numpy()
        return allowed

    def whole(self, name: str, read: ReadColumns) -> pl.Series:
        pieces, nbytes = [], 0
        for _, (piece,) in self._scan([name], read):
            pieces.append(piece)
            nbytes += series_bytes(piece)
            if nbytes > SHORT_CELL_BYTES * len(self) and nbytes > self.cache.budget.room():
                raise TooLargeError(
                    f"Rows are matched on {quoted(name)}, whose texts do not fit in "
                    "`memory_budget`. Raise it, or use a column of shorter values."
                )
        return pl.concat(pieces)

    @property
    def _positions(self) -> np.ndarray:
        return self._arrays[POSITION].values

    def _scan(self, names: list[str], read: ReadColumns) -> Iterator[tuple[int, list[pl.Series]]]:
        """Yield runs of rows, each with its first row's number: the cached, then a chunk each.

        What is read is kept only while it fits, so a column of any size can be gone through.
        """
        cache, budget = self.cache, self.cache.budget
        cached = cache.columns
        start = min(len(cached.get(name, ())) for name in names)
        if start:
            yield 0, [cached[name].head(start) for name in names]
        if start == len(self):
            return
        kept = [[cached[name].head(start)] if start else [] for name in names]
        sizes = held = np.array([sum(map(series_bytes, pieces)) for pieces in kept])
        del cached
        is_filling = budget.filling.acquire(blocking=False)
        try:
            known = sum(cache.known_bytes.get(name, 0) for name in names)
            fits = is_filling and budget.make_room(0 if start else known)
            for pieces in self._read_from(start, names, read):
                yield start, pieces
                start, sizes = start + len(pieces[0]), sizes + list(map(series_bytes, pieces))
                is_held = cache.columns.keys() >= set(names)
                fits = fits and budget.make_room(int((sizes - held * is_held).sum()))
                kept = [[*old, new] for old, new in zip(kept, pieces, strict=True)] if fits else []
            cache.known_bytes |= zip(names, sizes.tolist(), strict=True)
            if fits:
                cache.columns |= zip(names, map(_joined, kept), strict=True)
                budget.make_room()
        finally:
            if is_filling:
                budget.filling.release()

    def _read_from(
        self, start: int, names: list[str], read: ReadColumns
    ) -> Iterator[list[pl.Series]]:
        """Yield the stored columns row for row. Removed rows are not stored, and get nulls."""
        positions = self._positions
        for frame in filter(len, read(names, int(positions[start]))):
            stop_if_abandoned()
            stored = frame[POSITION].to_numpy()
            wanted = positions[start : np.searchsorted(positions, stored[-1], "right")]
            found = np.searchsorted(stored, wanted)
            rows = pl.Series(found).scatter(np.flatnonzero(stored[found] != wanted), None)
            yield [_compact(frame[name].alias("").gather(rows)) for name in names]
            start += len(wanted)
        if removed := len(self) - start:
            empty = no_rows(self._table, names)
            yield [empty[name].alias("").clear(removed) for name in names]


def _gathered(series: pl.Series, rows: Ints) -> np.ndarray:
    """Return cells as Python values, shaped as `rows` is."""
    places = rows.ravel()
    if len(places) <= FEW_CELLS and not series.dtype.is_nested():
        cells = list(map(series.item, places.tolist()))
    else:
        cells = series[places].to_list()
    return np.fromiter(cells, object, len(cells)).reshape(rows.shape)


def _compact(series: pl.Series) -> pl.Series:
    """Copy gathered strings, whose views would keep the whole of their chunk in memory."""
    return series + "" if series.dtype == pl.String else series


def _joined(pieces: list[pl.Series]) -> pl.Series:
    joined = pl.concat(pieces, rechunk=False)
    return joined.rechunk() if joined.n_chunks() > MAX_PIECES else joined
