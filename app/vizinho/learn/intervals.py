"""Conformal intervals. A row's score is its error over a local scale (normalised conformal)."""

import math

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.learn.conformal import bounding_rank
from vizinho.predict import Outcome, Voters

# Judgements: a ceiling is believed from this many rows, where one new row in 200 passes the rest,
MIN_ROWS_FOR_LIMITS = 200
# and if this share of them lies exactly on it, or the highest comes this near to 1 or 100.
PILED_UP, NEARLY = 0.02, 0.95


class Intervals:
    def __init__(
        self, errors: Floats, spreads: Floats, difficulties: Floats, limits: tuple[float, float]
    ) -> None:
        self._mean_error, self._limits = float(errors.mean() or 1.0), limits
        self._scores = np.sort(errors / (spreads + self._mean_error * difficulties))
        self._latest = 0.0, 0.0

    def around(
        self, voters: Voters, outcome: Outcome, difficulties: Floats, coverage: float
    ) -> Floats:
        """Return [low, high] for each query: narrow where its neighbours are near and agree."""
        known, bound = self._latest
        if known != coverage:
            bound = float(self._scores[bounding_rank(len(self._scores), coverage) - 1])
            self._latest = coverage, bound
        margins = bound * (spread(voters, outcome) + self._mean_error * difficulties)
        ends = outcome.predictions[:, None] + margins[:, None] * (-1.0, 1.0)
        low, high = self._limits
        within = np.minimum(np.maximum(ends, low), high)
        if (within != ends).any():
            # The limits come from a sample, so a voter may show that one is no limit.
            targets = voters.targets[:, : outcome.weights.shape[1]]
            is_past = (((targets < low) | (targets > high)) & (outcome.weights != 0)).any(axis=1)
            within[is_past] = ends[is_past]
        return np.asarray(within)


def spread(voters: Voters, outcome: Outcome) -> Floats:
    """Return how far, on weighted average, the voters' targets are from the prediction."""
    gaps = voters.targets[:, : outcome.weights.shape[1]] - outcome.predictions[:, None]
    return np.asarray(np.abs(outcome.weights * gaps).sum(axis=1))


def target_limits(targets: Targets, are_independent: bool) -> tuple[float, float]:
    """Return what a target cannot pass: zero, the end of a scale of ratings, or a share's whole.

    The extremes alone are no limit, since the next row may well be dearer than any so far.
    """
    least, most = float(targets.min()), float(targets.max())
    low, high = 0.0 if least >= 0 else -math.inf, 0.0 if most <= 0 and least < 0 else math.inf
    if are_independent and len(targets) >= MIN_ROWS_FOR_LIMITS and least < most:
        wholes = [whole for whole in (1.0, 100.0) if least >= 0 and NEARLY <= most / whole <= 1]
        low = least if np.mean(targets == least) >= PILED_UP else low
        high = most if np.mean(targets == most) >= PILED_UP else min([high, *wholes])
    return low, high
