"""How unlike the stored rows a query is."""

import numpy as np

from vizinho.arrays import Floats
from vizinho.learn.calibration import USUAL_ROWS, calibration_rows
from vizinho.learn.dataset import Dataset
from vizinho.learn.splits import judged
from vizinho.learn.surroundings import surroundings
from vizinho.predict import Voters


class Novelty:
    """For one version, one filter and one k."""

    def __init__(self, dataset: Dataset, k: int) -> None:
        pieces = judged(dataset, calibration_rows(dataset, USUAL_ROWS, k), k)
        self._k = k
        means = [surroundings(voters, k).mean_distances for _, voters in pieces]
        self._distances = np.sort(np.hstack(means))

    def of(self, voters: Voters) -> Floats:
        """Return the share of stored rows that lie closer to their neighbours than each query."""
        closer = self._distances.searchsorted(surroundings(voters, self._k).mean_distances)
        return np.asarray(closer / len(self._distances))
