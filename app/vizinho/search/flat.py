"""The base engine: a FAISS flat index proposes candidates, and float64 decides."""

import faiss
import numba
import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import kernel, reads
from vizinho.search.distance import CHEBYSHEV, MANHATTAN
from vizinho.search.finder import Block
from vizinho.search.frame import ROUNDOFF, Frame, as_total, copy_radius, norm
from vizinho.search.scan import Scan, measure
from vizinho.search.simd import Ints32

_FAISS_METRICS = {MANHATTAN: faiss.METRIC_L1, CHEBYSHEV: faiss.METRIC_Linf}

# Bounds the scratch memory of adding rows and of holding candidates.
CELLS_AT_ONCE = 1 << 18


class Flat:
    """Holds a block's float32 copies, in row order. With another `order` it only holds them."""

    def __init__(self, block: Block, order: Ints32 | None = None) -> None:
        count, width = block.vectors.shape
        self.block = block
        self.frame = Frame.around(block.vectors)
        self._index = faiss.IndexFlat(width, _FAISS_METRICS.get(block.formula, faiss.METRIC_L2))
        # Filled in place: `add` would need a second copy, or leave spare capacity behind.
        self._index.codes.resize(count * self._index.code_size)
        self._index.ntotal = count
        # A view of FAISS's own storage, which lives only as long as this object.
        self.points: Singles = faiss.rev_swig_ptr(self._index.get_xb(), count * width)
        self.points = self.points.reshape(count, width)
        step = CELLS_AT_ONCE // width + 1
        for start in range(0, count, step):
            part = slice(start, start + step)
            vectors = block.vectors[part] if order is None else block.vectors.take(order[part], 0)
            self.points[part] = self.frame.copies(vectors)
        self.nbytes = self.points.nbytes
        self.seconds = 1e-4 + 1e-9 * count * (width + 8)

    def improve(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        # The setting is per thread. The index spreads batches over threads that do not spin.
        faiss.omp_set_num_threads(1)
        share = np.count_nonzero(allowed) / len(allowed) if allowed.any() else 1.0
        enough = int((1.25 * rows.shape[1] + 8) / share)
        pending = np.arange(len(queries))
        for count in (enough, 16 * enough):
            if 4 * count > len(self.points) or not len(pending):
                break
            parts = np.array_split(pending, len(pending) * count // CELLS_AT_ONCE + 1)
            pending = np.concatenate(
                [self._settle(part, count, queries, allowed, distances, rows) for part in parts]
            )
        if len(pending):
            found = distances[pending], rows[pending]
            Scan(self.block).improve(queries[pending], allowed, *found)
            distances[pending], rows[pending] = found

    def _settle(
        self, which: Ints, count: int, queries: Floats, allowed: Mask, distances: Floats, rows: Ints
    ) -> Ints:
        """Answer the queries for which `count` candidates are provably enough; return the rest."""
        queries, found_distances, found_rows = queries[which], distances[which], rows[which]
        points = self.frame.copies(queries)
        totals, candidates = self._index.search(points, count)
        measure(queries, allowed, found_distances, found_rows, *self.block, candidates)
        limits = _limits(
            points, found_distances, self.block.formula, self.block.p, self.frame.scale
        )
        proven: Mask = totals[:, -1] > limits
        distances[which[proven]], rows[which[proven]] = found_distances[proven], found_rows[proven]
        return which[~proven]


@kernel((reads("float32", 2), reads("float64", 2), numba.int64, numba.float64, numba.float64))
def _limits(points: Singles, distances: Floats, formula: int, p: float, scale: float) -> Floats:
    """Return the most that FAISS can report for a row that belongs among each query's nearest."""
    count, width = points.shape
    limits = np.empty(count)
    for q in range(count):
        length = norm(formula, points[q])
        reach = copy_radius(formula, p, width, distances[q, -1], scale, length)
        # FAISS may expand a square as |q|² + |x|² - 2qx, whose error grows with both norms.
        error = (width + 4) * ROUNDOFF * as_total(formula, 2 * length + reach)
        limits[q] = as_total(formula, reach) + error
    return limits
