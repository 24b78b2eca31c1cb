"""A weighted ridge fit through a query's neighbours, read off at the query."""

import math

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.kernels import Out1D, Strided2D, Strided3D, inlined, kernel
from vizinho.predict.solving import eliminate, substitute

# The penalty on slopes is RIDGE x the mean squared offset / the effective neighbour count. So it
# has no unit, fades as evidence grows, and keeps a faraway query from extrapolating without bound.
RIDGE = 0.1
# A fit costs the cube of its width, so only this many rare values, the nearest, get a slope.
MOST_KEYS = 128


@inlined
def _gram(matrix: Floats, gram: Floats) -> None:
    """Fill in matrixᵀ matrix. BLAS would round differently from one machine to the next."""
    gram[:] = 0
    for row in range(len(matrix)):
        for a in range(len(gram)):
            factor = matrix[row, a]
            if factor != 0:
                for b in range(len(gram)):
                    gram[a, b] += factor * matrix[row, b]


@kernel(error_model="numpy")
def fit_planes(
    offsets: Strided3D[Floats], targets: Strided2D[Floats], weights: Strided2D[Floats],
    means: Out1D[Floats],
) -> None:  # fmt: skip
    """Move each weighted mean along the fitted slope, from the neighbours' centre to the query."""
    k, width = weights.shape[1], offsets.shape[2]
    # With more dimensions than neighbours, the same fit comes from a k x k system.
    dual = width > k
    size = min(k, width)
    design = np.empty((width, k) if dual else (k, width))
    gram, centre = np.empty((size, size)), np.empty(width)
    residuals, centres = np.empty(size), np.empty(size)

    for query in range(len(means)):
        unit = 0.0  # Offsets are divided by it, so that squares neither overflow nor vanish.
        for j in range(k):
            if weights[query, j] > 0:
                for i in range(width):
                    unit = max(unit, abs(offsets[query, j, i]))
        if unit == 0:
            continue

        centre[:] = 0
        mean_square = squared_weights = 0.0
        for j in range(k):
            weight = weights[query, j]
            if weight > 0:
                squared_weights += weight * weight
                for i in range(width):
                    offset = offsets[query, j, i] / unit
                    centre[i] += weight * offset
                    mean_square += weight * offset * offset

        residuals[:] = centres[:] = 0
        for j in range(k):
            root = math.sqrt(weights[query, j])
            residual = root * (targets[query, j] - means[query])
            for i in range(width):
                value = root * (offsets[query, j, i] / unit - centre[i]) if root > 0 else 0.0
                if dual:
                    design[i, j], residuals[j] = value, residual
                    centres[j] += value * centre[i]
                else:
                    design[j, i], centres[i] = value, centre[i]
                    residuals[i] += value * residual

        _gram(design, gram)
        for i in range(size):
            gram[i, i] += max(RIDGE * mean_square * squared_weights, 1e-200)
        eliminate(gram, size)
        substitute(gram, residuals, size)
        for i in range(size):
            means[query] -= centres[i] * residuals[i]


@kernel()
def fit_sparse_planes(
    offsets: Strided3D[Floats], keys: Strided3D[Ints], targets: Strided2D[Floats],
    weights: Strided2D[Floats], means: Out1D[Floats],
) -> None:  # fmt: skip
    """As `fit_planes`, with a column for each key among a query's neighbours."""
    k, entries = weights.shape[1], keys.shape[2]
    dense, seen = offsets.shape[2] - entries, np.empty(min(k * entries, MOST_KEYS), np.int64)
    for query in range(len(means)):
        spread, count = np.zeros((1, k, dense + len(seen))), 0
        for j in range(k):
            for i in range(dense):
                spread[0, j, i] = offsets[query, j, i]
            for entry, key in enumerate(keys[query, j]):
                column = 0
                while column < count and seen[column] != key:
                    column += 1
                if key != 0 and column < len(seen):
                    seen[column], count = key, max(count, column + 1)
                    spread[0, j, dense + column] = offsets[query, j, dense + entry]
        one = slice(query, query + 1)
        fit_planes(spread[:, :, : dense + count], targets[one], weights[one], means[one])
