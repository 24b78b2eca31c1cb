"""The weighted mean and median of a query's neighbours."""

import numpy as np

from vizinho.arrays import Floats
from vizinho.kernels import Out1D, Out2D, Strided2D, inlined, kernel
from vizinho.predict.weighting import TIE, weigh


@inlined
def _mean(values: Floats, weights: Floats, count: int, total: float) -> float:
    weighted, low, high = 0.0, values[0], values[0]
    for j in range(count):
        weighted += weights[j] * values[j]
        low, high = min(low, values[j]), max(high, values[j])
    # Rounding must not turn the mean of three 0.1s into something else.
    return float(min(max(weighted / total, low), high))


@inlined
def _sort(values: Floats, weights: Floats, count: int) -> None:
    """Shellsort both by value: `np.argsort` would allocate per query, and compile slowly."""
    gap = count
    while gap > 1:
        gap = gap // 3 | 1 if gap > 24 else 1
        for j in range(gap, count):
            value, weight, place = values[j], weights[j], j
            while place >= gap and values[place - gap] > value:
                values[place], weights[place] = values[place - gap], weights[place - gap]
                place -= gap
            values[place], weights[place] = value, weight


@inlined
def _median(values: Floats, weights: Floats, count: int, total: float) -> float:
    _sort(values, weights, count)
    half, running, j = total / 2, weights[0], 0
    while running < half * (1 - TIE):
        j += 1
        running += weights[j]
    return float(values[j] if running > half * (1 + TIE) else (values[j] + values[j + 1]) / 2)


@kernel(error_model="numpy")
def average(
    distances: Strided2D[Floats], row_weights: Strided2D[Floats], code: int, length_scale: float,
    targets: Strided2D[Floats], median: bool, weights: Out2D[Floats], predictions: Out1D[Floats],
) -> None:  # fmt: skip
    """Fill in weights and predictions."""
    k = weights.shape[1]
    values, kept_weights = np.empty(k), np.empty(k)
    for query in range(len(weights)):
        total = weigh(distances, row_weights, code, length_scale, query, weights)
        count = 0
        for j in range(k):
            if weights[query, j] > 0:
                values[count], kept_weights[count] = targets[query, j], weights[query, j]
                count += 1
            weights[query, j] /= total
        if count == 0:
            predictions[query] = np.nan
        elif median:
            predictions[query] = _median(values, kept_weights, count, total)
        else:
            predictions[query] = _mean(values, kept_weights, count, total)


@kernel()
def average_signed(
    targets: Strided2D[Floats], weights: Strided2D[Floats], predictions: Out1D[Floats]
) -> None:
    """Fill in the sums under weights that may be negative, and so may pass every target."""
    for query in range(len(weights)):
        # Summing differences from one of the targets keeps equal targets exact.
        first, change = np.nan, 0.0
        for j in range(weights.shape[1]):
            if weights[query, j] != 0:
                first = targets[query, j] if np.isnan(first) else first
                change += weights[query, j] * (targets[query, j] - first)
        predictions[query] = first + change
