"""The weight of each neighbour."""

import math
from typing import get_args

import numpy as np

from vizinho.arrays import Floats
from vizinho.kernels import inlined
from vizinho.vocabulary import Weighting

CODES = {name: code for code, name in enumerate(get_args(Weighting))}
UNIFORM, DISTANCE, DISTANCE_SQUARED, TRIANGULAR, EPANECHNIKOV, GAUSSIAN, EXPONENTIAL, _ = (
    CODES.values()
)
KERNELS = frozenset({"triangular", "epanechnikov", "gaussian"})
WITH_LENGTH_SCALE = frozenset({"exponential", "kriging"})
# Without a length scale, `exponential` takes this share of the distance to the farthest voter.
# On the tables that chose kriging's defaults, it did best at k = 5 and nearly so at 30.
EXPONENTIAL_SHARE = 0.2

# Totals this close, relatively, are equal: sums that are tied on paper differ by rounding.
TIE = 1e-12

NO_ROW_WEIGHTS = np.empty((0, 0))


@inlined
def weigh(
    distances: Floats, row_weights: Floats, code: int, length_scale: float, query: int, out: Floats
) -> float:
    """Fill `out[query]` with weights whose largest is 1, and return their sum, or 1 if none.

    A row of weight zero counts for nothing, even at distance zero, unless all k are such rows.
    """
    found = distances.shape[1]
    while found and distances[query, found - 1] == math.inf:
        found -= 1
    k = min(out.shape[1], found)
    for j in range(k, out.shape[1]):
        out[query, j] = 0
    if k == 0:
        return 1.0
    first = 0
    while len(row_weights) and first < k and row_weights[query, first] == 0:
        first += 1
    weighted = len(row_weights) > 0 and first < k
    if not weighted:
        first = 0
    nearest = distances[query, first]
    width = distances[query, min(k, found - 1)]
    if code == EXPONENTIAL:
        width = length_scale or EXPONENTIAL_SHARE * distances[query, k - 1]
    elif code >= TRIANGULAR and nearest == width:
        code = UNIFORM  # Everyone is on the kernel's edge.

    largest = 0.0
    for j in range(k):
        distance = distances[query, j]
        weight = 1.0
        if code == EXPONENTIAL:
            # Measured from the nearest, so that the weights cannot all vanish.
            weight = math.exp((nearest - distance) / width) if distance > nearest else 1.0
        elif code >= TRIANGULAR:
            u = distance / width
            if code == GAUSSIAN:
                weight = math.exp(-2 * u * u)
            else:
                weight = 1 - (u if code == TRIANGULAR else u * u)
        elif code != UNIFORM and distance > nearest:
            # 1/d overflows for tiny d; nearest/d has the same proportions within [0, 1].
            weight = nearest / distance
            if code == DISTANCE_SQUARED:
                weight *= weight
        if weighted:
            weight *= row_weights[query, j]
        out[query, j] = weight
        largest = max(largest, weight)

    total = 0.0
    for j in range(k):
        if largest != 1:
            out[query, j] = out[query, j] / largest if largest > 0 else 1.0
        total += out[query, j]
    return total
