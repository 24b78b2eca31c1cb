"""Codes laid out for SIMD. Similar rows share a leaf, which its bounding box can prune whole."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Singles
from vizinho.kernels import In1D, In2D, Out2D, Out3D, inlined, kernel
from vizinho.search.distance import MANHATTAN
from vizinho.search.quantized.median_split import leaf_order
from vizinho.search.simd import TILE_ROWS, Codes, Ints32, aligned_zeros

# A leaf is whole tiles: 4 at most, and fewer if wide, as 64 × 384 codes take 48 KB of the cache.
MOST_TILES, MOST_TILE_COLUMNS = 4, 384
# Boxes cover the leading columns, where a projection puts most of the spread.
BOX_COLUMNS = 32
# The bias of a slot in the last tile that holds no row. No row's score is so low.
PADDING = -(2**30)


class Leaves(NamedTuple):
    """Slot `i` holds row `order[i]`: its code's first columns in a tile, and the remainder apart.

    A leaf is `size` slots. Boxes are `[low or high, column, leaf]`.
    """

    order: Ints32
    tiles: Codes
    biases: Ints32
    remainders: Codes
    boxes: Singles
    size: int

    @classmethod
    def build(cls, formula: int, codes: Codes, tiled: int, threads: int) -> "Leaves":
        count, width = codes.shape
        tile_count, columns = -(-count // TILE_ROWS), min(tiled, BOX_COLUMNS)
        size = TILE_ROWS * min(max(MOST_TILE_COLUMNS // tiled, 1), MOST_TILES)
        leaves = cls(
            leaf_order(codes, columns, size, threads),
            aligned_zeros(tile_count, tiled // 2, 2 * TILE_ROWS),
            np.full((tile_count, TILE_ROWS), PADDING, np.int32),
            aligned_zeros(count, width - tiled),
            np.empty((2, columns, -(-count // size)), np.float32),
            size,
        )
        _fill(formula, codes, *leaves)
        return leaves


@inlined
def squared_length(code: Codes) -> int:
    total = 0
    for i in range(len(code)):
        total += code[i] * code[i]
    return total


@inlined
def box_bounds(formula: int, code: Codes, boxes: Singles, bounds: Singles) -> None:
    """Write a lower bound on the reduced distance from the code to each leaf's codes."""
    for leaf in range(len(bounds)):
        bounds[leaf] = 0
    for column in range(boxes.shape[1]):
        value, low, high = np.float32(code[column]), boxes[0, column], boxes[1, column]
        for leaf in range(len(bounds)):
            gap = value - min(max(value, low[leaf]), high[leaf])
            bounds[leaf] += abs(gap) if formula == MANHATTAN else gap * gap


@kernel()
def _fill(
    formula: int, codes: In2D[Codes], order: In1D[Ints32], tiles: Out3D[Codes],
    biases: Out2D[Ints32], remainders: Out2D[Codes], boxes: Out3D[Singles], size: int,
) -> None:  # fmt: skip
    tiled, gathered = 2 * tiles.shape[1], np.empty((size, codes.shape[1]), np.int16)
    for leaf in range(boxes.shape[2]):
        first, count = leaf * size, min(size, len(order) - leaf * size)
        # In a loop of their own, the cache misses of a leaf's rows overlap.
        for at in range(count):
            source, code = codes[order[first + at]], gathered[at]
            for i in range(len(code)):
                code[i] = source[i]
        for at in range(count):
            slot, code = first + at, gathered[at]
            tile, lane = slot // TILE_ROWS, slot % TILE_ROWS
            for pair in range(tiled // 2):
                tiles[tile, pair, 2 * lane] = code[2 * pair]
                tiles[tile, pair, 2 * lane + 1] = code[2 * pair + 1]
            biases[tile, lane] = 0 if formula == MANHATTAN else -(squared_length(code[:tiled]) // 2)
            for i in range(remainders.shape[1]):
                remainders[slot, i] = code[tiled + i]
        for i in range(boxes.shape[1]):
            low = high = gathered[0, i]
            for at in range(count):
                low, high = min(low, gathered[at, i]), max(high, gathered[at, i])
            boxes[0, i, leaf], boxes[1, i, leaf] = low, high
