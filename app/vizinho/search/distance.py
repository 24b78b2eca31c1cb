"""The one float64 distance that decides every answer, and the radius that it implies."""

import math

from vizinho.arrays import Floats, Ints
from vizinho.kernels import inlined

# Kernels tell metrics apart by these numbers.
EUCLIDEAN, COSINE, HAVERSINE, MINKOWSKI, MANHATTAN, CHEBYSHEV = range(6)

EARTH_RADIUS_KM = 6371.0088  # The mean radius of the WGS 84 ellipsoid, (2a + b) / 3.

# A sum of powers outside this range may have lost terms to underflow, or overflowed.
SMALLEST_SUM, LARGEST_SUM = 1e-280, 1e300

# Small whole powers are much quicker to multiply out than to pass to `pow`.
LARGEST_MULTIPLIED_POWER = 16

# Far above the relative rounding error of a float64 sum over a million columns, 10⁶ × 2⁻⁵³.
FLOAT64_MARGIN = 1 + 1e-9


@inlined
def distance(formula: int, p: float, a: Floats, b: Floats) -> float:
    """Return the true distance between two transformed vectors, summing in column order.

    Where `b` is the shorter, it counts as zero from its end on.
    """
    if formula == CHEBYSHEV:
        return _largest_gap(a, b)
    total = 0.0
    if formula == MANHATTAN:
        for i in range(len(a)):
            total += abs(_gap(a, b, i))
        return total
    if formula == MINKOWSKI:
        total = _sum_of_powers(p, a, b, 1.0)
        return math.pow(total, 1 / p) if SMALLEST_SUM < total < LARGEST_SUM else _rescaled(p, a, b)
    for i in range(len(a)):
        total += _gap(a, b, i) * _gap(a, b, i)
    return _from_squares(formula, total, a, b)


@inlined
def distances_to(
    formula: int, p: float, query: Floats, vectors: Floats, rows: Ints, found: Floats
) -> None:
    """Write the `distance` to each of these rows. `found` has room for a multiple of four."""
    if formula >= MINKOWSKI or len(query) != vectors.shape[1]:
        for at in range(len(rows)):
            found[at] = distance(formula, p, query, vectors[rows[at]])
        return
    # A sum in column order waits for each addition, so four of them take little longer than one.
    last = len(rows) - 1
    for at in range(0, len(rows), 4):
        a, b = vectors[rows[at]], vectors[rows[min(at + 1, last)]]
        c, d = vectors[rows[min(at + 2, last)]], vectors[rows[min(at + 3, last)]]
        to_a = to_b = to_c = to_d = 0.0
        for i in range(len(query)):
            to_a += (query[i] - a[i]) * (query[i] - a[i])
            to_b += (query[i] - b[i]) * (query[i] - b[i])
            to_c += (query[i] - c[i]) * (query[i] - c[i])
            to_d += (query[i] - d[i]) * (query[i] - d[i])
        found[at], found[at + 1], found[at + 2], found[at + 3] = to_a, to_b, to_c, to_d
    for at in range(len(rows)):
        found[at] = _from_squares(formula, found[at], query, vectors[rows[at]])


@inlined
def distance_beyond(formula: int, p: float, query: Floats, width: int) -> float:
    """Return the part of a query's distance to any row of this width that lies past its end."""
    return distance(formula, p, query[width:], query[:0]) if len(query) > width else 0.0


@inlined
def remaining(formula: int, p: float, within: float, beyond: float) -> float:
    """Return how much of a distance is left for a row's own columns, after the part `beyond`."""
    if beyond == 0 or formula == CHEBYSHEV:
        return within
    power = p if formula == MINKOWSKI else 2.0 if formula == EUCLIDEAN else 1.0
    left = 1 - math.pow(beyond / (within * FLOAT64_MARGIN), power)
    return within * FLOAT64_MARGIN * math.pow(max(left, 0.0), 1 / power)


@inlined
def radius(formula: int, p: float, width: int, within: float) -> float:
    """Return a length that no row at distance `within` or less exceeds in the bounding norm.

    That norm is the metric's own for Manhattan and Chebyshev, and Euclidean for the rest.
    """
    if formula == COSINE:
        within = math.sqrt(2 * within + SMALLEST_SUM)
    elif formula == HAVERSINE:
        within /= EARTH_RADIUS_KM  # A chord is shorter than its arc.
    elif formula == MINKOWSKI and p > 2:
        within *= math.pow(width, 1 / 2 - 1 / p)
    return within * FLOAT64_MARGIN


@inlined
def squared_radius(formula: int, p: float, width: int, within: float) -> float:
    """Return a squared Euclidean length that no row at distance `within` or less exceeds."""
    length = radius(formula, p, width, within)
    return length * length * (width if formula == CHEBYSHEV else 1) + SMALLEST_SUM


@inlined
def _from_squares(formula: int, total: float, a: Floats, b: Floats) -> float:
    if formula == COSINE:
        return min(total / 2, 2.0)
    length = math.sqrt(total) if SMALLEST_SUM < total < LARGEST_SUM else _rescaled(2.0, a, b)
    if formula == HAVERSINE:
        return 2 * EARTH_RADIUS_KM * math.asin(min(length / 2, 1.0))
    return length


@inlined
def _gap(a: Floats, b: Floats, i: int) -> float:
    return float(a[i] - b[i] if i < len(b) else a[i])


@inlined
def _largest_gap(a: Floats, b: Floats) -> float:
    largest = 0.0
    for i in range(len(a)):
        largest = max(largest, abs(_gap(a, b, i)))
    return largest


@inlined
def _sum_of_powers(p: float, a: Floats, b: Floats, unit: float) -> float:
    total, whole = 0.0, int(min(p, LARGEST_MULTIPLIED_POWER))
    for i in range(len(a)):
        gap = abs(_gap(a, b, i)) / unit
        total += gap**whole if whole == p else math.pow(gap, p)
    return total


@inlined
def _rescaled(p: float, a: Floats, b: Floats) -> float:
    """Measure in units of the largest gap, where no power can overflow or all vanish."""
    largest = _largest_gap(a, b)
    if largest == 0 or largest == math.inf:
        return largest
    return largest * math.pow(_sum_of_powers(p, a, b, largest), 1 / p)
