"""The metrics, and the space in which each one searches."""

import math
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats
from vizinho.kernels import In2D, kernel
from vizinho.search import distance
from vizinho.vocabulary import MetricName

_FORMULAS = {
    "euclidean": distance.EUCLIDEAN,
    "cosine": distance.COSINE,
    "haversine": distance.HAVERSINE,
    "manhattan": distance.MANHATTAN,
    "chebyshev": distance.CHEBYSHEV,
}
_NAMED_POWERS = {1.0: distance.MANHATTAN, 2.0: distance.EUCLIDEAN, math.inf: distance.CHEBYSHEV}


class Metric(NamedTuple):
    """A way to measure distance; `p` counts only for minkowski."""

    name: MetricName = "euclidean"
    p: float = 2.0

    @property
    def formula(self) -> int:
        """The number by which kernels know this metric."""
        if self.name == "minkowski":
            return _NAMED_POWERS.get(self.p, distance.MINKOWSKI)
        return _FORMULAS[self.name]

    def transform(self, vectors: Floats) -> Floats:
        """Return the vectors in the searched space: on the unit sphere for cosine and haversine."""
        vectors = np.ascontiguousarray(vectors, np.float64)
        if self.name == "cosine":
            return _unit_vectors(vectors)
        if self.name == "haversine":
            return _points_on_globe(vectors)
        return vectors


def first_unmeasurable(vectors: Floats, metric: Metric) -> tuple[int, str] | None:
    """Return the first row that the metric has no distance for, with the reason."""
    if metric.name == "cosine":
        directed = vectors.any(axis=1)
        if not directed.all():
            row = int(directed.argmin())
            return row, "a vector of zeros has no direction for cosine to compare"
    elif metric.name == "haversine":
        outside = np.abs(vectors) > (90, 180)
        if outside.any():
            row, column = divmod(int(outside.argmax()), 2)
            name, limit = (("latitude", 90), ("longitude", 180))[column]
            return row, f"{name} {vectors[row, column]} is not from -{limit} to {limit} degrees"
    return None


@kernel(error_model="numpy")
def _unit_vectors(vectors: In2D[Floats]) -> Floats:
    units = np.zeros(vectors.shape)
    origin = np.zeros(vectors.shape[1])
    for row in range(len(vectors)):
        length = distance.distance(distance.EUCLIDEAN, 2.0, vectors[row], origin)
        if length > 0:
            for i in range(len(origin)):
                units[row, i] = vectors[row, i] / length
    return units


@kernel()
def _points_on_globe(degrees: In2D[Floats]) -> Floats:
    points = np.empty((len(degrees), 3))
    for row in range(len(degrees)):
        latitude, longitude = degrees[row, 0], degrees[row, 1]
        # Each pole, and each place on the date line, is one point however it is written.
        ring = 0.0 if abs(latitude) == 90 else math.cos(math.radians(latitude))
        angle = math.radians(180.0 if longitude == -180 else longitude)
        points[row, 0] = ring * math.cos(angle)
        points[row, 1] = ring * math.sin(angle)
        points[row, 2] = math.sin(math.radians(latitude))
    return points
