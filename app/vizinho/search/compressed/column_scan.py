"""The finder for compressed rows: it prunes by their codes, then by their nonzeros."""

import math

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import In1D, In2D, Out2D, inlined, inlined_unordered, kernel
from vizinho.search import float32, shortlist, simd, top_k
from vizinho.search.compressed.column_codes import ColumnCodes, Terms, lower_bounds
from vizinho.search.compressed.nonzeros import Columns, Nonzeros, expand
from vizinho.search.distance import (
    FLOAT64_MARGIN,
    distance_beyond,
    distances_to,
    remaining,
    squared_radius,
)
from vizinho.search.finder import RowRange
from vizinho.search.float32 import Downcast
from vizinho.search.simd import TILE_ROWS, Codes

# A judgement: the queries take turns at this many rows, whose codes stay in the last cache.
BLOCK_ROWS = 16_384
# So many rows are written out and measured together.
EXPANDED_ROWS = 4
# In place of a lower bound. It is within no limit.
SKIPPED = math.nan


class ColumnScan:
    """Keeps the rows' nonzeros and codes, and so has no further use for their vectors."""

    def __init__(self, row_range: RowRange) -> None:
        vectors, first, formula, p = row_range
        downcast, self.nonzeros = Downcast.fit(vectors), Nonzeros.of(vectors)
        coded = ColumnCodes.build(vectors, downcast)
        self._arguments = (first, formula, p, *self.nonzeros, *downcast, *coded)
        self.nbytes = sum(array.nbytes for array in coded)
        self.seconds = 5e-6 + 6e-11 * len(self.nonzeros.values) + 1e-9 * len(vectors)

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _search(queries, allowed, distances, rows, *self._arguments)


@inlined_unordered
def _squared_length(vector: Floats) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@inlined_unordered
def _least_square(query: Floats, square: float, nonzeros: Nonzeros, row: int) -> float:
    """Return a lower bound on a row's squared distance from a query of this squared length."""
    span = slice(nonzeros.starts[row], nonzeros.starts[row + 1])
    columns, values = nonzeros.columns[span], nonzeros.values[span]
    product = 0.0
    for at in range(len(values)):
        square += values[at] * values[at]
        product += values[at] * query[columns[at]]
    return square / FLOAT64_MARGIN - 2 * product


@inlined
def _list_within(bounds: Singles, limit: float, slots: Ints) -> int:
    """List the places of the bounds that are within the limit, and count them."""
    count = 0
    for at in range(0, len(bounds), TILE_ROWS):
        mask = simd.within(bounds[at:], limit)
        while mask:
            slots[count] = at + simd.lowest_bit(mask)
            mask, count = mask & (mask - 1), count + 1
    return count


@inlined
def _kth_lowest(bounds: Singles, lowest: Floats, slots: Ints) -> float:
    """Return the highest of as many of the lowest bounds as the scratch has room for."""
    top_k.clear(lowest, slots)
    for at in range(0, len(bounds), TILE_ROWS):
        mask = simd.within(bounds[at:], lowest[-1])
        while mask:
            slot = at + simd.lowest_bit(mask)
            top_k.push(lowest, slots, bounds[slot], slot)
            mask &= mask - 1
    return float(lowest[-1])


@kernel(error_model="numpy")
def _search(
    queries: In2D[Floats], allowed: In1D[Mask], distances: Out2D[Floats], rows: Out2D[Ints],
    first: int, formula: int, p: float,
    starts: In1D[Ints], columns: In1D[Columns], values: In1D[Floats], width: int,
    center: In1D[Floats], scale: float,
    steps: In1D[Singles], words: In2D[Codes], squares: In1D[Singles], errors: In1D[Singles],
) -> None:  # fmt: skip
    nonzeros, count, k = Nonzeros(starts, columns, values, width), len(errors), rows.shape[1]
    coded, room = ColumnCodes(steps, words, squares, errors), width + 1
    terms = Terms(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int16))
    point, expanded = np.empty(width, np.float32), np.empty((EXPANDED_ROWS, width))
    listed, found = np.empty(shortlist.SHAPE, np.int64), np.empty(shortlist.SHAPE)
    places = np.arange(EXPANDED_ROWS)
    scratch, slots = np.empty(BLOCK_ROWS, np.float32), np.empty(BLOCK_ROWS, np.int64)
    lowest = np.empty(min(k, BLOCK_ROWS))
    for begin in range(0, count, BLOCK_ROWS):
        bounds, live = scratch[: count - begin], allowed[begin : begin + BLOCK_ROWS]
        scratch[len(bounds) : len(bounds) + TILE_ROWS] = SKIPPED
        for q in range(len(queries)):
            query, nearest, nearest_rows = queries[q], distances[q], rows[q]
            if first + begin == 0:
                top_k.clear(nearest, nearest_rows)
            float32.downcast_into(point, query, center, scale)
            lower_bounds(coded, point, begin, terms, bounds)
            for slot in range(len(live)):
                bounds[slot] = bounds[slot] if live[slot] else np.float32(SKIPPED)
            square, length = _squared_length(query[:width]), float32.norm(formula, point)
            beyond = distance_beyond(formula, p, query, width)
            worst = remaining(formula, p, nearest[-1], beyond)
            # The k lowest bounds go first, which spares measuring most others.
            for cut in (_kth_lowest(bounds, lowest, slots[:k]), math.inf):
                limit = float32.point_radius(formula, p, width, worst, scale, length)
                at, within = 0, _list_within(bounds, min(cut, limit), slots)
                while at < within:
                    taken, most = 0, squared_radius(formula, p, width, worst)
                    while at < within and taken < EXPANDED_ROWS:
                        row, bounds[slots[at]] = begin + slots[at], SKIPPED
                        at += 1
                        # Nothing after k rows at distance zero can displace them.
                        if nearest[-1] == 0 and first + row > nearest_rows[-1]:
                            continue
                        if most == math.inf or _least_square(query, square, nonzeros, row) <= most:
                            expand(nonzeros, row, expanded[taken])
                            listed[0, taken], taken = row, taken + 1
                    distances_to(formula, p, query, expanded, places[:taken], found[0])
                    shortlist.merge(first, taken, listed, found, nearest, nearest_rows)
                    worst = remaining(formula, p, nearest[-1], beyond)
            top_k.sort(nearest, nearest_rows)
