"""Codes arranged for sweeping: similar rows share a cell, which a box can rule out as a whole."""

import math
from typing import NamedTuple

import numba
import numpy as np

from vizinho.arrays import Singles
from vizinho.kernels import inlined, kernel, reads, writes
from vizinho.search.distance import MANHATTAN
from vizinho.search.quantized.codes import squared_length
from vizinho.search.quantized.halving import similar_together
from vizinho.search.simd import CACHE_LINE, TILE_ROWS, Codes, Ints32

# A cell is whole tiles: this many at most, and fewer of wide codes, so that it stays in the cache.
MOST_TILES, MOST_TILE_COLUMNS = 4, 384
# Boxes cover the leading columns, where a projection puts most of the spread.
BOX_COLUMNS = 32
# The start of a place in the last tile that holds no row. No row's score is so low.
VACANT = -(2**30)


class Cells(NamedTuple):
    """Place `i` holds row `order[i]`: the swept part of its code in a tile, and the rest apart.

    A cell is `size` places. Boxes are `[low or high, column, cell]`.
    """

    order: Ints32
    tiles: Codes
    starts: Ints32
    rests: Codes
    boxes: Singles
    size: int

    @classmethod
    def of(cls, formula: int, codes: Codes, swept: int) -> "Cells":
        count, width = codes.shape
        tile_count, columns = -(-count // TILE_ROWS), min(swept, BOX_COLUMNS)
        size = TILE_ROWS * min(max(MOST_TILE_COLUMNS // swept, 1), MOST_TILES)
        cells = cls(
            similar_together(codes, columns, size),
            _aligned_zeros(tile_count, swept // 2, 2 * TILE_ROWS),
            np.full((tile_count, TILE_ROWS), VACANT, np.int32),
            _aligned_zeros(count, width - swept),
            np.empty((2, columns, -(-count // size)), np.float32),
            size,
        )
        _fill(formula, codes, *cells)
        return cells


CELLS_ARGUMENTS = (
    *(reads("int32"), reads("int16", 3), reads("int32", 2)),
    *(reads("int16", 2), reads("float32", 3), numba.int64),
)


def _aligned_zeros(*shape: int) -> Codes:
    """Start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(math.prod(shape) + CACHE_LINE, np.int16)
    return memory[-memory.ctypes.data % CACHE_LINE // 2 :][: math.prod(shape)].reshape(shape)


@inlined
def box_totals(formula: int, code: Codes, boxes: Singles, totals: Singles) -> None:
    """Write the screening total from the code to each cell's box."""
    for cell in range(len(totals)):
        totals[cell] = 0
    for column in range(boxes.shape[1]):
        value, low, high = np.float32(code[column]), boxes[0, column], boxes[1, column]
        for cell in range(len(totals)):
            gap = value - min(max(value, low[cell]), high[cell])
            totals[cell] += abs(gap) if formula == MANHATTAN else gap * gap


@kernel(
    (
        *(numba.int64, reads("int16", 2), reads("int32")),
        *(
            writes("int16", 3),
            writes("int32", 2),
            writes("int16", 2),
            writes("float32", 3),
            numba.int64,
        ),
    ),
    _nrt=False,
)
def _fill(
    formula: int,
    codes: Codes,
    order: Ints32,
    tiles: Codes,
    starts: Ints32,
    rests: Codes,
    boxes: Singles,
    size: int,
) -> None:
    swept = 2 * tiles.shape[1]
    for place in range(len(order)):
        code, tile, lane = codes[order[place]], place // TILE_ROWS, place % TILE_ROWS
        for pair in range(swept // 2):
            tiles[tile, pair, 2 * lane] = code[2 * pair]
            tiles[tile, pair, 2 * lane + 1] = code[2 * pair + 1]
        starts[tile, lane] = 0 if formula == MANHATTAN else -(squared_length(code[:swept]) // 2)
        for i in range(rests.shape[1]):
            rests[place, i] = code[swept + i]
        cell, opening = place // size, place % size == 0
        for i in range(boxes.shape[1]):
            value = np.float32(code[i])
            boxes[0, i, cell] = value if opening else min(boxes[0, i, cell], value)
            boxes[1, i, cell] = value if opening else max(boxes[1, i, cell], value)
