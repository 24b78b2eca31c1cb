"""The finder for wide data: a scan of int16 codes prunes nearly every row."""

import copy
import math

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import In1D, In2D, In3D, Out2D, inlined, kernel
from vizinho.search import float32, shortlist, simd, top_k
from vizinho.search.distance import distance_beyond
from vizinho.search.finder import RowRange
from vizinho.search.flat import FaissFlat
from vizinho.search.float32 import Downcast
from vizinho.search.quantized import pruning
from vizinho.search.quantized.leaves import Leaves, box_bounds, squared_length
from vizinho.search.quantized.pca import Projection
from vizinho.search.quantized.pruning import QUERY_STATE, QuantizedRows, QueryBatch
from vizinho.search.quantized.quantizer import ScalarQuantizer, encode
from vizinho.search.simd import TILE_ROWS, Codes, Ints32

# In each round, a query visits the leaves whose lower bound is within this multiple of the mean.
# Near leaves go first, which shrinks the radius, without the cost of sorting.
ROUNDS = (-1.0, 1 / 16, 1 / 4, 1 / 2, math.inf)
# A judgement: so many queries share each tile while it is in the cache.
TURN = 64
# Judgements: a query's rows wait until 2k and so many more have passed, or this many in all.
SPARE_PENDING, MOST_PENDING = 8, 512
# In place of a lower bound: one is within every limit, the other within none.
NEAREST, VISITED = -math.inf, math.nan


class QuantizedScan:
    """Keeps int16 codes of the flat index's points, on their principal axes if `project`."""

    def __init__(self, row_range: RowRange, project: bool, threads: int) -> None:
        self._flat = FaissFlat(row_range)
        points = self._flat.points
        axes, stops = Projection.cheapest(points) if project else Projection.none(points.shape[1])
        quantizer = ScalarQuantizer.fit(row_range.formula, points, axes)
        codes, error = quantizer.codes(row_range.formula, points, stops[-1], threads)
        self._row_range = row_range
        self._coding = (*self._flat.downcast, points, *quantizer, error)
        self._set_leaves(Leaves.build(row_range.formula, codes, stops, threads))
        self.nbytes += self._flat.nbytes + axes.nbytes
        self.seconds += 6e-11 * axes.nbytes

    def only(self, allowed: Mask) -> "QuantizedScan":
        """Return a scan of just these rows' codes."""
        scan = copy.copy(self)
        scan._set_leaves(self._leaves.only(self._row_range.formula, allowed))
        return scan

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _search(queries, allowed, distances, rows, *self._arguments)

    def _set_leaves(self, leaves: Leaves) -> None:
        self._leaves, self._arguments = leaves, (*self._row_range, *self._coding, *leaves)
        self.nbytes: int = sum(array.nbytes for array in leaves[:-1])
        self.seconds = 1e-6 + 6e-11 * self.nbytes


@inlined
def _prepare(
    batch: QueryBatch, q: int, data: QuantizedRows, bounds: Singles, scratch: Singles
) -> None:
    """Downcast and quantize a query, and write its lower bound for each leaf."""
    formula, state = data.row_range.formula, batch.states[q]
    point, code = batch.points[q], batch.codes[q]
    if data.row_range.first == 0:
        top_k.clear(batch.distances[q], batch.rows[q])
    float32.downcast_into(point, batch.queries[q], data.downcast.center, data.downcast.scale)
    state.beyond = distance_beyond(formula, data.row_range.p, batch.queries[q], len(point))
    state.norm = float32.norm(formula, point)
    error = encode(formula, point, data.quantizer.gain, data.quantizer.axes, code, scratch)
    state.error, state.pending = error + data.error, 0
    state.squared_length = squared_length(code)
    for stage, stop in enumerate(data.leaves.stops):
        batch.unscored[q, stage] = squared_length(code[stop:]) // 2
    pruning.update_limits(batch, q, data)
    box_bounds(formula, code, data.leaves.boxes, bounds)
    closest, least, total = 0, bounds[0], 0.0
    for leaf in range(len(bounds)):
        total += bounds[leaf]
        if bounds[leaf] < least:
            closest, least = leaf, bounds[leaf]
    state.mean_bound, bounds[closest] = 1 + total / len(bounds), NEAREST


@inlined
def _visit_leaves(
    batch: QueryBatch, data: QuantizedRows, bounds: Singles, begin: int, multiple: float,
    masks: Ints, visitors: Ints,
) -> None:  # fmt: skip
    """Scan those of the 64 leaves from `begin` on that are within this round's limits."""
    wanted = 0
    for q in range(len(masks)):
        limit = min(batch.states[q].box_limit, multiple * batch.states[q].mean_bound)
        masks[q] = simd.within(bounds[q, begin:], limit)
        wanted |= masks[q]
    # The queries take turns at each leaf, while it is in the cache.
    while wanted:
        bit, listed, visits = simd.lowest_bit(wanted), 0, 0
        leaf, wanted = begin + bit, wanted & (wanted - 1)
        for q in range(len(masks)):
            visitors[listed] = q
            listed += masks[q] >> bit & 1
        for q in visitors[:listed]:
            visitors[visits] = q
            visits += bounds[q, leaf] <= batch.states[q].box_limit
            bounds[q, leaf] = VISITED
        for at in range(0, visits, TURN):
            pruning.scan_leaf(batch, visitors[at : min(at + TURN, visits)], data, leaf)


@inlined
def _scan_leaves(
    batch: QueryBatch, data: QuantizedRows, bounds: Singles, scratch: Singles, lists: Ints
) -> None:
    leaf_count = data.leaves.boxes.shape[2]
    for q in range(len(bounds)):
        for leaf in range(leaf_count, bounds.shape[1]):
            bounds[q, leaf] = VISITED
        _prepare(batch, q, data, bounds[q, :leaf_count], scratch)
    for multiple in ROUNDS:
        for begin in range(0, leaf_count, TILE_ROWS):
            _visit_leaves(batch, data, bounds, begin, multiple, lists[0], lists[1])
        for q in range(len(bounds)):
            if batch.states[q].pending > (0 if multiple == math.inf else batch.enough // 2):
                scores, rows = pruning.take_pending(batch, q)
                pruning.refine(batch, q, data, scores, rows)
    for q in range(len(bounds)):
        top_k.sort(batch.distances[q], batch.rows[q])


@kernel()
def _search(
    queries: In2D[Floats], allowed: In1D[Mask], distances: Out2D[Floats], rows: Out2D[Ints],
    vectors: In2D[Floats], first: int, formula: int, p: float,
    center: In1D[Floats], scale: float, points: In2D[Singles],
    gain: float, axes: In2D[Singles], error: float, order: In1D[Ints32], tiles: In3D[Codes],
    stops: In1D[Ints], biases: In3D[Ints32], boxes: In3D[Singles], size: int,
) -> None:  # fmt: skip
    row_range = RowRange(vectors, first, formula, p)
    leaves = Leaves(order, tiles, stops, biases, boxes, size)
    downcast, quantizer = Downcast(center, scale), ScalarQuantizer(gain, axes)
    data = QuantizedRows(row_range, allowed, downcast, points, quantizer, error, leaves)
    count, width = len(queries), len(center)
    enough = min(2 * rows.shape[1] + SPARE_PENDING, MOST_PENDING)
    room = 2 * enough + TILE_ROWS
    batch = QueryBatch(
        queries, distances, rows, np.empty((count, width), np.float32),
        np.zeros((count, stops[-1]), np.int16), np.empty((count, len(stops)), np.int64),
        np.empty(count, QUERY_STATE), enough, np.empty((count, 2, room), np.int32),
        np.empty((min(count, TURN), size), np.int32),
        np.empty(TURN, np.int64), np.empty(max(size, room), np.int32),
        np.empty(shortlist.SHAPE, np.int64), np.empty(shortlist.SHAPE),
    )  # fmt: skip
    bounds = np.empty((count, -(-boxes.shape[2] // TILE_ROWS) * TILE_ROWS), np.float32)
    scratch = np.empty((2, max(width, len(axes))), np.float32)
    _scan_leaves(batch, data, bounds, scratch, np.empty((2, count), np.int64))
