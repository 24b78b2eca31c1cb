"""Filter and refine, for one query at one leaf.

Rows are pruned by ever tighter and dearer lower bounds: the tiled columns of their codes, then
their whole codes, then their float32 points. Those that survive are measured in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import inlined
from vizinho.search import float32, simd, top_k
from vizinho.search.distance import MANHATTAN, distance, remaining
from vizinho.search.finder import RowRange
from vizinho.search.float32 import Downcast
from vizinho.search.quantized.leaves import PADDING, Leaves
from vizinho.search.quantized.quantizer import ScalarQuantizer
from vizinho.search.simd import TILE_ROWS, Codes, Ints32

QUERY_STATE = np.dtype(
    [
        *[("norm", "f8"), ("error", "f8")],  # Of the point, and of both codes' rounding.
        *[("squared_length", "f8"), ("pairs", "i8")],  # Of the code's tiled columns.
        ("beyond", "f8"),  # The distance in the columns that the rows lack.
        ("mean_bound", "f8"),  # Over all the leaves' boxes.
        *[("box_limit", "f8"), ("threshold", "i8"), ("point_limit", "f8")],  # By the k-th so far.
    ]
)
# A judgement: these find the k-th score to within 1/512 of the leaf's range.
BISECTIONS = 9


class QuantizedRows(NamedTuple):
    """The rows at each precision. `error` bounds the rounding of any of their codes."""

    row_range: RowRange
    allowed: Mask
    downcast: Downcast
    points: Singles
    quantizer: ScalarQuantizer
    error: float
    leaves: Leaves


class QueryBatch(NamedTuple):
    """The queries at each precision, their top k so far, and scratch for one leaf."""

    queries: Floats
    distances: Floats
    rows: Ints
    points: Singles
    codes: Codes
    columns: Ints32
    states: Any
    scores: Ints32
    candidates: Ints32


@inlined
def update_limits(batch: QueryBatch, q: int, data: QuantizedRows) -> None:
    """Set a query's limits to admit every row that is as near as its worst so far."""
    _, _, formula, p = data.row_range
    width, state = batch.points.shape[1], batch.states[q]
    worst = remaining(formula, p, batch.distances[q, -1], state.beyond)
    radius32 = float32.point_radius(formula, p, width, worst, data.downcast.scale, state.norm)
    apart = radius32 * data.quantizer.gain + state.error
    # |q - x|² <= apart²  is  q·x - |x|²/2 >= (|q|² - apart²)/2.
    threshold = -apart if formula == MANHATTAN else (state.squared_length - apart * apart) / 2
    # Less 2, as a score must be strictly above it, and both are rounded to whole numbers.
    state.threshold = int(max(threshold - 2, PADDING))
    state.box_limit = float32.reduced_limit(formula, width, apart)
    state.point_limit = float32.reduced_limit(formula, width, radius32)


@inlined
def scan_leaf(batch: QueryBatch, q: int, data: QuantizedRows, leaf: int) -> None:
    """Push the leaf's rows that no lower bound prunes into a query's top k."""
    leaves, manhattan = data.leaves, data.row_range.formula == MANHATTAN
    code, columns = batch.codes[q], batch.columns[q, : batch.states[q].pairs]
    begin = leaf * leaves.size
    # The last tile's padding slots lie past this slice, yet inside the array.
    scores = batch.scores[: len(leaves.order) - begin]
    for at in range(0, len(scores), TILE_ROWS):
        tile = (begin + at) // TILE_ROWS
        simd.score(manhattan, leaves.tiles[tile], leaves.biases[tile], code, columns, scores[at:])
    # Until the top k is full, the best scorers go first, which spares measuring most others.
    cut, ceiling = PADDING, -PADDING
    if batch.distances[q, -1] == math.inf:
        cut = _kth_score(batch.rows.shape[1], scores)
    while ceiling > PADDING:
        count = _select(scores, max(cut, batch.states[q].threshold), ceiling, batch.candidates)
        if count:
            _refine(batch, q, data, _prune_by_remainders(batch, q, leaves, begin, count))
        cut, ceiling = PADDING, cut


@inlined
def _kth_score(k: int, scores: Ints32) -> int:
    """Return a score that k rows, or a few more, are above."""
    least = most = scores[0]
    for at in range(len(scores)):
        least, most = min(least, scores[at]), max(most, scores[at])
    low, high = int(least) - 1, int(most)
    for _ in range(BISECTIONS):
        middle, count = (low + high) // 2, 0
        for at in range(0, len(scores), TILE_ROWS):
            count += simd.count_bits(simd.above(scores[at:], middle))
        low, high = (middle, high) if count >= k else (low, middle)
    return low


@inlined
def _select(scores: Ints32, floor: int, ceiling: int, candidates: Ints32) -> int:
    """List the leaf's slots that score above the floor but not the ceiling; count them."""
    count = 0
    for at in range(0, len(scores), TILE_ROWS):
        mask = simd.above(scores[at:], floor)
        if ceiling < -PADDING:
            mask &= ~simd.above(scores[at:], ceiling)
        while mask:
            candidates[count] = at + simd.lowest_bit(mask)
            mask &= mask - 1
            count += 1
    return count


@inlined
def _prune_by_remainders(batch: QueryBatch, q: int, leaves: Leaves, begin: int, count: int) -> int:
    """Replace the candidate slots by the rows that still pass on their whole codes; count them."""
    remainders, order = leaves.remainders[begin:], leaves.order[begin:]
    code, threshold = batch.codes[q, 2 * leaves.tiles.shape[1] :], batch.states[q].threshold
    kept = 0
    for i in range(count):
        slot = batch.candidates[i]
        batch.candidates[kept] = order[slot]
        kept += batch.scores[slot] - simd.squared_distance(code, remainders[slot]) // 2 > threshold
    return kept


@inlined
def _refine(batch: QueryBatch, q: int, data: QuantizedRows, count: int) -> None:
    """Measure the candidates whose float32 points are near enough."""
    vectors, first, formula, p = data.row_range
    distances, rows = batch.distances[q], batch.rows[q]
    for i in range(count):
        simd.prefetch(data.points[batch.candidates[i]])
    for i in range(count):
        row = batch.candidates[i]
        hidden = len(data.allowed) > 0 and not data.allowed[row]
        # Nothing after k rows at distance zero can displace them.
        if hidden or (distances[-1] == 0 and first + row > rows[-1]):
            continue
        gap = float32.reduced_distance(formula, batch.points[q], data.points[row])
        if gap > batch.states[q].point_limit:
            continue
        found = distance(formula, p, batch.queries[q], vectors[row])
        if top_k.push(distances, rows, found, first + row):
            update_limits(batch, q, data)
