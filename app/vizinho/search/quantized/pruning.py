"""Filter and refine, for a few queries at one leaf.

Rows are pruned by ever tighter and dearer lower bounds: ever more columns of their codes, and then,
if those are coarse, their float32 points. Those that survive are measured in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import inlined
from vizinho.search import float32, shortlist, simd
from vizinho.search.distance import MANHATTAN, remaining
from vizinho.search.finder import RowRange
from vizinho.search.float32 import Downcast
from vizinho.search.quantized.leaves import PADDING, Leaves
from vizinho.search.quantized.quantizer import CODE_RANGE, ScalarQuantizer
from vizinho.search.simd import GROUP, SHORTLIST_ROWS, TILE_ROWS, Codes, Ints32
from vizinho.search.top_k import NO_ROW

QUERY_STATE = np.dtype(
    [
        *[("norm", "f8"), ("error", "f8")],  # Of the point, and of both codes' rounding.
        ("squared_length", "f8"),  # Of the code.
        ("beyond", "f8"),  # The distance in the columns that the rows lack.
        ("mean_bound", "f8"),  # Over all the leaves' boxes.
        *[("box_limit", "f8"), ("threshold", "i8"), ("point_limit", "f8")],  # By the k-th so far.
        ("pending", "i8"),  # How many rows wait to be refined.
    ]
)
# A judgement: these find the k-th score to within 1/512 of the leaf's range.
BISECTIONS = 9
# A judgement: where the radius is so many times the codes' error, points would prune little more.
FINE_CODES = 64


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
    unscored: Ints
    """`[query, stage]`: half the squared length of the code's later columns."""
    states: Any
    enough: int
    pending: Ints32
    """`[query, scores or rows, i]`: rows that passed, and wait until there are `enough`."""
    scores: Ints32
    members: Ints
    candidates: Ints32
    listed: Ints
    found: Floats
    """Both for `shortlist`."""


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
    # Codes say less than points if they lack axes, are coarse, or may have been clipped.
    is_fine = batch.codes.shape[1] >= width and FINE_CODES * state.error < apart < CODE_RANGE
    state.point_limit = math.inf if is_fine else float32.reduced_limit(formula, width, radius32)


@inlined
def scan_leaf(batch: QueryBatch, queries: Ints, data: QuantizedRows, leaf: int) -> None:
    """Refine the leaf's rows whose codes pass, for each of a few queries: now, or with others."""
    begin, slots = leaf * data.leaves.size, batch.candidates
    order = data.leaves.order[begin : begin + data.leaves.size]
    for at in range(0, len(order), TILE_ROWS):
        _score_tile(batch, queries, data, (begin + at) // TILE_ROWS, at)
    for member in range(len(queries)):
        # The last tile's padding slots lie past this slice, yet inside the array.
        q, scores, rows = queries[member], batch.scores[member, : len(order)], order
        state = batch.states[q]
        passing = simd.count_above(scores, state.threshold)
        if passing and len(data.allowed):
            for slot in slots[: _select(scores, state.threshold, -PADDING, slots)]:
                is_hidden = not data.allowed[order[slot]]
                scores[slot], passing = PADDING if is_hidden else scores[slot], passing - is_hidden
        if not passing:
            continue
        if passing < batch.enough:
            for slot in slots[: _select(scores, state.threshold, -PADDING, slots)]:
                batch.pending[q, 0, state.pending] = scores[slot]
                batch.pending[q, 1, state.pending] = order[slot]
                state.pending += 1
            if state.pending < batch.enough:
                continue
            scores, rows = take_pending(batch, q)
        refine(batch, q, data, scores, rows)


@inlined
def take_pending(batch: QueryBatch, q: int) -> tuple[Ints32, Ints32]:
    """Return the scores and rows that wait, which then wait no longer."""
    count, batch.states[q].pending = batch.states[q].pending, 0
    padding = batch.pending[q, 0, count:]
    for at in range(TILE_ROWS):
        padding[at] = PADDING
    return batch.pending[q, 0, :count], batch.pending[q, 1, :count]


@inlined
def refine(batch: QueryBatch, q: int, data: QuantizedRows, scores: Ints32, rows: Ints32) -> None:
    """Measure the rows whose scores pass, and whose points are near enough."""
    k, state, ceiling = batch.rows.shape[1], batch.states[q], -PADDING
    # Where many pass, the best scorers go first, which spares measuring most others.
    are_many = 2 * simd.count_above(scores, state.threshold) > 3 * k + 4
    cut = _kth_score(k, scores, state.threshold) if are_many else PADDING
    while ceiling > PADDING:
        floor = max(cut, state.threshold)
        chosen = batch.candidates[: _select(scores, floor, ceiling, batch.candidates)]
        for at in range(0, len(chosen), SHORTLIST_ROWS):
            count = _shortlist(batch, q, data, scores, rows, chosen[at : at + SHORTLIST_ROWS])
            if count:
                shortlist.admit(
                    batch.queries[q], data.row_range, count, batch.listed, batch.found,
                    batch.distances[q], batch.rows[q],
                )  # fmt: skip
                update_limits(batch, q, data)
        cut, ceiling = PADDING, cut


@inlined
def _score_tile(batch: QueryBatch, queries: Ints, data: QuantizedRows, tile: int, at: int) -> None:
    """Score the tile a stage at a time, for those queries that any of its rows may yet be near.

    A query that drops out is left with scores that are under its threshold.
    """
    manhattan, stops = data.row_range.formula == MANHATTAN, data.leaves.stops
    members, count, start = batch.members, len(queries), 0
    for member in range(count):
        members[member] = member
    for stage in range(len(stops)):
        given = data.leaves.tiles[tile], data.leaves.biases[tile, stage], start, stops[stage]
        grouped = 0 if manhattan else count - count % GROUP
        for i in range(0, grouped, GROUP):
            simd.score_group(*given, batch.codes, queries, members[i:], batch.scores, at)
        for i in range(grouped, count):
            if manhattan:
                simd.score_manhattan(*given, batch.codes, queries, members[i:], batch.scores, at)
            else:
                simd.score_one(*given, batch.codes, queries, members[i:], batch.scores, at)
        if stage + 1 == len(stops):
            return
        kept = 0
        for member in members[:count]:
            q, members[kept] = queries[member], member
            threshold = batch.states[q].threshold - batch.unscored[q, stage]
            kept += simd.above(batch.scores[member, at:], threshold) != 0
        count, start = kept, stops[stage]
        if not count:
            return


@inlined
def _kth_score(k: int, scores: Ints32, floor: int) -> int:
    """Return a score that k rows, or a few more, are above. At least k are above the floor."""
    least = unseen = np.int32(-PADDING)
    most = np.int32(PADDING)
    for at in range(len(scores)):
        least = min(least, scores[at] if scores[at] > np.int32(floor) else unseen)
        most = max(most, scores[at])
    low, high = int(least) - 1, int(most)
    for _ in range(BISECTIONS):
        middle = (low + high) // 2
        count = simd.count_above(scores, middle)
        low, high = (middle, high) if count >= k else (low, middle)
        if count == k:
            break
    return low


@inlined
def _select(scores: Ints32, floor: int, ceiling: int, candidates: Ints32) -> int:
    """List the slots that score above the floor but not the ceiling; count them."""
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
def _shortlist(
    batch: QueryBatch, q: int, data: QuantizedRows, scores: Ints32, rows: Ints32, slots: Ints32
) -> int:
    """List the rows in these slots that may still enter the top k, and count them."""
    state, listed, count = batch.states[q], batch.listed[0], 0
    # Nothing after k rows at distance zero can displace them.
    last = batch.rows[q, -1] - data.row_range.first if batch.distances[q, -1] == 0 else NO_ROW
    for slot in slots:
        listed[count] = rows[slot]
        count += (scores[slot] > state.threshold) & (rows[slot] < last)
    if state.point_limit == math.inf:
        return count
    for row in listed[:count]:
        simd.prefetch(data.points[row])
    kept = 0
    for row in listed[:count]:
        gap = float32.reduced_distance(data.row_range.formula, batch.points[q], data.points[row])
        listed[kept] = row
        kept += gap <= state.point_limit
    return kept
