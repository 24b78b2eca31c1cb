"""How well probabilities put the positive class's rows before the others."""

import numpy as np

from vizinho.arrays import Floats, Mask
from vizinho.models.learning import Threshold

# A judgement: a row for each 5% of recall is enough to choose by, and fits a screen.
MAX_THRESHOLDS = 20


class Ranking:
    """The true and false positives at each probability that occurs, from the highest down."""

    def __init__(self, shares: Floats, is_positive: Mask, weights: Floats) -> None:
        order = np.argsort(-shares)
        order = order[weights[order] > 0]
        shares, is_positive, weights = shares[order], is_positive[order], weights[order]
        last_of_tie = np.append(shares[1:] != shares[:-1], True)
        self._shares = shares[last_of_tie]
        self._true = np.cumsum(weights * is_positive)[last_of_tie]
        self._false = np.cumsum(weights * ~is_positive)[last_of_tie]
        self.has_both = bool(self._true[-1] and self._false[-1])

    def auc(self) -> float:
        """Return the area under the ROC curve, by trapezoids, so that a tie counts half."""
        heights = self._true - np.diff(self._true, prepend=0) / 2
        area = np.sum(np.diff(self._false, prepend=0) * heights)
        return float(area / self._true[-1] / self._false[-1])

    def average_precision(self) -> float:
        return float(np.sum(np.diff(self._recalls, prepend=0) * self._precisions))

    def thresholds(self) -> list[Threshold]:
        """List them rising: all if they are few, else the highest for each step of recall."""
        # At a threshold of 0 every row is positive, which is nothing to choose.
        chosen = np.flatnonzero(self._shares > 0)
        if len(chosen) > MAX_THRESHOLDS:
            recalls = self._recalls[chosen]
            steps = np.linspace(0, recalls[-1], MAX_THRESHOLDS + 1)[1:]
            chosen = np.unique(np.searchsorted(recalls, steps))
        # Summed weights leave a recall of 0.8 just under it, where a caller would pass it over.
        rates = np.round([self._precisions, self._recalls], 12)
        table = np.column_stack([self._shares, *rates])[chosen[::-1]]
        return [Threshold(threshold=t, precision=p, recall=r) for t, p, r in table.tolist()]

    @property
    def _precisions(self) -> Floats:
        return np.asarray(self._true / (self._true + self._false))

    @property
    def _recalls(self) -> Floats:
        return np.asarray(self._true / self._true[-1])
