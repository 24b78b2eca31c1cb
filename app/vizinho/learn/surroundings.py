"""What calibration reads from a query's voters, besides their targets."""

import math
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.kernels import Out1D, Strided2D, kernel
from vizinho.predict import Voters

GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


class Surroundings(NamedTuple):
    mean_distances: Floats
    draws: Floats
    """Repeatable draws from [0, 1): a golden-ratio hash of the voters' positions."""


def surroundings(voters: Voters, k: int) -> Surroundings:
    """Go through up to k voters of each query. Every query has one at least."""
    found = Surroundings(np.empty(len(voters.distances)), np.empty(len(voters.distances)))
    _fill(voters.distances, voters.positions, k, *found)
    return found


@kernel(error_model="numpy")
def _fill(
    distances: Strided2D[Floats], positions: Strided2D[Ints], k: int,
    means: Out1D[Floats], draws: Out1D[Floats],
) -> None:  # fmt: skip
    for q in range(len(distances)):
        count, distance, position = 0, 0.0, 0
        while count < min(k, distances.shape[1]) and distances[q, count] < math.inf:
            distance += distances[q, count]
            position += positions[q, count]
            count += 1
        means[q], draws[q] = distance / count, position * GOLDEN_RATIO % 1
