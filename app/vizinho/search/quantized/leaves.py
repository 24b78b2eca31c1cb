"""Codes laid out for SIMD. Similar rows share a leaf, which its bounding box can prune whole."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Ints, Mask, Singles
from vizinho.kernels import In1D, In2D, Out3D, inlined, kernel
from vizinho.search.distance import MANHATTAN
from vizinho.search.quantized.median_split import leaf_order
from vizinho.search.simd import TILE_ROWS, Codes, Ints32, aligned_zeros

# Judgements. Small leaves have tight boxes. But boxes tell nothing of wide rows that have no axes,
# and in a large leaf a query meets its best rows before it has measured many others.
LEAF_ROWS, UNPRUNED_LEAF_ROWS, UNPRUNED_WIDTH = 256, 4096, 96
# Boxes cover the leading columns, where a projection puts most of the spread.
BOX_COLUMNS = 32
# The bias of a slot in the last tile that holds no row. No row's score is so low.
PADDING = -(2**30)


class Leaves(NamedTuple):
    """Slot `i` holds row `order[i]`. A leaf is `size` slots, in whole tiles.

    A tile is scored in stages, each up to one of the columns in `stops`. Biases are
    `[tile, stage, slot]`, and boxes `[low or high, column, leaf]`.
    """

    order: Ints32
    tiles: Codes
    stops: Ints
    biases: Ints32
    boxes: Singles
    size: int

    @classmethod
    def build(cls, formula: int, codes: Codes, stops: Ints, threads: int) -> "Leaves":
        count, width = codes.shape
        tile_count, columns = -(-count // TILE_ROWS), min(width, BOX_COLUMNS)
        is_unpruned = stops[0] >= UNPRUNED_WIDTH and formula != MANHATTAN
        size = min(UNPRUNED_LEAF_ROWS if is_unpruned else LEAF_ROWS, tile_count * TILE_ROWS)
        leaves = cls(
            leaf_order(codes, columns, size, threads),
            aligned_zeros(tile_count, width // 2, 2 * TILE_ROWS),
            stops,
            np.zeros((tile_count, len(stops), TILE_ROWS), np.int32),
            np.empty((2, columns, -(-count // size)), np.float32),
            size,
        )
        leaves.biases[-1, 0] = PADDING
        _fill(formula, codes, *leaves)
        return leaves

    def only(self, formula: int, allowed: Mask) -> "Leaves":
        """Return new leaves of just these rows, of which there must be some."""
        slots = np.flatnonzero(allowed.take(self.order))
        pairs = self.tiles.view(np.int32)[slots // TILE_ROWS, :, slots % TILE_ROWS]
        leaves = Leaves.build(formula, pairs.view(np.int16), self.stops, threads=1)
        return leaves._replace(order=self.order[slots[leaves.order]])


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
    stops: In1D[Ints], biases: Out3D[Ints32], boxes: Out3D[Singles], size: int,
) -> None:  # fmt: skip
    gathered = np.empty((size, codes.shape[1]), np.int16)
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
            for pair in range(len(code) // 2):
                tiles[tile, pair, 2 * lane] = code[2 * pair]
                tiles[tile, pair, 2 * lane + 1] = code[2 * pair + 1]
            # Up to any stage, the biases add up to minus half the squared length so far.
            earlier = 0
            for stage in range(len(stops)):
                half = 0 if formula == MANHATTAN else squared_length(code[: stops[stage]]) // 2
                biases[tile, stage, lane], earlier = earlier - half, half
        for i in range(boxes.shape[1]):
            low = high = gathered[0, i]
            for at in range(count):
                low, high = min(low, gathered[at, i]), max(high, gathered[at, i])
            boxes[0, i, leaf], boxes[1, i, leaf] = low, high
