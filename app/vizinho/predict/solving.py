"""Gaussian elimination for a positive definite system, of which the upper triangle is read.

LAPACK would round differently from one machine to the next.
"""

import numpy as np

from vizinho.arrays import Floats
from vizinho.kernels import inlined


@inlined
def eliminate(matrix: Floats, size: int) -> None:
    """Reduce the first `size` rows and columns to the triangle that `substitute` takes."""
    for i in range(size):
        for row in range(i + 1, size):
            factor = matrix[i, row] / matrix[i, i]
            # Unsigned, or every access would check for a negative index.
            for column in range(np.uint64(row), np.uint64(size)):
                matrix[row, column] -= factor * matrix[i, column]


@inlined
def substitute(reduced: Floats, vector: Floats, size: int) -> None:
    """Overwrite the first `size` of `vector` with matrix⁻¹ vector."""
    for i in range(size):
        for row in range(np.uint64(i + 1), np.uint64(size)):
            vector[row] -= reduced[i, row] / reduced[i, i] * vector[i]
    for i in range(size - 1, -1, -1):
        rest = vector[i]
        for column in range(np.uint64(i + 1), np.uint64(size)):
            rest -= reduced[i, column] * vector[column]
        vector[i] = rest / reduced[i, i]
