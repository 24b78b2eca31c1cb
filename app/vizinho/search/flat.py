"""The base finder: a FAISS flat index gives candidates, which are reranked in float64."""

import faiss
import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.kernels import In2D, kernel
from vizinho.search.compressed.nonzeros import UNCOMPRESSED
from vizinho.search.distance import CHEBYSHEV, MANHATTAN, distance_beyond, remaining
from vizinho.search.finder import RowRange
from vizinho.search.float32 import ROUNDOFF, Downcast, norm, point_radius, reduced
from vizinho.search.scan import LinearScan, scan_candidates
from vizinho.search.simd import Ints32

_FAISS_METRICS = {MANHATTAN: faiss.METRIC_L1, CHEBYSHEV: faiss.METRIC_Linf}

# Keeps the scratch memory for added rows, and for candidates, to a few MB.
VALUES_AT_ONCE = 1 << 18


class FaissFlat:
    """Holds a range's float32 points, in row order. With another `order` it only holds them."""

    def __init__(self, row_range: RowRange, order: Ints32 | None = None) -> None:
        vectors, (count, width) = row_range.vectors, row_range.vectors.shape
        self._row_range, self.downcast = row_range, Downcast.fit(vectors)
        self._index = faiss.IndexFlat(width, _FAISS_METRICS.get(row_range.formula, faiss.METRIC_L2))
        # FAISS has no `reserve`, and growing would copy the rows and leave spare capacity. So add
        # zeros, whose untouched pages take no memory, and `reset`, which keeps the capacity.
        self._index.add(np.zeros((count, width), np.float32))
        self._index.reset()
        step = VALUES_AT_ONCE // width + 1
        for start in range(0, count, step):
            part = slice(start, start + step)
            piece = vectors[part] if order is None else vectors.take(order[part], 0)
            self._index.add(self.downcast.apply(piece))
        # A view of FAISS's own storage, to be read only, and only while this object lives.
        stored = faiss.rev_swig_ptr(self._index.get_xb(), count * width)
        self.points: Singles = stored.reshape(count, width)
        self.nbytes = self.points.nbytes
        self.seconds = 1e-4 + 1e-9 * count * (width + 8)

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        # The setting is per thread. The index spreads batches over threads that do not spin.
        faiss.omp_set_num_threads(1)
        selectivity = np.count_nonzero(allowed) / len(allowed) if allowed.any() else 1.0
        # A judgement: a few spare candidates usually prove the answer, and more cost time.
        enough = int((1.25 * rows.shape[1] + 8) / selectivity)
        pending = np.arange(len(queries))
        for count in (enough, 16 * enough):
            if 4 * count > len(self.points) or not len(pending):
                break
            parts = np.array_split(pending, len(pending) * count // VALUES_AT_ONCE + 1)
            pending = np.concatenate(
                [self._rerank(part, count, queries, allowed, distances, rows) for part in parts]
            )
        if len(pending):
            found = distances[pending], rows[pending]
            LinearScan(self._row_range).search(queries[pending], allowed, *found)
            distances[pending], rows[pending] = found

    def _rerank(
        self, which: Ints, count: int, queries: Floats, allowed: Mask, distances: Floats, rows: Ints
    ) -> Ints:
        """Answer the queries for which `count` candidates are provably enough; return the rest."""
        queries, found_distances, found_rows = queries[which], distances[which], rows[which]
        points = self.downcast.apply(queries)
        reported, candidates = self._index.search(points, count)
        held = (*self._row_range, *UNCOMPRESSED)
        scan_candidates(queries, allowed, found_distances, found_rows, *held, candidates)
        _, _, formula, p = self._row_range
        limits = _limits(queries, points, found_distances, formula, p, self.downcast.scale)
        proven: Mask = reported[:, -1] > limits
        distances[which[proven]], rows[which[proven]] = found_distances[proven], found_rows[proven]
        return which[~proven]


@kernel()
def _limits(
    queries: In2D[Floats], points: In2D[Singles], distances: In2D[Floats],
    formula: int, p: float, scale: float,
) -> Floats:  # fmt: skip
    """Return the most that FAISS can report for a row that belongs among each query's nearest."""
    count, width = points.shape
    limits = np.empty(count)
    for q in range(count):
        length = norm(formula, points[q])
        beyond = distance_beyond(formula, p, queries[q], width)
        within = remaining(formula, p, distances[q, -1], beyond)
        radius32 = point_radius(formula, p, width, within, scale, length)
        # FAISS may expand a square as |q|² + |x|² - 2qx, whose error grows with both norms.
        error = (width + 4) * ROUNDOFF * reduced(formula, 2 * length + radius32)
        limits[q] = reduced(formula, radius32) + error
    return limits
