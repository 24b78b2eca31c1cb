"""One query at one cell of a sketch: each screen is finer, and dearer, than the one before."""

import math
from typing import NamedTuple

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import inlined
from vizinho.search import frame, nearest, simd
from vizinho.search.cells import CELL_ROWS, CELL_TILES, VACANT, Cells
from vizinho.search.codes import Coding
from vizinho.search.distance import MANHATTAN, distance
from vizinho.search.finder import Block
from vizinho.search.frame import Frame, Singles
from vizinho.search.simd import TILE_ROWS, Codes, Ints32

# What is kept about each query: facts of its copy and its code, then its current limits.
FACTS = 7
NORM, ERROR, SQUARED_LENGTH, MEAN_BOX, BOX_LIMIT, BAR, COPY_LIMIT = range(FACTS)
BISECTIONS = 10


class Sketched(NamedTuple):
    """The rows at each precision. `error` bounds the rounding of any of their codes."""

    block: Block
    allowed: Mask
    frame: Frame
    points: Singles
    coding: Coding
    error: float
    cells: Cells


class Batch(NamedTuple):
    """The queries at each precision, their nearest rows so far, and room to work on one cell."""

    queries: Floats
    distances: Floats
    rows: Ints
    points: Singles
    codes: Codes
    facts: Floats
    scores: Ints32
    chosen: Ints32


@inlined
def tighten(batch: Batch, q: int, data: Sketched) -> None:
    """Set a query's limits to admit every row that is as near as its worst so far."""
    formula, width, facts = data.block.formula, batch.queries.shape[1], batch.facts[q]
    worst = batch.distances[q, -1]
    reach = frame.copy_radius(formula, data.block.p, width, worst, data.frame.scale, facts[NORM])
    apart = reach * data.coding.gain + facts[ERROR]
    # |q - x|² <= apart²  is  q·x - |x|²/2 >= (|q|² - apart²)/2.
    bar = -apart if formula == MANHATTAN else (facts[SQUARED_LENGTH] - apart * apart) / 2
    facts[BAR] = max(bar - 2, VACANT)  # Less 2, as scores must pass it once it is made whole.
    facts[BOX_LIMIT] = frame.separation_limit(formula, width, apart)
    facts[COPY_LIMIT] = frame.separation_limit(formula, width, reach)


@inlined
def visit(batch: Batch, q: int, data: Sketched, cell: int) -> None:
    """Offer a query those rows of the cell that pass every screen."""
    tiles, starts = data.cells.tiles[cell * CELL_TILES :], data.cells.starts[cell * CELL_TILES :]
    scores, code = batch.scores[: len(tiles)], batch.codes[q, : 2 * tiles.shape[1]]
    for i in range(len(scores)):
        simd.score(data.block.formula == MANHATTAN, tiles[i], starts[i], code, scores[i])
    # While any row would do, the best scorers go first, which spares measuring most others.
    cut, ceiling = VACANT, -VACANT
    if batch.distances[q, -1] == math.inf:
        cut = _cut_for(batch.rows.shape[1], scores)
    while ceiling > VACANT:
        count = _between(scores, max(cut, int(batch.facts[q, BAR])), ceiling, batch.chosen)
        count = _screen_rests(batch, q, data, cell, count)
        _decide(batch, q, data, count)
        cut, ceiling = VACANT, cut


@inlined
def _cut_for(k: int, scores: Ints32) -> int:
    """Return a score that k rows, or a few more, are above."""
    low, high = -VACANT, VACANT
    for tile in range(len(scores)):
        for lane in range(TILE_ROWS):
            score = scores[tile, lane]
            low, high = min(low, score if score > VACANT else low), max(high, score)
    low -= 1
    for _ in range(BISECTIONS):
        middle, count = (low + high) // 2, 0
        for tile in range(len(scores)):
            count += simd.count_bits(simd.above(scores[tile], middle))
        low, high = (middle, high) if count >= k else (low, middle)
    return low


@inlined
def _between(scores: Ints32, floor: int, ceiling: int, chosen: Ints32) -> int:
    """List the cell's places that score above the floor but not the ceiling; count them."""
    count = 0
    for tile in range(len(scores)):
        mask = simd.above(scores[tile], floor)
        if ceiling < -VACANT:
            mask &= ~simd.above(scores[tile], ceiling)
        while mask:
            chosen[count] = tile * TILE_ROWS + simd.lowest_bit(mask)
            mask &= mask - 1
            count += 1
    return count


@inlined
def _screen_rests(batch: Batch, q: int, data: Sketched, cell: int, count: int) -> int:
    """Replace the chosen places by the rows that still pass on their whole codes; count them."""
    rests, order = data.cells.rests[cell * CELL_ROWS :], data.cells.order[cell * CELL_ROWS :]
    code, bar = batch.codes[q, 2 * data.cells.tiles.shape[1] :], int(batch.facts[q, BAR])
    kept = 0
    for i in range(count):
        place = batch.chosen[i]
        score = batch.scores[place // TILE_ROWS, place % TILE_ROWS]
        batch.chosen[kept] = order[place]
        kept += score - simd.squared_distance(code, rests[place]) // 2 > bar
    return kept


@inlined
def _decide(batch: Batch, q: int, data: Sketched, count: int) -> None:
    """Measure the chosen rows whose float32 copies are near enough."""
    vectors, first, formula, p = data.block
    distances, rows = batch.distances[q], batch.rows[q]
    for i in range(count):
        simd.prefetch(data.points[batch.chosen[i]])
    for i in range(count):
        row = batch.chosen[i]
        hidden = len(data.allowed) > 0 and not data.allowed[row]
        # Nothing after k rows at distance zero can displace them.
        if hidden or (distances[-1] == 0 and first + row > rows[-1]):
            continue
        if (
            frame.separation(formula, batch.points[q], data.points[row])
            > batch.facts[q, COPY_LIMIT]
        ):
            continue
        found = distance(formula, p, batch.queries[q], vectors[row])
        if nearest.offer(distances, rows, found, first + row):
            tighten(batch, q, data)
