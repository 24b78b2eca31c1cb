"""The plain float64 scan: it measures every row that it is given."""

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import kernel, reads
from vizinho.search import nearest
from vizinho.search.distance import distance
from vizinho.search.finder import SEARCH_ARGUMENTS, Block


class Scan:
    """The finder for a handful of rows, and the last resort of the flat one."""

    def __init__(self, block: Block, only: Ints | None = None) -> None:
        self._block = block
        self._candidates = (np.arange(len(block.vectors)) if only is None else only)[np.newaxis]
        self.nbytes = self._candidates.nbytes
        self.seconds = 2e-9 * self._candidates.size * (block.vectors.shape[1] + 4)

    def improve(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        measure(queries, allowed, distances, rows, *self._block, self._candidates)


@kernel((*SEARCH_ARGUMENTS, reads("int64", 2)), _nrt=False)
def measure(
    queries: Floats, allowed: Mask, distances: Floats, rows: Ints,
    vectors: Floats, first: int, formula: int, p: float,
    candidates: Ints,
) -> None:  # fmt: skip
    """Offer each query its own list of candidates, or all of them the only list."""
    for q in range(len(queries)):
        if first == 0:
            nearest.clear(distances[q], rows[q])
        for row in candidates[min(q, len(candidates) - 1)]:
            if len(allowed) == 0 or allowed[row]:
                found = distance(formula, p, queries[q], vectors[row])
                nearest.offer(distances[q], rows[q], found, first + row)
        nearest.sort(distances[q], rows[q])
