"""The finder for wide data: a sweep over small integer codes rules out nearly every row."""

import math

import numba
import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import inlined, kernel, reads
from vizinho.search import frame, nearest
from vizinho.search.distance import MANHATTAN
from vizinho.search.finder import SEARCH_ARGUMENTS, Block
from vizinho.search.flat import Flat
from vizinho.search.frame import FRAME_ARGUMENTS, Frame
from vizinho.search.quantized.axes import Projection
from vizinho.search.quantized.cells import CELLS_ARGUMENTS, Cells, box_totals
from vizinho.search.quantized.codes import CODING_ARGUMENTS, Coding, encode, squared_length
from vizinho.search.quantized.screens import (
    BOX_LIMIT,
    ERROR,
    FACTS,
    MEAN_BOX,
    NORM,
    PAIRS,
    SQUARED_LENGTH,
    Batch,
    Sketched,
    tighten,
    visit,
)
from vizinho.search.simd import Codes, Ints32

# In each round, a query visits the cells within this multiple of its mean box total.
# Near cells come first because they tighten the reach, which rules more of the others out.
ROUNDS = (-1.0, 1 / 16, 1 / 4, 1 / 2, math.inf)
# In place of a box total: one is within every limit, the other within none.
NEAREST, VISITED = -math.inf, math.nan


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
        own_bytes = sum(array.nbytes for array in (axes, *cells[:-1]))
        self.nbytes = self._flat.nbytes + own_bytes
        self.seconds = 1e-6 + 6e-11 * own_bytes

    def improve(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _search(queries, allowed, distances, rows, *self._arguments)


@inlined
def _prepare(batch: Batch, q: int, data: Sketched, totals: Singles, scratch: Singles) -> None:
    """Copy and encode a query, and write its total to each cell's box."""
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
    swept = code[: 2 * data.cells.tiles.shape[1]]
    facts[SQUARED_LENGTH] = squared_length(swept)
    facts[PAIRS] = _list_pairs(formula, swept, batch.columns[q])
    tighten(batch, q, data)
    box_totals(formula, code, data.cells.boxes, totals)
    home, least, total = 0, totals[0], 0.0
    for cell in range(len(totals)):
        total += totals[cell]
        if totals[cell] < least:
            home, least = cell, totals[cell]
    facts[MEAN_BOX], totals[home] = 1 + total / len(totals), NEAREST


@inlined
def _list_pairs(formula: int, code: Codes, columns: Ints32) -> int:
    """List and count the pairs that add to a score. Hashed text and categories have few."""
    count = 0
    for column in range(0, len(code), 2):
        columns[count] = column
        count += formula == MANHATTAN or code[column] != 0 or code[column + 1] != 0
    return count


@inlined
def _sweep(batch: Batch, data: Sketched, totals: Singles, scratch: Singles) -> None:
    count, cell_count = totals.shape
    for q in range(count):
        _prepare(batch, q, data, totals[q], scratch)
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
    order: Ints32, tiles: Codes, starts: Ints32, rests: Codes, boxes: Singles, size: int,
) -> None:  # fmt: skip
    block = Block(vectors, first, formula, p)
    cells = Cells(order, tiles, starts, rests, boxes, size)
    data = Sketched(block, allowed, Frame(center, scale), points, Coding(gain, axes), error, cells)
    count, width = queries.shape
    batch = Batch(
        queries,
        distances,
        rows,
        np.empty((count, width), np.float32),
        np.zeros((count, 2 * tiles.shape[1] + rests.shape[1]), np.int16),
        np.empty((count, tiles.shape[1]), np.int32),
        np.empty((count, FACTS)),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
    )
    totals = np.empty((count, boxes.shape[2]), np.float32)
    _sweep(batch, data, totals, np.empty((2, max(width, len(axes))), np.float32))
