"""What a search asks and what it finds, whether the rows are in this process or on Ray."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import Strided2D, kernel
from vizinho.vocabulary import Comparison

OwnValues = dict[str, list[Any]]
"""For each column of a `match`, what each query has in it, as a Python value."""
Equality = Literal["exact", "numerals", "words", "caseless"]
"""Which texts equal a query's. With `numerals`, 732 equals 0732, since a tool that reads a code as
a number drops its zeros. `words` adds any letter case for words, and `caseless` is for all texts.
"""


class Match(NamedTuple):
    """Compares each row's value in a stored column with the query's own."""

    column: str
    operator: Literal[Comparison, "within"]
    within: float = 0
    """In the column's stored unit, which for dates is the microsecond."""
    equality: Equality = "exact"


@dataclass(frozen=True)
class Where:
    """A condition on columns that are named by `column_reference`."""

    condition: pl.Expr = field(compare=False)
    digest: bytes
    """The same for equal conditions. Comparing two expressions only makes a third."""


class Filter(NamedTuple):
    """Which rows a query may find."""

    where: Where | None = None
    match: tuple[Match, ...] = ()
    """In the order of `narrowest_first`."""
    radius: float = math.inf
    min_k: int = 0
    """A query with fewer rows has no answer. With 0 it must have k. Shards ignore this."""

    @property
    def columns(self) -> list[str]:
        """Those in which a query needs a value of its own."""
        return list(dict.fromkeys(match.column for match in self.match))

    def own_values_of(self, rows: pl.DataFrame) -> OwnValues:
        return {name: rows[name].to_list() for name in self.columns}


NO_FILTER = Filter()


class SearchRequest(NamedTuple):
    """Asks for each vector's k nearest rows among those that pass a filter."""

    vectors: Floats
    k: int
    columns: tuple[str, ...] = ()
    """The columns to look up for those rows."""
    filter: Filter = NO_FILTER
    offsets: bool = False
    own: OwnValues = {}

    def part(self, start: int, count: int) -> "SearchRequest":
        own = {name: cells[start : start + count] for name, cells in self.own.items()}
        return self._replace(vectors=self.vectors[start : start + count], own=own)


class Neighbours(NamedTuple):
    """The rows that were found. Every array is [queries, k], nearest first.

    A query with fewer rows is padded at an infinite distance, with values that mean nothing.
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
        return _finite_counts(self.distances)

    def select(self, index: slice | Mask | tuple[Ints, Ints]) -> "Neighbours":
        """Index every array alike."""
        return _combine([self], lambda arrays: arrays[0][index])

    def without(self, own: Ints, k: int) -> "Neighbours":
        """Return the first k of each query's rows but the one at its own position."""
        distances = np.where(self.positions == own[:, None], np.inf, self.distances)
        order = np.argsort(distances == np.inf, axis=1, kind="stable")[:, :k]
        return self._replace(distances=distances).select((np.arange(len(own))[:, None], order))


@kernel()
def _finite_counts(distances: Strided2D[Floats]) -> Ints:
    counts = np.zeros(len(distances), np.int64)
    for q, row in enumerate(distances):
        for distance in row:
            counts[q] += distance < math.inf
    return counts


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
