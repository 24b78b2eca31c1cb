"""What can be predicted with no features: the commonest class, or the mean."""

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.learn.scores import Predicted, classes_of, normalised_weights
from vizinho.vocabulary import Task


class Prior:
    """The distribution of some rows' targets."""

    def __init__(self, targets: Targets, weights: Floats | None, task: Task) -> None:
        self._task, weights = task, normalised_weights(weights, len(targets))
        self.constant: Targets
        """The best prediction that ignores the features, as an array of one."""
        if task == "classification":
            self._classes, codes = classes_of(targets)
            self._shares = np.bincount(codes, weights)
            self.constant = self._classes[[self._shares.argmax()]]
        else:
            values = targets.astype(np.float64)
            self.constant = np.sum(weights * values, keepdims=True).clip(values.min(), values.max())

    def predict(self, truth: Targets, positive: float | None) -> Predicted:
        """Give every row the same answer."""
        predictions = self.constant.repeat(len(truth))
        if self._task == "regression":
            return Predicted(predictions)
        shares = None if positive is None else self._share_of(np.full(len(truth), positive))
        return Predicted(predictions, self._share_of(truth), shares)

    def _share_of(self, classes: Targets) -> Floats:
        places = np.searchsorted(self._classes, classes).clip(max=len(self._classes) - 1)
        return np.asarray(self._shares[places] * (self._classes[places] == classes))
