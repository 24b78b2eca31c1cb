"""The finder for low intrinsic dimension: branch and bound over a k-d tree's bounding boxes."""

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import In1D, In2D, In3D, Out2D, inlined, kernel
from vizinho.search import float32, shortlist, simd, top_k
from vizinho.search.distance import distance, distance_beyond, radius, remaining
from vizinho.search.finder import EVERY_ROW, RowRange
from vizinho.search.flat import FaissFlat
from vizinho.search.kdtree.nodes import CHILD, DUPLICATES, LEAF, START, STOP, TreeNodes
from vizinho.search.sampling import sample_rows
from vizinho.search.simd import SHORTLIST_ROWS, Ints32

# A judgement: smaller leaves prune more rows, at the price of more boxes to test.
LEAF_ROWS = 32


class KDTree:
    """Keeps the flat index's points in leaf order, so that a leaf is one run of memory."""

    def __init__(self, row_range: RowRange) -> None:
        count, width = row_range.vectors.shape
        tree = TreeNodes.build(row_range.vectors, LEAF_ROWS)
        self._flat = FaissFlat(row_range, tree.order)
        self._arguments = (*row_range, *self._flat.downcast, self._flat.points, *tree)
        self.nbytes = self._flat.nbytes + sum(array.nbytes for array in tree[:3])
        visited, _ = self.trial(sample_rows(row_range.vectors, 4), min(count, 10))
        self.seconds = 8e-9 * visited * (width + 4)

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _search(queries, allowed, distances, rows, *self._arguments)

    def trial(self, queries: Floats, k: int) -> tuple[float, Ints]:
        """Return how many rows a query visits on average, and each query's nearest."""
        distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
        return _search(queries, EVERY_ROW, distances, rows, *self._arguments) / len(queries), rows


@inlined
def _box_bound(formula: int, query: Floats, box: Floats, scale: float) -> float:
    """Return a lower bound on the reduced distance from the query to any row in the box."""
    bound = 0.0
    for i in range(box.shape[1]):
        gap = query[i] - min(max(query[i], box[0, i]), box[1, i])
        bound = float32.accumulate(formula, bound, gap * scale)
    return bound


@inlined
def _prefetch_node(tree: TreeNodes, points: Singles, node: int) -> None:
    child = tree.nodes[node, CHILD]
    if child > LEAF:
        simd.prefetch(tree.nodes[child : child + 2])
        simd.prefetch(tree.boxes[child : child + 2])
    else:
        simd.prefetch(tree.order[tree.nodes[node, START] : tree.nodes[node, STOP]])
        simd.prefetch(points[tree.nodes[node, START] : tree.nodes[node, STOP]])


@inlined
def _descend(
    query: Floats, allowed: Mask, distances: Floats, rows: Ints,
    row_range: RowRange, scale: float, points: Singles, tree: TreeNodes,
    point: Singles, stack: Ints, bounds: Floats, listed: Ints, found: Floats,
) -> int:  # fmt: skip
    """Visit, nearer child first, each box within one query's radius; count the rows visited."""
    vectors, first, formula, p = row_range
    order, nodes, boxes, _ = tree
    width, length = len(point), float32.norm(formula, point)
    beyond = distance_beyond(formula, p, query, width)
    stack[0], bounds[0] = 0, 0.0
    top = visited = 0
    while top >= 0:
        node, bound, worst = stack[top], bounds[top], remaining(formula, p, distances[-1], beyond)
        top -= 1
        limit = float32.reduced(formula, radius(formula, p, width, worst) * scale + float32.FLOOR)
        while bound <= limit and nodes[node, CHILD] > LEAF:
            child = nodes[node, CHILD]
            simd.prefetch(nodes[child : child + 2])
            left = _box_bound(formula, query, boxes[child], scale)
            right = _box_bound(formula, query, boxes[child + 1], scale)
            node, bound = child + (right < left), min(left, right)
            top += 1
            stack[top], bounds[top] = child + (right >= left), max(left, right)
        if bound > limit:
            continue
        radius32 = float32.point_radius(formula, p, width, worst, scale, length)
        limit = float32.reduced_limit(formula, width, radius32)
        start, stop = nodes[node, START], nodes[node, STOP]
        for ahead in (node, stack[max(top, 0)], stack[max(top - 1, 0)]):
            _prefetch_node(tree, points, ahead)
        while start < stop:
            end = stop
            if nodes[node, CHILD] == DUPLICATES:
                row, end = order[start], min(stop, start + SHORTLIST_ROWS)
                apart = distance(formula, p, query, vectors[row])
                if not top_k.before(apart, first + row, distances[-1], rows[-1]):
                    break  # The rest are just as far, and later.
            count = 0
            while start < end and count < SHORTLIST_ROWS:
                row = listed[0, count] = order[start]
                is_near = float32.reduced_distance(formula, point, points[start]) <= limit
                count += is_near and allowed[row] if len(allowed) else is_near
                start, visited = start + 1, visited + 1
            if count:
                shortlist.admit(query, row_range, count, listed, found, distances, rows)
                worst = remaining(formula, p, distances[-1], beyond)
                radius32 = float32.point_radius(formula, p, width, worst, scale, length)
                limit = float32.reduced_limit(formula, width, radius32)
    top_k.sort(distances, rows)
    return visited


@kernel()
def _search(
    queries: In2D[Floats], allowed: In1D[Mask], distances: Out2D[Floats], rows: Out2D[Ints],
    vectors: In2D[Floats], first: int, formula: int, p: float,
    center: In1D[Floats], scale: float, points: In2D[Singles],
    order: In1D[Ints32], nodes: In2D[Ints32], boxes: In3D[Floats], depth: int,
) -> int:  # fmt: skip
    row_range, tree = RowRange(vectors, first, formula, p), TreeNodes(order, nodes, boxes, depth)
    point = np.empty(len(center), np.float32)
    stack, bounds = np.empty(depth, np.int64), np.empty(depth)
    listed, found = np.empty(shortlist.SHAPE, np.int64), np.empty(shortlist.SHAPE)
    visited = 0
    for q in range(len(queries)):
        if first == 0:
            top_k.clear(distances[q], rows[q])
        float32.downcast_into(point, queries[q], center, scale)
        visited += _descend(
            queries[q], allowed, distances[q], rows[q],
            row_range, scale, points, tree, point, stack, bounds, listed, found,
        )  # fmt: skip
    return visited
