"""The weighted vote among a query's neighbours."""

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.kernels import Out1D, Out2D, Strided2D, inlined, kernel
from vizinho.predict.weighting import TIE, weigh

# Fibonacci hashing: 2**64 over the golden ratio spreads evenly spaced labels over a table.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _find_first_of_class(targets: Ints, query: int, bits: int, table: Ints, firsts: Ints) -> None:
    """Point each neighbour at the nearest one of its class, in time linear in k."""
    table[:] = -1
    for j in range(len(firsts)):
        label = targets[query, j]
        slot = np.int64((np.uint64(label) * _SPREAD) >> np.uint64(64 - bits))
        while table[slot] >= 0 and targets[query, table[slot]] != label:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = j
        firsts[j] = table[slot]


@kernel(error_model="numpy")
def vote(
    distances: Strided2D[Floats], row_weights: Strided2D[Floats], code: int,
    targets: Strided2D[Ints], weights: Out2D[Floats], shares: Out2D[Floats], winners: Out1D[Ints],
) -> None:  # fmt: skip
    """Fill in weights, shares and winners. A tie goes to the nearest neighbour that has weight."""
    k = weights.shape[1]
    bits = 1
    while 1 << bits < 2 * k:
        bits += 1
    table, firsts = np.empty(1 << bits, np.int64), np.empty(k, np.int64)

    for query in range(len(weights)):
        total = weigh(distances, row_weights, code, query, weights)
        _find_first_of_class(targets, query, bits, table, firsts)
        most = 0.0
        for j in range(k):
            shares[query, j] = 0
            shares[query, firsts[j]] += weights[query, j]
            most = max(most, shares[query, firsts[j]])

        j = 0
        while j < k - 1 and (weights[query, j] == 0 or shares[query, firsts[j]] < most * (1 - TIE)):
            j += 1
        winners[query] = targets[query, j]
        for j in range(k):
            weights[query, j] /= total
            shares[query, j] /= total
