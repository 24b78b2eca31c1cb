"""The finder for wide data: a sweep over small integer codes rules out nearly every row."""

import math

import numba
import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import inlined, kernel, reads
from vizinho.search import frame, nearest
from vizinho.search.axes import Projection
from vizinho.search.cells import CELL_ROWS, CELL_TILES, CELLS_ARGUMENTS, Cells, box_totals
from vizinho.search.codes import CODING_ARGUMENTS, Coding, encode, squared_length
from vizinho.search.finder import SEARCH_ARGUMENTS, Block
from vizinho.search.flat import Flat
from vizinho.search.frame import FRAME_ARGUMENTS, Frame, Singles
from vizinho.search.screens import (
    BOX_LIMIT,
    ERROR,
    FACTS,
    MEAN_BOX,
    NORM,
    SQUARED_LENGTH,
    Batch,
    Sketched,
    tighten,
    visit,
)
from vizinho.search.simd import TILE_ROWS, Codes, Ints32

# After its nearest cell, a query visits those within these multiples of its mean box total.
# Near cells come first because they tighten the reach, which rules more of the others out.
ROUNDS = (1 / 16, 1 / 4, 1 / 2, math.inf)
# In place of a box total. It is within no limit.
VISITED = math.nan


class Sketch:
    """Keeps int16 codes of the flat index's copies, on their principal axes if `project`."""

    def __init__(self, block: Block, project: bool, threads: int) -> None:
        self._flat = Flat(block)
        points = self._flat.points
        axes, swept = Projection.cheapest(points) if project else Projection.none(points.shape[1])
        coding = Coding.fit(block.formula, points, axes)
        codes, error = coding.codes(block.formula, points, swept, threads)
        cells = Cells.of(block.formula, codes, swept)
        self._arguments = (*block, *self._flat.frame, points, *coding, error, *cells)
        own_bytes = sum(array.nbytes for array in (axes, *cells))
        self.nbytes = self._flat.nbytes + own_bytes
        self.seconds = 1e-6 + 6e-11 * own_bytes

    def improve(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _search(queries, allowed, distances, rows, *self._arguments)


@inlined
def _prepare(batch: Batch, q: int, data: Sketched, totals: Singles, scratch: Singles) -> int:
    """Copy and encode a query, measure it against each cell's box, and return the nearest cell."""
    formula, point, code, facts = (
        data.block.formula,
        batch.points[q],
        batch.codes[q],
        batch.facts[q],
    )
    if data.block.first == 0:
        nearest.clear(batch.distances[q], batch.rows[q])
    frame.copy_into(point, batch.queries[q], data.frame.center, data.frame.scale)
    facts[NORM] = frame.norm(formula, point)
    error = encode(formula, point, data.coding.gain, data.coding.axes, code, scratch)
    facts[ERROR] = error + data.error
    facts[SQUARED_LENGTH] = squared_length(code[: 2 * data.cells.tiles.shape[1]])
    tighten(batch, q, data)
    box_totals(formula, code, data.cells.boxes, totals)
    home, least, total = 0, totals[0], 0.0
    for cell in range(len(totals)):
        total += totals[cell]
        if totals[cell] < least:
            home, least = cell, totals[cell]
    facts[MEAN_BOX] = 1 + total / len(totals)
    return home


@inlined
def _sweep(batch: Batch, data: Sketched, totals: Singles, scratch: Singles) -> None:
    count, cell_count = totals.shape
    for q in range(count):
        home = _prepare(batch, q, data, totals[q], scratch)
        visit(batch, q, data, home)
        totals[q, home] = VISITED
    for multiple in ROUNDS:
        # The queries take turns at each cell, while it is in the cache.
        for cell in range(cell_count):
            for q in range(count):
                limit = min(batch.facts[q, BOX_LIMIT], multiple * batch.facts[q, MEAN_BOX])
                if totals[q, cell] <= limit:
                    visit(batch, q, data, cell)
                    totals[q, cell] = VISITED
    for q in range(count):
        nearest.sort(batch.distances[q], batch.rows[q])


@kernel(
    (
        *(*SEARCH_ARGUMENTS, *FRAME_ARGUMENTS, reads("float32", 2)),
        *(*CODING_ARGUMENTS, numba.float64, *CELLS_ARGUMENTS),
    )
)
def _search(
    queries: Floats, allowed: Mask, distances: Floats, rows: Ints,
    vectors: Floats, first: int, formula: int, p: float,
    center: Floats, scale: float, points: Singles, gain: float, axes: Singles, error: float,
    order: Ints32, tiles: Codes, starts: Ints32, rests: Codes, boxes: Singles,
) -> None:  # fmt: skip
    block, cells = Block(vectors, first, formula, p), Cells(order, tiles, starts, rests, boxes)
    data = Sketched(block, allowed, Frame(center, scale), points, Coding(gain, axes), error, cells)
    count, width = queries.shape
    batch = Batch(
        queries,
        distances,
        rows,
        np.empty((count, width), np.float32),
        np.zeros((count, 2 * tiles.shape[1] + rests.shape[1]), np.int16),
        np.empty((count, FACTS)),
        np.empty((CELL_TILES, TILE_ROWS), np.int32),
        np.empty(CELL_ROWS, np.int32),
    )
    totals = np.empty((count, boxes.shape[2]), np.float32)
    _sweep(batch, data, totals, np.empty((2, max(width, len(axes))), np.float32))
