"""How unlike the stored rows a query is."""

import numpy as np

from vizinho.arrays import Floats
from vizinho.learn.calibration import USUAL_ROWS, calibration_rows, mean_distances
from vizinho.learn.dataset import Dataset
from vizinho.learn.splits import judged
from vizinho.predict import Voters


class Novelty:
    """For one version, one filter and one k."""

    def __init__(self, dataset: Dataset, k: int) -> None:
        pieces = judged(dataset, calibration_rows(dataset, USUAL_ROWS, k), k)
        self._k = k
        self._distances = np.sort(np.hstack([mean_distances(voters, k) for _, voters in pieces]))

    def of(self, voters: Voters) -> Floats:
        """Return the share of stored rows that lie closer to their neighbours than each query."""
        closer = np.searchsorted(self._distances, mean_distances(voters, self._k))
        return np.asarray(closer / len(self._distances))
