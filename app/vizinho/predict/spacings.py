"""The Euclidean distances among a query and its neighbours, which kriging weighs by.

With the query as point 0, the distance from point i to an earlier point j is at i (i - 1) / 2 + j.
So the spacings of the first k neighbours come first, and serve any smaller k.
"""

import math

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.kernels import Out2D, Strided2D, Strided3D, inlined, kernel

# Columns are transposed this many at a time, which keeps 64 neighbours within the first cache.
_COLUMNS_AT_ONCE = 32
# A loop over a multiple of this many points leaves no remainder for SIMD to do one by one.
_LANES = 8


@inlined
def _unit(offsets: Floats, count: int) -> float:
    """Return a power of two near the largest offset, in which no square overflows."""
    largest = 1e-300
    for j in range(count):
        for i in range(offsets.shape[1]):
            largest = max(largest, abs(offsets[j, i]))
    return math.ldexp(1.0, math.frexp(largest)[1])


@inlined
def _add_squared_gaps(columns: Floats, width: int, points: int, squares: Floats) -> None:
    """SIMD runs across points, not along a sum, so that every machine rounds alike."""
    for i in range(1, points):
        for at in range(0, width, 4):
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            ai, bi, ci, di = a[i], b[i], c[i], d[i]
            for j in range(np.uint64((i + _LANES - 1) // _LANES * _LANES)):
                first = (a[j] - ai) * (a[j] - ai) + (b[j] - bi) * (b[j] - bi)
                squares[i, j] += first + ((c[j] - ci) * (c[j] - ci) + (d[j] - di) * (d[j] - di))


@inlined
def _sparse_square(values: Floats, keys: Ints, i: int, j: int, scale: float) -> float:
    """Return the squared distance within the sparse entries of two neighbours; -1 is the query."""
    square = 0.0
    for entry in range(keys.shape[1]):
        square += (values[i, entry] * scale) ** 2
        if j >= 0:
            square += (values[j, entry] * scale) ** 2
            for other in range(keys.shape[1]):
                if keys[i, entry] == keys[j, other] != 0:
                    square -= 2 * (values[i, entry] * scale) * (values[j, other] * scale)
    return max(square, 0.0)


@kernel(error_model="numpy")
def measure_spacings(
    distances: Strided2D[Floats], offsets: Strided3D[Floats], keys: Strided3D[Ints],
    spacings: Out2D[Floats],
) -> None:  # fmt: skip
    """Fill in the spacings of the neighbours that `distances` lists, but not of padding."""
    k, dense = distances.shape[1], offsets.shape[2] - keys.shape[2]
    columns, squares = np.zeros((_COLUMNS_AT_ONCE, k + _LANES)), np.empty((k + 1, k + _LANES))
    for query in range(len(spacings)):
        count = k
        while count and distances[query, count - 1] == math.inf:
            count -= 1
        unit = _unit(offsets[query], count)
        scale = 1 / unit
        squares[:] = 0
        for start in range(0, dense, _COLUMNS_AT_ONCE):
            width = min(dense - start, _COLUMNS_AT_ONCE)
            columns[width:] = 0
            for j in range(count):
                for i in range(np.uint64(width)):
                    columns[i, np.uint64(j + 1)] = offsets[query, j, np.uint64(start) + i] * scale
            _add_squared_gaps(columns, width, count + 1, squares)

        values = offsets[query, :, dense:]
        for i in range(1, count + 1):
            if keys.shape[2]:
                for j in range(i):
                    squares[i, j] += _sparse_square(values, keys[query], i - 1, j - 1, scale)
            row = spacings[query, i * (i - 1) // 2 :]
            for j in range(i):
                row[j] = math.sqrt(squares[i, j]) * unit
