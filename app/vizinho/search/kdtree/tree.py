"""The finder for data of few real dimensions: a k-d tree that skips boxes too far to matter."""

import numba
import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import inlined, kernel, reads
from vizinho.search import frame, nearest, simd
from vizinho.search.distance import distance, radius
from vizinho.search.finder import EVERY_ROW, SEARCH_ARGUMENTS, Block
from vizinho.search.flat import Flat
from vizinho.search.frame import FRAME_ARGUMENTS
from vizinho.search.kdtree.partition import CHILD, LEAF, REPEATS, START, STOP, Partition
from vizinho.search.simd import Ints32

LEAF_ROWS = 32


class Tree:
    """Keeps the flat index's copies in leaf order, so that a leaf is one run of memory."""

    def __init__(self, block: Block) -> None:
        count, width = block.vectors.shape
        partition = Partition.of(block.vectors, LEAF_ROWS)
        self._flat = Flat(block, partition.order)
        self._arguments = (*block, *self._flat.frame, self._flat.points, *partition)
        self.nbytes = self._flat.nbytes + sum(array.nbytes for array in partition[:3])
        looked_at, _ = self.trial(frame.sample(block.vectors, 4), min(count, 10))
        self.seconds = 8e-9 * looked_at * (width + 4)

    def improve(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _search(queries, allowed, distances, rows, *self._arguments)

    def trial(self, queries: Floats, k: int) -> tuple[float, Ints]:
        """Return how many rows a query looks at on average, and each query's nearest."""
        distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
        return _search(queries, EVERY_ROW, distances, rows, *self._arguments) / len(queries), rows


@inlined
def _box_total(formula: int, query: Floats, box: Floats, scale: float) -> float:
    """Return the screening total from the query to the nearest point of the box."""
    total = 0.0
    for i in range(len(query)):
        gap = query[i] - min(max(query[i], box[0, i]), box[1, i])
        total = frame.accumulate(formula, total, gap * scale)
    return total


@inlined
def _descend(
    query: Floats, allowed: Mask, distances: Floats, rows: Ints,
    block: Block, scale: float, points: Singles, partition: Partition,
    point: Singles, waiting: Ints, totals: Floats,
) -> int:  # fmt: skip
    """Visit, nearer child first, each box within one query's reach; count the rows looked at."""
    vectors, first, formula, p = block
    order, nodes, boxes, _ = partition
    width, length = len(query), frame.norm(formula, point)
    waiting[0], totals[0] = 0, 0.0
    top = looked_at = 0
    while top >= 0:
        node, total, worst = waiting[top], totals[top], distances[-1]
        top -= 1
        limit = frame.as_total(formula, radius(formula, p, width, worst) * scale + frame.FLOOR)
        while total <= limit and nodes[node, CHILD] > LEAF:
            child = nodes[node, CHILD]
            left = _box_total(formula, query, boxes[child], scale)
            right = _box_total(formula, query, boxes[child + 1], scale)
            node, total = child + (right < left), min(left, right)
            top += 1
            waiting[top], totals[top] = child + (right >= left), max(left, right)
        if total > limit:
            continue
        reach = frame.copy_radius(formula, p, width, worst, scale, length)
        limit = frame.separation_limit(formula, width, reach)
        start, stop = nodes[node, START], nodes[node, STOP]
        if worst == np.inf:  # Nearly all of the first leaf will be measured.
            for at in range(start, min(stop, start + LEAF_ROWS)):
                simd.prefetch(vectors[order[at]])
        for at in range(start, stop):
            looked_at += 1
            if frame.separation(formula, point, points[at]) <= limit:
                row = order[at]
                if len(allowed) and not allowed[row]:
                    continue
                found = distance(formula, p, query, vectors[row])
                if nearest.offer(distances, rows, found, first + row):
                    continue
            if nodes[node, CHILD] == REPEATS:
                break  # The rest are just as far, and later.
    return looked_at


@kernel(
    (
        *(*SEARCH_ARGUMENTS, *FRAME_ARGUMENTS, reads("float32", 2)),
        *(reads("int32"), reads("int32", 2), reads("float64", 3), numba.int64),
    )
)
def _search(
    queries: Floats, allowed: Mask, distances: Floats, rows: Ints,
    vectors: Floats, first: int, formula: int, p: float,
    center: Floats, scale: float, points: Singles,
    order: Ints32, nodes: Ints32, boxes: Floats, depth: int,
) -> int:  # fmt: skip
    block, partition = Block(vectors, first, formula, p), Partition(order, nodes, boxes, depth)
    point = np.empty(len(center), np.float32)
    waiting, totals = np.empty(depth, np.int64), np.empty(depth)
    looked_at = 0
    for q in range(len(queries)):
        if first == 0:
            nearest.clear(distances[q], rows[q])
        frame.copy_into(point, queries[q], center, scale)
        looked_at += _descend(
            queries[q], allowed, distances[q], rows[q],
            block, scale, points, partition, point, waiting, totals,
        )  # fmt: skip
        nearest.sort(distances[q], rows[q])
    return looked_at
