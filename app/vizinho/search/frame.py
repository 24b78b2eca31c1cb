"""Float32 copies of vectors, and how far they can be trusted.

Copies are centred, scaled and clipped. Clipping never moves two points apart, so a row near
a query has a copy near the query's copy, and an outlier costs the other rows no precision.
"""

import math
from typing import NamedTuple, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Singles
from vizinho.kernels import inlined, inlined_unordered, kernel, reads, writes
from vizinho.search.distance import CHEBYSHEV, MANHATTAN, radius

Number = TypeVar("Number", np.float32, np.float64)

# Twice float32's unit roundoff, which leaves room for the second-order terms of each bound.
ROUNDOFF = 2.0**-23
# In frame units. Squares of the first cannot overflow; the second outweighs any underflow.
CLIP, FLOOR = 1e12, 1e-15
SAMPLE_ROWS = 128


class Frame(NamedTuple):
    """A copy is `(vector - center) * scale`, which brings a typical row to about 1."""

    center: Floats
    scale: float

    @classmethod
    def around(cls, vectors: Floats) -> "Frame":
        rows = sample(vectors, SAMPLE_ROWS)
        center = np.sort(rows, axis=0)[len(rows) // 2].copy()
        spreads = np.abs(rows - center).max(axis=1)
        spread = float(np.median(spreads[spreads > 0])) if spreads.any() else 1.0
        return cls(center, 1 / min(max(spread, 1e-300), 1e300))

    def copies(self, vectors: Floats) -> Singles:
        points = np.empty(vectors.shape, np.float32)
        _copy_rows(vectors, *self, points)
        return points


FRAME_ARGUMENTS = (reads("float64"), numba.float64)


def sample(rows: NDArray[Number], count: int) -> NDArray[Number]:
    """Return up to `count` rows from all over the array, in step with no pattern in it."""
    if len(rows) <= count:
        return rows
    golden_steps = np.arange(count) * 0.6180339887498949 % 1
    return rows[((np.arange(count) + golden_steps) * (len(rows) / count)).astype(np.int64)]


@inlined
def copy_into(point: Singles, vector: Floats, center: Floats, scale: float) -> None:
    for i in range(len(point)):
        point[i] = min(max((vector[i] - center[i]) * scale, -CLIP), CLIP)


@inlined_unordered
def norm(formula: int, point: Singles) -> float:
    """Return a copy's length in the screening norm."""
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
    """Add one column to a screening total: a length, squared where the norm is Euclidean."""
    if formula == CHEBYSHEV:
        return max(total, abs(gap))
    return total + (abs(gap) if formula == MANHATTAN else gap * gap)


@inlined
def as_total(formula: int, length: float) -> float:
    return length if formula >= MANHATTAN else length * length


@inlined
def copy_radius(
    formula: int, p: float, width: int, within: float, scale: float, query_norm: float
) -> float:
    """Return how far from the query's copy the copy of a row `within` a distance can lie."""
    reach = radius(formula, p, width, within) * scale
    # Rounding moves a copy in proportion to its norm, and such a row's is at most this query's
    # plus the reach. So the bound follows the rows that matter, not the largest in the data.
    return reach + ROUNDOFF * (2 * query_norm + reach) + FLOOR


@inlined_unordered
def separation(formula: int, a: Singles, b: Singles) -> float:
    """Return the screening total between two copies, in float32."""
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
def separation_limit(formula: int, width: int, reach: float) -> float:
    """Return the most that `separation` can report for copies at most `reach` apart."""
    return as_total(formula, reach) * (1 + (width + 4) * ROUNDOFF)


@kernel((reads("float64", 2), *FRAME_ARGUMENTS, writes("float32", 2)), _nrt=False)
def _copy_rows(vectors: Floats, center: Floats, scale: float, points: Singles) -> None:
    for row in range(len(vectors)):
        copy_into(points[row], vectors[row], center, scale)
