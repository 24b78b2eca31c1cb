"""One query at one cell of a sketch: each screen is finer, and dearer, than the one before."""

import math
from typing import NamedTuple

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import inlined
from vizinho.search import frame, nearest, simd
from vizinho.search.distance import MANHATTAN, distance
from vizinho.search.finder import Block
from vizinho.search.frame import Frame
from vizinho.search.quantized.cells import VACANT, Cells
from vizinho.search.quantized.codes import Coding
from vizinho.search.simd import TILE_ROWS, Codes, Ints32

# What is kept about each query: facts of its copy and its code, then its current limits.
FACTS = 8
NORM, ERROR, SQUARED_LENGTH, PAIRS, MEAN_BOX, BOX_LIMIT, BAR, COPY_LIMIT = range(FACTS)
BISECTIONS = 9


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
    columns: Ints32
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
    cells, manhattan = data.cells, data.block.formula == MANHATTAN
    code, columns = batch.codes[q], batch.columns[q, : int(batch.facts[q, PAIRS])]
    begin = cell * cells.size
    # The last tile's vacant places lie past this slice, yet inside the array.
    scores = batch.scores[: len(cells.order) - begin]
    for at in range(0, len(scores), TILE_ROWS):
        tile = (begin + at) // TILE_ROWS
        simd.score(manhattan, cells.tiles[tile], cells.starts[tile], code, columns, scores[at:])
    # While any row would do, the best scorers go first, which spares measuring most others.
    cut, ceiling = VACANT, -VACANT
    if batch.distances[q, -1] == math.inf:
        cut = _cut_for(batch.rows.shape[1], scores)
    while ceiling > VACANT:
        count = _between(scores, max(cut, int(batch.facts[q, BAR])), ceiling, batch.chosen)
        if count:
            _decide(batch, q, data, _screen_rests(batch, q, cells, begin, count))
        cut, ceiling = VACANT, cut


@inlined
def _cut_for(k: int, scores: Ints32) -> int:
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
def _between(scores: Ints32, floor: int, ceiling: int, chosen: Ints32) -> int:
    """List the cell's places that score above the floor but not the ceiling; count them."""
    count = 0
    for at in range(0, len(scores), TILE_ROWS):
        mask = simd.above(scores[at:], floor)
        if ceiling < -VACANT:
            mask &= ~simd.above(scores[at:], ceiling)
        while mask:
            chosen[count] = at + simd.lowest_bit(mask)
            mask &= mask - 1
            count += 1
    return count


@inlined
def _screen_rests(batch: Batch, q: int, cells: Cells, begin: int, count: int) -> int:
    """Replace the chosen places by the rows that still pass on their whole codes; count them."""
    rests, order = cells.rests[begin:], cells.order[begin:]
    code, bar = batch.codes[q, 2 * cells.tiles.shape[1] :], int(batch.facts[q, BAR])
    kept = 0
    for i in range(count):
        place = batch.chosen[i]
        batch.chosen[kept] = order[place]
        kept += batch.scores[place] - simd.squared_distance(code, rests[place]) // 2 > bar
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
