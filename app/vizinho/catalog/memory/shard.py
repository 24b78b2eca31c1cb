"""Some or all of a version's rows, in memory and ready to be searched."""

import copy
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Ints, Mask
from vizinho.catalog.chunk_reader import ID, POSITION, ChunkReader, no_rows, open_rows, rows_before
from vizinho.catalog.manifest import Version
from vizinho.catalog.memory.cache_budget import CacheBudget
from vizinho.catalog.memory.columns import ColumnStore
from vizinho.catalog.memory.matching import Matcher, layout_of
from vizinho.catalog.neighbours import Filter, Match, Neighbours, SearchRequest, Where
from vizinho.search import Index
from vizinho.storage import Store


class Resources(NamedTuple):
    """What a shard needs from the process that it lives in."""

    store: Store
    accelerate: bool
    threads: int
    cache_budget: CacheBudget
    shard_number: int = 0


class Shard:
    """An index and its columns. Immutable: a later version gets a shard of its own."""

    def __init__(
        self, resources: Resources, version: Version, stored: ChunkReader, is_draft: bool = False
    ) -> None:
        self._resources = resources
        # A draft's rows are not in the store yet, so only its writer can read them again.
        self._draft_rows = nullcontext(stored) if is_draft else None
        self.version = version
        self._removed: Ints = np.empty(0, np.int64)
        self.columns = ColumnStore(version.model, resources.cache_budget)
        self._index = Index(
            self._load_rows(stored, from_position=0),
            version.manifest.metric,
            len(version.model.encoder.sparse_columns),
            accelerate=resources.accelerate,
            threads=resources.threads,
        )

    @classmethod
    def load(
        cls, resources: Resources, version: Version, stored: ChunkReader, earlier: Self | None
    ) -> Self:
        """Build on `earlier` if its rows still become the same vectors; else read them all."""
        if earlier:
            held, wanted = earlier.version.manifest, version.manifest
            if held.fitted_at == wanted.fitted_at and held.version <= wanted.version:
                return earlier._advanced(version, stored)
        return cls(resources, version, stored)

    def search(self, request: SearchRequest) -> Neighbours:
        """Return k places for each query, or as many as the shard has rows."""
        vectors, k, keys, (where, match, radius, _), wants_offsets, own = request
        index = self._index if where is None else self._restricted(where)
        if self._live:
            conditions = self._matcher(match).conditions(match, own) if match else None
            distances, rows = index.search(vectors, min(k, self._live), conditions)
        else:
            distances, rows = np.empty((len(vectors), 0)), np.empty((len(vectors), 0), np.int64)
        if radius < math.inf:
            distances[distances > radius] = math.inf
        found = self.columns.look_up((POSITION, *keys), rows, self._read_columns)
        offsets = index.offsets(vectors, rows) if wants_offsets else None
        return Neighbours(distances, found.pop(POSITION), found, offsets)

    def seconds(self, queries: int, k: int, filter: Filter) -> float:
        return self._index.seconds(queries, k, bool(filter.match))

    def has_loaded(self, filter: Filter, columns: tuple[str, ...]) -> bool:
        """Tell whether such a search would read nothing from the store, and build nothing."""
        derived = self.columns.cache.derived.made
        return (
            (filter.where is None or filter.where.digest in derived)
            and (not filter.match or layout_of(filter.match) in derived)
            and self.columns.holds(columns)
        )

    def locate(self, ids: pl.Series) -> pl.DataFrame:
        """Return the id and position of each row that has one of `ids`."""
        held = self.columns.ids()
        rows = np.setdiff1d(held.is_in(ids.implode()).arg_true().to_numpy(), self._removed)
        return pl.DataFrame({ID: held[rows], POSITION: self.columns.take(POSITION, rows)})

    def positions(self, where: Where) -> Ints:
        return self.columns.take(POSITION, np.flatnonzero(self._passing(where)))

    def value_counts(self, column: str) -> Counter[float]:
        live = np.delete(np.arange(len(self.columns)), self._removed)
        values, counts = np.unique(self.columns.take(column, live), return_counts=True)
        return Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))

    def longest_cell(self, key: str) -> int:
        return self.columns.longest_cell(key, self._read_columns)

    def memory(self) -> int:
        return self._index.nbytes + self.columns.nbytes

    def _advanced(self, version: Version, stored: ChunkReader) -> Self:
        held = self.version.manifest
        shard = copy.copy(self)
        shard.version = version
        if version.manifest.removed > held.removed:
            gone = self.columns.rows_at(stored.removed_since(held.version))
            shard._removed = np.concatenate([self._removed, gone])
            shard._index = shard._index.without(gone)
        shard._index = shard._index.appended(shard._load_rows(stored, held.next_position))
        return shard

    def _load_rows(self, stored: ChunkReader, from_position: int) -> Floats:
        """Add the rows from a position on to the columns, and return their vectors."""
        model = self.version.model
        chunks = stored.shard_chunks(self._resources.shard_number, from_position)
        width = model.project(np.empty((0, model.encoder.width))).shape[1]
        vectors, filled = np.empty((sum(chunk.rows for chunk in chunks), width)), 0
        kept = [no_rows(model.table, model.vote_columns.values())]
        for rows in map(stored.frame, chunks):
            for piece, encoded in model.vectors(rows.slice(rows_before(rows, from_position))):
                vectors[filled : filled + len(piece)] = encoded
                filled += len(piece)
                kept.append(piece[kept[0].columns])
        self.columns = self.columns.extended(pl.concat(kept), model)
        self._live = len(self.columns) - len(self._removed)
        return vectors[:filled]

    def _passing(self, where: Where) -> Mask:
        allowed = self.columns.passing(where.condition, self._read_columns)
        allowed[self._removed] = False
        return allowed

    def _restricted(self, where: Where) -> Index:
        return self.columns.cache.derive(
            where.digest, lambda: self._index.restricted(self._passing(where))
        )

    def _matcher(self, match: tuple[Match, ...]) -> Matcher:
        def rank() -> Matcher:
            names = {one.column for one in match}
            columns = {name: self.columns.whole(name, self._read_columns) for name in names}
            return Matcher(layout, columns, self.version.model)

        return self.columns.cache.derive(layout := layout_of(match), rank)

    def _read_columns(self, names: list[str], from_position: int) -> Iterator[pl.DataFrame]:
        with self._draft_rows or open_rows(self._resources.store, self.version.manifest) as stored:
            for chunk in stored.shard_chunks(self._resources.shard_number, from_position):
                yield stored.frame(chunk, names)
