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


@inlined
def _table_bits(k: int) -> int:
    bits = 1
    while 1 << bits < 2 * k:
        bits += 1
    return bits


@inlined
def _tally(weights: Floats, firsts: Ints, query: int, shares: Floats) -> None:
    for j in range(len(firsts)):
        shares[query, j] = 0
        shares[query, firsts[j]] += weights[query, j]


@inlined
def _winner(weights: Floats, shares: Floats, firsts: Ints, query: int) -> int:
    """Return a neighbour of the leading class. A tie goes to the nearest that has weight."""
    k, most, j = len(firsts), 0.0, 0
    for other in range(k):
        most = max(most, shares[query, other])
    while j < k - 1 and (weights[query, j] == 0 or shares[query, firsts[j]] < most * (1 - TIE)):
        j += 1
    return j


@kernel(error_model="numpy")
def vote(
    distances: Strided2D[Floats], row_weights: Strided2D[Floats], code: int, length_scale: float,
    targets: Strided2D[Ints], weights: Out2D[Floats], shares: Out2D[Floats], winners: Out1D[Ints],
) -> None:  # fmt: skip
    """Fill in weights, shares and winners."""
    k = weights.shape[1]
    bits = _table_bits(k)
    table, firsts = np.empty(1 << bits, np.int64), np.empty(k, np.int64)

    for query in range(len(weights)):
        total = weigh(distances, row_weights, code, length_scale, query, weights)
        _find_first_of_class(targets, query, bits, table, firsts)
        _tally(weights, firsts, query, shares)
        winners[query] = targets[query, _winner(weights, shares, firsts, query)]
        for j in range(k):
            weights[query, j] /= total
            shares[query, j] /= total


@kernel(error_model="numpy")
def vote_signed(
    class_weights: Strided2D[Floats], targets: Strided2D[Ints],
    weights: Out2D[Floats], shares: Out2D[Floats], winners: Out1D[Ints],
) -> None:  # fmt: skip
    """Fill in shares and winners from weights that may be negative, cutting shares at zero.

    Class weights move weight among the classes that have a share, so that the sum stays 1.
    """
    k = weights.shape[1]
    bits = _table_bits(k)
    table, firsts = np.empty(1 << bits, np.int64), np.empty(k, np.int64)

    for query in range(len(weights)):
        _find_first_of_class(targets, query, bits, table, firsts)
        _tally(weights, firsts, query, shares)
        plain = total = 0.0
        for j in range(k):
            shares[query, j] = max(shares[query, j], 0.0)
            plain += shares[query, j]
            if len(class_weights) and shares[query, j] > 0:
                shares[query, j] *= class_weights[query, j]
            total += shares[query, j]
        for j in range(k):
            if len(class_weights) and shares[query, firsts[j]] > 0:
                weights[query, j] *= class_weights[query, firsts[j]] * plain / total
            shares[query, j] /= total or 1.0
        winners[query] = targets[query, _winner(weights, shares, firsts, query)]
