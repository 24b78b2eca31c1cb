"""The linear scan in float64: it measures every row that it is given."""

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import In1D, In2D, Out2D, kernel
from vizinho.search import top_k
from vizinho.search.compressed.nonzeros import UNCOMPRESSED, Columns, Nonzeros, measure
from vizinho.search.finder import RowRange


class LinearScan:
    """The finder for a handful of rows, and the last resort of the flat one."""

    def __init__(
        self, row_range: RowRange, only: Ints | None = None, nonzeros: Nonzeros = UNCOMPRESSED
    ) -> None:
        self._rows = (*row_range, *nonzeros)
        self._candidates = (np.arange(len(row_range.vectors)) if only is None else only)[np.newaxis]
        self.nbytes = self._candidates.nbytes
        width = nonzeros.width or row_range.vectors.shape[1]
        self.seconds = 2e-9 * self._candidates.size * (width + 4)

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        scan_candidates(queries, allowed, distances, rows, *self._rows, self._candidates)


@kernel()
def scan_candidates(
    queries: In2D[Floats], allowed: In1D[Mask], distances: Out2D[Floats], rows: Out2D[Ints],
    vectors: In2D[Floats], first: int, formula: int, p: float,
    starts: In1D[Ints], columns: In1D[Columns], values: In1D[Floats], width: int,
    candidates: In2D[Ints],
) -> None:  # fmt: skip
    """Measure each query's candidates into its top k. A single list serves every query."""
    nonzeros, scratch = Nonzeros(starts, columns, values, width), np.empty(width)
    for q in range(len(queries)):
        if first == 0:
            top_k.clear(distances[q], rows[q])
        for row in candidates[min(q, len(candidates) - 1)]:
            if len(allowed) == 0 or allowed[row]:
                found = measure(formula, p, queries[q], vectors, nonzeros, row, scratch)
                top_k.push(distances[q], rows[q], found, first + row)
        top_k.sort(distances[q], rows[q])
