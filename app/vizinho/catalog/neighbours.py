"""What a search asks and what it finds, whether the rows are in this process or on Ray."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Ints


class SearchRequest(NamedTuple):
    """Asks for each vector's k nearest rows among those that match, or all if they are fewer."""

    vectors: Floats
    k: int
    columns: tuple[str, ...] = ()
    """The columns to look up for those rows."""
    where: pl.Expr | None = None
    """A condition on columns that are named by `column_reference`."""
    offsets: bool = False


class Neighbours(NamedTuple):
    """The rows that were found. Every array is [queries, k], nearest first.

    A query with fewer rows than the others is padded, at an infinite distance.
    """

    distances: Floats
    positions: Ints
    """Each row's place in write order: it rises, is never reused and has gaps."""
    columns: dict[str, np.ndarray]
    offsets: Floats | None = None
    """Neighbour minus query, [queries, k, width]."""

    @property
    def counts(self) -> Ints:
        """How many rows each query has."""
        return np.asarray(np.count_nonzero(self.distances < np.inf, axis=1))

    def select(self, index: slice | tuple[Ints, Ints]) -> "Neighbours":
        """Index every array alike."""
        return _combine([self], lambda arrays: arrays[0][index])


def concatenate(parts: Sequence[Neighbours], axis: int) -> Neighbours:
    return _combine(parts, lambda arrays: np.concatenate(arrays, axis))


def merge(parts: Sequence[Neighbours], k: int) -> Neighbours:
    """Return the k nearest of several shards' nearest. A tie goes to the earlier row."""
    found = concatenate(parts, axis=1)
    order = np.lexsort((found.positions, found.distances))[:, :k]
    return found.select((np.arange(len(order))[:, None], order))


def _combine(
    parts: Sequence[Neighbours], join: Callable[[Sequence[np.ndarray]], np.ndarray]
) -> Neighbours:
    distances, positions, columns, offsets = zip(*parts, strict=True)
    return Neighbours(
        join(distances),
        join(positions),
        {name: join([part[name] for part in columns]) for name in columns[0]},
        None if offsets[0] is None else join(offsets),
    )
