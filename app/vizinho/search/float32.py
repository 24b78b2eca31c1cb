"""Points: the float32 form of vectors, and bounds on what it loses.

Points are centred, scaled and clipped. Clipping never moves two apart, so a row near a query
has a point near the query's, and an outlier costs the other rows no precision.
A reduced distance, as in scikit-learn's trees, is one in the bounding norm, squared if Euclidean.
"""

import math
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Singles
from vizinho.kernels import In1D, In2D, Out2D, inlined, inlined_unordered, kernel
from vizinho.search.distance import CHEBYSHEV, MANHATTAN, radius
from vizinho.search.sampling import sample_rows

# Twice float32's unit roundoff, which leaves room for the second-order terms of each bound.
ROUNDOFF = 2.0**-23
# In the units of points. Squares of the first cannot overflow; the second outweighs any underflow.
CLIP, FLOOR = 1e12, 1e-15
# Enough for rough medians. A poor center or scale costs time, never exactness.
SAMPLE_ROWS = 128


class Downcast(NamedTuple):
    """A point is `(vector - center) * scale`, which brings a typical row to about 1."""

    center: Floats
    scale: float

    @classmethod
    def fit(cls, vectors: Floats) -> "Downcast":
        rows = sample_rows(vectors, SAMPLE_ROWS)
        center = np.sort(rows, axis=0)[len(rows) // 2].copy()
        spreads = np.abs(rows - center).max(axis=1)
        spread = float(np.median(spreads[spreads > 0])) if spreads.any() else 1.0
        return cls(center, 1 / min(max(spread, 1e-300), 1e300))

    def apply(self, vectors: Floats) -> Singles:
        points = np.empty((len(vectors), len(self.center)), np.float32)
        _downcast_rows(vectors, *self, points)
        return points


@inlined
def downcast_into(point: Singles, vector: Floats, center: Floats, scale: float) -> None:
    for i in range(len(point)):
        point[i] = min(max((vector[i] - center[i]) * scale, -CLIP), CLIP)


@inlined_unordered
def norm(formula: int, point: Singles) -> float:
    """Return a point's length in the bounding norm."""
    total = 0.0
    if formula < MANHATTAN:
        for i in range(len(point)):
            total += np.float64(point[i]) * np.float64(point[i])
        return math.sqrt(total)
    for i in range(len(point)):
        total = accumulate(formula, total, np.float64(point[i]))
    return total


@inlined
def accumulate(formula: int, total: float, gap: float) -> float:
    """Add one column to a reduced distance."""
    if formula == CHEBYSHEV:
        return max(total, abs(gap))
    return total + (abs(gap) if formula == MANHATTAN else gap * gap)


@inlined
def reduced(formula: int, length: float) -> float:
    return length if formula >= MANHATTAN else length * length


@inlined
def point_radius(
    formula: int, p: float, width: int, within: float, scale: float, query_norm: float
) -> float:
    """Return how far from the query's point the point of a row `within` a distance can lie."""
    radius32 = radius(formula, p, width, within) * scale
    # Rounding moves a point in proportion to its norm, and such a row's is at most this query's
    # plus the radius. So the bound follows the rows that matter, not the largest in the data.
    return radius32 + ROUNDOFF * (2 * query_norm + radius32) + FLOOR


@inlined_unordered
def reduced_distance(formula: int, a: Singles, b: Singles) -> float:
    """Return the reduced distance between two points, in float32."""
    total = np.float32(0)
    if formula < MANHATTAN:
        for i in range(len(a)):
            total += (a[i] - b[i]) * (a[i] - b[i])
    elif formula == MANHATTAN:
        for i in range(len(a)):
            total += abs(a[i] - b[i])
    else:
        for i in range(len(a)):
            total = max(total, abs(a[i] - b[i]))
    return np.float64(total)


@inlined
def reduced_limit(formula: int, width: int, radius32: float) -> float:
    """Return the most that `reduced_distance` can report for points at most `radius32` apart."""
    return reduced(formula, radius32) * (1 + (width + 4) * ROUNDOFF)


@kernel(_nrt=False)
def _downcast_rows(
    vectors: In2D[Floats], center: In1D[Floats], scale: float, points: Out2D[Singles]
) -> None:
    for row in range(len(vectors)):
        downcast_into(points[row], vectors[row], center, scale)
