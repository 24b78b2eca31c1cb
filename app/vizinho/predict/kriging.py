"""Ordinary kriging: weights that allow for how near the neighbours lie to each other.

With G the kernel among the neighbours and g the kernel from the query to each, solve
(G + nugget) a = g and (G + nugget) b = 1. The weights are a + b (1 - Σa) / Σb.

The kernel is Matérn's of order 3/2, (1 + r/L) e^(-r/L). It is positive definite over Euclidean
distances, but not over Manhattan or great-circle ones. So r is Euclidean under every metric, and
is stretched to the metric's unit: the voters' mean r from the query is their mean distance.
"""

import math

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.kernels import Out2D, Strided2D, inlined, kernel
from vizinho.predict.solving import eliminate, substitute

# The work grows with the cube of k. At this limit a query takes about a millisecond.
MAX_KRIGING_K = 256
# These defaults were chosen on ten tables and Banking77's training file, where half or twice as
# much made little difference. Without a length scale, a query's is its voters' mean distance.
DEFAULT_KRIGING_K = 64
DEFAULT_NUGGETS = {"classification": 0.3, "regression": 0.05}

# Past this many length scales the kernel is below rounding; the cap keeps infinity out of it.
_FARTHEST = 50.0
# A row this much lighter than the others counts for nothing; the floor keeps its nugget finite.
_LIGHTEST = 1e-100


@inlined
def _matern(spacing: float, length: float) -> float:
    u = min(spacing / length, _FARTHEST) if spacing > 0 else 0.0
    return (1 + u) * math.exp(-u)


@inlined
def _choose_voters(
    distances: Floats, row_weights: Floats, query: int, k: int, places: Ints, relative: Floats
) -> int:
    """List the neighbours that count, with weights whose mean is 1, and return how many."""
    while k and distances[query, k - 1] == math.inf:
        k -= 1
    heaviest, total, count = 0.0, 0.0, 0
    for j in range(k if len(row_weights) else 0):
        heaviest = max(heaviest, row_weights[query, j])
    for j in range(k):
        if heaviest == 0 or row_weights[query, j] > 0:
            relative[count] = max(row_weights[query, j] / heaviest, _LIGHTEST) if heaviest else 1.0
            places[count] = j
            total += relative[count]
            count += 1
    for j in range(count):
        relative[j] *= count / total
    return count


@kernel(error_model="numpy")
def krige(
    distances: Strided2D[Floats], spacings: Strided2D[Floats], row_weights: Strided2D[Floats],
    length_scale: float, nugget: float, weights: Out2D[Floats],
) -> None:  # fmt: skip
    """Fill in the weights. A row's own weight divides its nugget, as repeating the row would."""
    k = weights.shape[1]
    system, a, b, relative = np.empty((k, k)), np.empty(k), np.empty(k), np.empty(k)
    places, starts = np.empty(k, np.int64), np.empty(k, np.int64)
    for query in range(len(weights)):
        count = _choose_voters(distances, row_weights, query, k, places, relative)
        euclidean = measured = 0.0
        for i in range(count):
            starts[i] = places[i] * (places[i] + 1) // 2
            euclidean += spacings[query, starts[i]] / count
            measured += distances[query, places[i]] / count
        length = euclidean
        if length_scale and measured:
            length = length_scale / measured * euclidean

        for i in range(count):
            a[i], b[i] = _matern(spacings[query, starts[i]], length), 1.0
            system[i, i] = 1 + nugget / relative[i]
            for j in range(i):
                system[j, i] = _matern(spacings[query, starts[i] + 1 + places[j]], length)
        eliminate(system, count)
        substitute(system, a, count)
        substitute(system, b, count)

        sum_a = sum_b = 0.0
        for i in range(count):
            sum_a, sum_b = sum_a + a[i], sum_b + b[i]
        weights[query] = 0
        for i in range(count):
            weights[query, places[i]] = a[i] + b[i] * (1 - sum_a) / sum_b if count > 1 else 1.0
