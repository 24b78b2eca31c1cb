"""Sparse entries: how a vector holds the one-hot dimensions that are too many to lay out.

A vector with s entries ends in their s values and then their s keys. A key is a whole number that
names a dimension; 0 names none, and its value is 0.

Finders know nothing of keys. They get a row's values as further columns, and a query's values in
columns beyond those, so they measure every row as if it shared no key with the query. That is exact
for all rows but those that do share one, which are truly nearer. An inverted index lists those, and
they are measured apart.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import In1D, In2D, Out2D, inlined, kernel
from vizinho.search import top_k
from vizinho.search.compressed.nonzeros import Columns, Nonzeros, measure
from vizinho.search.distance import FLOAT64_MARGIN, distance_beyond
from vizinho.search.finder import RowRange

# Numbers come first, and a cache line of them rules out most rows without reading the rest.
LEADING_COLUMNS = 8


def split_keys(vectors: Floats, entries: int) -> tuple[Floats, Ints]:
    """Return the vectors up to their entries' values, and the keys."""
    cut = vectors.shape[-1] - entries
    return vectors[..., :cut], vectors[..., cut:].astype(np.int64)


def packed(vectors: Floats, keys: Ints) -> tuple[Floats, Ints]:
    """Move each row's entries to the front, in their order, and drop the columns left empty."""
    is_used = keys != 0
    if not keys.size or (is_used[:, -1].any() and (is_used[:, :-1] >= is_used[:, 1:]).all()):
        return vectors, keys
    dense, used = vectors.shape[1] - keys.shape[1], is_used.sum(axis=1).max()
    order = np.argsort(keys == 0, axis=1, kind="stable")[:, :used]
    values = np.take_along_axis(vectors[:, dense:], order, axis=1)
    return np.hstack([vectors[:, :dense], values]), np.take_along_axis(keys, order, axis=1)


def stacked(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Stack rows, giving empty entries to those that have fewer."""
    width = max(part.shape[1] for part in parts)
    padded = [
        p if p.shape[1] == width else np.pad(p, ((0, 0), (0, width - p.shape[1]))) for p in parts
    ]
    return np.concatenate(padded)


class InvertedIndex:
    """For each key, the rows of a range that have it."""

    def __init__(self, row_range: RowRange, nonzeros: Nonzeros, keys: Ints) -> None:
        self.keys = keys
        rows, entries = keys.nonzero()
        listed = keys[rows, entries]
        order = listed.argsort(kind="stable")
        self._arguments = (*row_range, *nonzeros, keys, listed[order], rows[order])
        self.nbytes = keys.nbytes + 2 * listed.nbytes
        longest = int(np.unique(listed, return_counts=True)[1].max()) if len(listed) else 0
        width = nonzeros.width or row_range.vectors.shape[1]
        # As for a linear scan of the longest list, with a wait for memory at each row.
        self.seconds: float = 2e-9 * longest * keys.shape[1] * (width + 16)

    def search(
        self, queries: Floats, keys: Ints, allowed: Mask, distances: Floats, rows: Ints
    ) -> None:
        """As `Finder.search`, but only among the rows that share a key with the query."""
        _scan_sharing(queries, keys, allowed, distances, rows, *self._arguments)


@inlined
def align(aligned: Floats, query: Floats, query_keys: Ints, row_keys: Ints, dense: int) -> int:
    """Move each value whose key the row shares to the row's column for it; return the first."""
    first_shared = -1
    for i in range(dense, len(query)):
        aligned[i] = query[i]
    for entry in range(len(query_keys) - 1, -1, -1):
        own = len(query) - len(query_keys) + entry
        for other in range(len(row_keys)):
            if query_keys[entry] != 0 and query_keys[entry] == row_keys[other]:
                aligned[dense + other], aligned[own], first_shared = query[own], 0.0, entry
    return first_shared


@kernel()
def _scan_sharing(
    queries: In2D[Floats], query_keys: In2D[Ints],
    allowed: In1D[Mask], distances: Out2D[Floats], rows: Out2D[Ints],
    vectors: In2D[Floats], first: int, formula: int, p: float,
    starts: In1D[Ints], columns: In1D[Columns], values: In1D[Floats], width: int,
    keys: In2D[Ints], listed_keys: In1D[Ints], listed_rows: In1D[Ints],
) -> None:  # fmt: skip
    dense = (width or vectors.shape[1]) - keys.shape[1]
    nonzeros, scratch = Nonzeros(starts, columns, values, width), np.empty(width)
    leading = min(dense, LEADING_COLUMNS)
    for q in range(len(queries)):
        if first == 0:
            top_k.clear(distances[q], rows[q])
        aligned = queries[q].copy()
        for entry, key in enumerate(query_keys[q]):
            start, stop = np.searchsorted(listed_keys, key), np.searchsorted(listed_keys, key + 1)
            for row in listed_rows[start:stop]:
                if distances[q, -1] == 0 and first + row > rows[q, -1]:
                    break
                least = measure(formula, p, aligned[:leading], vectors, nonzeros, row, scratch)
                if least > distances[q, -1] * FLOAT64_MARGIN or (len(allowed) and not allowed[row]):
                    continue
                # A row that shares several keys is measured under the first of them.
                if align(aligned, queries[q], query_keys[q], keys[row], dense) == entry:
                    found = measure(formula, p, aligned, vectors, nonzeros, row, scratch)
                    top_k.push(distances[q], rows[q], found, first + row)
        top_k.sort(distances[q], rows[q])


@kernel()
def unsettled(
    queries: In2D[Floats], distances: In2D[Floats], width: int, formula: int, p: float
) -> Ints:
    """List the queries whose top k a row of this width might enter without sharing a key."""
    listed, count = np.empty(len(queries), np.int64), 0
    for q in range(len(queries)):
        listed[count] = q
        count += distances[q, -1] * FLOAT64_MARGIN >= distance_beyond(formula, p, queries[q], width)
    return listed[:count]


@kernel()
def merge_into(
    distances: Out2D[Floats], rows: Out2D[Ints],
    which: In1D[Ints], found_distances: In2D[Floats], found_rows: In2D[Ints],
) -> None:  # fmt: skip
    """Push the finders' rows into these queries' top k, but not those that are there already."""
    for at, q in enumerate(which):
        present = set(rows[q])
        for j in range(rows.shape[1]):
            if found_rows[at, j] not in present:
                top_k.push(distances[q], rows[q], found_distances[at, j], found_rows[at, j])
        top_k.sort(distances[q], rows[q])


def offsets(found: Floats, found_keys: Ints, queries: Floats, query_keys: Ints) -> Floats:
    """Subtract each query from its rows. Its own keys get dense columns; others stay entries."""
    dense = queries.shape[1] - query_keys.shape[1]
    values = found[..., dense:]
    shared = found_keys[..., None] == query_keys[:, None, None]
    aligned = np.concatenate([found[..., :dense], (values[..., None] * shared).sum(axis=2)], axis=2)
    apart = ~shared.any(axis=3)
    return np.concatenate([aligned - queries[:, None], values * apart, found_keys * apart], axis=2)
