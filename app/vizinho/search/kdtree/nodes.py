"""Building a k-d tree: rows are split on their widest column until few are left together."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats
from vizinho.kernels import In1D, In2D, Out1D, Out2D, Out3D, inlined, kernel
from vizinho.search.simd import Ints32

# A node's fields. Its second child follows its first.
START, STOP, CHILD = range(3)
# In place of a child: a leaf, or a leaf of any size whose rows are all the same.
LEAF, DUPLICATES = 0, -1
# A split's column and pivot come from this many rows: a judgement of balance against build time.
SAMPLE_ROWS = 15


class TreeNodes(NamedTuple):
    """Each node spans `order[start:stop]`, inside the bounding box `boxes[node]`.

    A leaf's rows ascend.
    """

    order: Ints32
    nodes: Ints32
    boxes: Floats
    depth: int

    @classmethod
    def build(cls, vectors: Floats, leaf_rows: int) -> "TreeNodes":
        count, width = vectors.shape
        order = np.arange(count, dtype=np.int32)
        # Room for the worst case. Pages that are never written take no memory.
        nodes, stack = np.empty((2 * count, 3), np.int32), np.empty((count, 2), np.int32)
        scratch = np.empty_like(order), np.empty((2, width)), np.empty(SAMPLE_ROWS)
        used, depth = _split_nodes(vectors, leaf_rows, order, nodes, stack, *scratch)
        nodes, boxes = nodes[:used].copy(), np.empty((used, 2, width))
        _fit_boxes(vectors, order, nodes, boxes)
        return cls(order, nodes, boxes, depth)


@inlined
def _bounding_box(vectors: Floats, rows: Ints32, step: int, box: Floats) -> None:
    """Set the box to the smallest that holds every `step`-th of the rows."""
    low, high = box[0], box[1]
    for i in range(len(low)):
        low[i], high[i] = np.inf, -np.inf
    for at in range(0, len(rows), step):
        vector = vectors[rows[at]]
        for i in range(len(low)):
            low[i], high[i] = min(low[i], vector[i]), max(high[i], vector[i])


@inlined
def _widest(box: Floats) -> int:
    """Return the box's widest column, or -1 if it is a single point."""
    column, widest = -1, 0.0
    for i in range(box.shape[1]):
        if box[1, i] - box[0, i] > widest:
            column, widest = i, box[1, i] - box[0, i]
    return column


@inlined
def _median(values: Floats, rows: Ints32, step: int, ranked: Floats) -> float:
    count = 0
    for at in range(0, len(rows), step):
        value, slot = values[rows[at]], count
        while slot > 0 and ranked[slot - 1] > value:
            ranked[slot] = ranked[slot - 1]
            slot -= 1
        ranked[slot] = value
        count += 1
    return float(ranked[count // 2])


@inlined
def _split(values: Floats, rows: Ints32, pivot: float, inclusive: bool, spare: Ints32) -> int:
    """Partition stably and without branches; count the rows below the pivot."""
    below = above = 0
    for row in rows:
        rows[below] = spare[above] = row
        goes_below = (values[row] < pivot) | (inclusive & (values[row] == pivot))
        below += goes_below
        above += 1 - goes_below
    for at in range(above):
        rows[below + at] = spare[at]
    return below


@kernel(_nrt=False)
def _split_nodes(
    vectors: In2D[Floats], leaf_rows: int, order: Out1D[Ints32], nodes: Out2D[Ints32],
    stack: Out2D[Ints32], spare: Out1D[Ints32], box: Out2D[Floats], ranked: Out1D[Floats],
) -> tuple[int, int]:  # fmt: skip
    """Split nodes depth first, which suits the cache; count the nodes and the levels."""
    nodes[0, START], nodes[0, STOP] = 0, len(order)
    stack[0, 0], stack[0, 1] = 0, 1
    top, used, depth = 0, 1, 1
    while top >= 0:
        node, level = stack[top, 0], stack[top, 1]
        top, depth = top - 1, max(depth, level)
        start, stop = nodes[node, START], nodes[node, STOP]
        rows = order[start:stop]
        nodes[node, CHILD] = LEAF
        if len(rows) <= leaf_rows:
            continue
        step = len(rows) // SAMPLE_ROWS + 1
        _bounding_box(vectors, rows, step, box)
        if _widest(box) < 0:
            _bounding_box(vectors, rows, 1, box)
        column = _widest(box)
        if column < 0:
            nodes[node, CHILD] = DUPLICATES
            continue
        # Splitting by value keeps equal rows together, and leaves neither side empty.
        values = vectors[:, column]
        pivot = _median(values, rows, step, ranked)
        middle = start + _split(values, rows, pivot, pivot < box[1, column], spare)
        nodes[node, CHILD] = used
        nodes[used, START], nodes[used, STOP] = start, middle
        nodes[used + 1, START], nodes[used + 1, STOP] = middle, stop
        for child in (used + 1, used):
            top += 1
            stack[top, 0], stack[top, 1] = child, level + 1
        used += 2
    return used, depth


@kernel(_nrt=False)
def _fit_boxes(
    vectors: In2D[Floats], order: In1D[Ints32], nodes: In2D[Ints32], boxes: Out3D[Floats]
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, CHILD]
        if child in (LEAF, DUPLICATES):
            _bounding_box(vectors, order[nodes[node, START] : nodes[node, STOP]], 1, boxes[node])
            continue
        for i in range(boxes.shape[2]):
            boxes[node, 0, i] = min(boxes[child, 0, i], boxes[child + 1, 0, i])
            boxes[node, 1, i] = max(boxes[child, 1, i], boxes[child + 1, 1, i])
