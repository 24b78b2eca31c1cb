"""Rows that are mostly zeros, held as compressed sparse rows (CSR).

A row is written out in full before it is measured, so its distances are the same either way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints
from vizinho.kernels import In1D, In2D, Out1D, Out2D, inlined, kernel
from vizinho.search.distance import distance

Columns = NDArray[np.uint16]
MOST_COLUMNS = 2**16


class Nonzeros(NamedTuple):
    """Row `i` has the columns and values from `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    columns: Columns
    values: Floats
    width: int

    @classmethod
    def of(cls, vectors: Floats) -> "Nonzeros":
        count = np.count_nonzero(vectors)
        starts = np.zeros(len(vectors) + 1, np.int64)
        nonzeros = cls(starts, np.empty(count, np.uint16), np.empty(count), vectors.shape[1])
        _compress(vectors, *nonzeros[:3])
        return nonzeros

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self[:3])

    def take(self, rows: Ints) -> Floats:
        """Return these rows in full, along a further axis."""
        vectors = np.empty((rows.size, self.width))
        _expand_rows(*self, rows.ravel(), vectors)
        return vectors.reshape(*rows.shape, self.width)


# What stands beside vectors that are held in full.
UNCOMPRESSED = Nonzeros(np.empty(0, np.int64), np.empty(0, np.uint16), np.empty(0), 0)


@inlined
def measure(
    formula: int, p: float, query: Floats,
    vectors: Floats, nonzeros: Nonzeros, row: int, scratch: Floats,
) -> float:  # fmt: skip
    """Return the distance to a row in the query's columns, however the row is held."""
    vector = vectors[row]
    if nonzeros.width:
        expand(nonzeros, row, scratch[: len(query)])
        vector = scratch
    return distance(formula, p, query, vector)


@inlined
def expand(nonzeros: Nonzeros, row: int, vector: Floats) -> None:
    """Write out as many of a row's columns as the vector has."""
    for column in range(len(vector)):
        vector[column] = 0
    for at in range(nonzeros.starts[row], nonzeros.starts[row + 1]):
        if nonzeros.columns[at] >= len(vector):
            break
        vector[nonzeros.columns[at]] = nonzeros.values[at]


@kernel(_nrt=False)
def _compress(
    vectors: In2D[Floats], starts: Out1D[Ints], columns: Out1D[Columns], values: Out1D[Floats]
) -> None:
    at = 0
    for row in range(len(vectors)):
        for column in range(vectors.shape[1]):
            if vectors[row, column] != 0:
                columns[at], values[at] = column, vectors[row, column]
                at += 1
        starts[row + 1] = at


@kernel(_nrt=False)
def _expand_rows(
    starts: In1D[Ints], columns: In1D[Columns], values: In1D[Floats], width: int,
    rows: In1D[Ints], vectors: Out2D[Floats],
) -> None:  # fmt: skip
    for at in range(len(rows)):
        expand(Nonzeros(starts, columns, values, width), rows[at], vectors[at])
