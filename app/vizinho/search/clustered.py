"""The finder for rows in clusters that lie far apart: each cluster gets a finder of its own.

Points and codes resolve a fixed share of their rows' spread. Across such clusters that is more than
the distance between neighbours, and no bound prunes; within one it is as fine as ever.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import In1D, In2D, Out2D, inlined_unordered, kernel
from vizinho.search import top_k
from vizinho.search.distance import FLOAT64_MARGIN, SMALLEST_SUM, squared_radius
from vizinho.search.finder import Finder, RowRange
from vizinho.search.sampling import sample_rows

# Judgements. Clusters too small for the sample to show are quick to measure whole.
SAMPLE_ROWS, PROBES, FEWEST_MEMBERS, LEAST_COVERED = 512, 8, 4, 0.75
# In distances between the sample's neighbours: a cluster's radius, and the gap between centres.
REACH, APART = 8, 48


class Balls(NamedTuple):
    """Euclidean balls of one radius, far apart, that hold most rows."""

    centres: Floats
    reach: float

    @classmethod
    def find(cls, vectors: Floats) -> "Balls | None":
        """Look for several in a sample, by leader clustering."""
        rows = sample_rows(vectors, SAMPLE_ROWS)
        lengths = _lengths(sample_rows(rows, PROBES), rows)
        unit = float(np.median(np.where(lengths > 0, lengths, math.inf).min(axis=1)))
        unit = max(unit, math.sqrt(SMALLEST_SUM))
        centres, left, covered = [], rows, 0
        while len(left) and covered + len(left) >= LEAST_COVERED * len(rows):
            [lengths] = _lengths(left[:1], left)
            if (members := int((lengths <= REACH * unit).sum())) >= FEWEST_MEMBERS:
                centres.append(left[0])
                covered += members
            left = left[lengths > APART * unit]
        is_clustered = len(centres) > 1 and covered >= LEAST_COVERED * len(rows)
        return cls(np.array(centres), REACH * unit) if is_clustered else None


class Clustered:
    """Searches each query's nearest ball, and then those that its k-th distance reaches."""

    def __init__(
        self, row_range: RowRange, balls: Balls, choose: Callable[[RowRange], Finder]
    ) -> None:
        self._row_range, self._balls = row_range, balls
        vectors, outside = row_range.vectors, len(balls.centres)
        owners = np.full(len(vectors), outside)
        for ball, centre in enumerate(balls.centres):
            owners[_lengths(centre[np.newaxis], vectors)[0] <= balls.reach] = ball
        # The last part has the rows that no ball holds.
        self._members = [np.flatnonzero(owners == part) for part in range(outside + 1)]
        self._finders = [
            choose(row_range._replace(vectors=vectors[members], first=0))
            for members in self._members
        ]
        self.nbytes = vectors.nbytes + owners.nbytes + sum(one.nbytes for one in self._finders)
        self.seconds = 5e-5 + max(one.seconds for one in self._finders) + self._finders[-1].seconds

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        _, first, formula, p = self._row_range
        if first == 0:
            distances[:], rows[:] = math.inf, top_k.NO_ROW

        def visit(part: int, which: Ints) -> None:
            if len(members := self._members[part]):
                shape = len(which), rows.shape[1]
                found = np.empty(shape), np.empty(shape, np.int64)
                passing = allowed[members] if len(allowed) else allowed
                self._finders[part].search(queries[which], passing, *found)
                _merge(distances, rows, which, *found, members, first)

        lengths = _lengths(queries, self._balls.centres)
        nearest = lengths.argmin(axis=1)
        for ball in set(nearest.tolist()):
            visit(ball, np.flatnonzero(nearest == ball))
        visit(-1, np.arange(len(queries)))
        width = self._balls.centres.shape[1]
        is_reached = _reached(lengths, nearest, self._balls.reach, distances, formula, p, width)
        for ball in set(is_reached.nonzero()[1].tolist()):
            visit(ball, np.flatnonzero(is_reached[:, ball]))


@inlined_unordered
def _length(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(b)):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return math.sqrt(total)


@kernel()
def _lengths(queries: In2D[Floats], rows: In2D[Floats]) -> Floats:
    """Return the Euclidean distance from each query to each row, in the rows' columns."""
    lengths = np.empty((len(queries), len(rows)))
    for q in range(len(queries)):
        for row in range(len(rows)):
            lengths[q, row] = _length(queries[q], rows[row])
    return lengths


@kernel()
def _reached(
    lengths: In2D[Floats], nearest: In1D[Ints], reach: float,
    distances: In2D[Floats], formula: int, p: float, width: int,
) -> Mask:  # fmt: skip
    """Tell for each query which balls, but for its nearest, might hold a row of its top k."""
    is_reached = np.empty(lengths.shape, np.bool_)
    for q in range(len(lengths)):
        limit = math.sqrt(squared_radius(formula, p, width, distances[q, -1])) + reach
        for ball in range(lengths.shape[1]):
            is_reached[q, ball] = ball != nearest[q] and lengths[q, ball] <= limit * FLOAT64_MARGIN
    return is_reached


@kernel(_nrt=False)
def _merge(
    distances: Out2D[Floats], rows: Out2D[Ints], which: In1D[Ints],
    found_distances: In2D[Floats], found_rows: In2D[Ints], members: In1D[Ints], first: int,
) -> None:  # fmt: skip
    """Push a part's rows, by their numbers in the index, into these queries' top k."""
    for at, q in enumerate(which):
        for j, row in enumerate(found_rows[at]):
            if row != top_k.NO_ROW:
                top_k.push(distances[q], rows[q], found_distances[at, j], first + members[row])
        top_k.sort(distances[q], rows[q])
