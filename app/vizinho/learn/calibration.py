"""Conformal intervals and label sets, calibrated on stored rows' leave-one-out errors.

As in split conformal prediction, each calibration row gets a nonconformity score, and a quantile of
those bounds a query's. A number's score is its error over a local scale (normalised conformal); a
class's falls as its share of the vote rises. Tied scores would cover too often, so a randomised
tie-break parts them.
"""

import math

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.dataset import Dataset, Sample
from vizinho.learn.scores import class_share, classes_of
from vizinho.learn.splits import leave_one_out, unlearned_rows
from vizinho.predict import Outcome, Voters, Voting, decide

# With this many rows, a coverage of 0.9 has a standard error of 0.004.
MAX_ROWS = 5_000
# A k in the thousands uses fewer rows, to bound the search; 1,000 give a standard error of 0.01.
MIN_ROWS, MAX_NEIGHBOURS = 1_000, 20_000_000


class Calibration:
    """Conformal intervals and label sets, and novelty, for one version and one way of voting."""

    def __init__(self, dataset: Dataset, voting: Voting) -> None:
        self._k, self._tuned = voting.k, dataset.tuning is not None
        rows, pieces = _calibration_rows(dataset, voting.k), []
        for piece, found in leave_one_out(
            dataset, rows, voting.reach, offsets=voting.needs_offsets
        ):
            outcome = decide(found, voting)
            if voting.task == "classification":
                measured = [class_share(piece.targets, found, outcome)]
            else:
                measured = [np.abs(outcome.predictions - piece.targets), spread(found, outcome)]
            pieces.append([self._mean_distances(found), self._tie_breaks(found), *measured])
        distances, tie_breaks, *measured = np.hstack(pieces)

        self._sorted_distances = np.sort(distances)
        self._median = float(np.median(distances) or distances.mean() or 1.0)
        difficulties = self._difficulty(distances, tie_breaks)
        if voting.task == "classification":
            [shares] = measured
            self._classes, codes = classes_of(rows.targets)
            self._priors = np.bincount(codes) / rows.size
            scores = _nonconformity(shares, self._priors[codes], difficulties)
        else:
            errors, spreads = measured
            self._mean_error = float(errors.mean() or 1.0)
            scores = errors / self._scale(spreads, difficulties)
        self._scores = np.sort(scores)

    def novelty(self, neighbours: Voters) -> Floats:
        """Return the share of stored rows that lie closer to their neighbours than each query."""
        closer = np.searchsorted(self._sorted_distances, self._mean_distances(neighbours))
        return np.asarray(closer / len(self._sorted_distances))

    def intervals(self, neighbours: Voters, outcome: Outcome, coverage: float) -> Floats:
        """Return [low, high] for each query: narrow where its neighbours are near and agree."""
        scale = self._scale(spread(neighbours, outcome), self._difficulty_of(neighbours))
        margin = self._threshold(coverage) * scale
        return np.column_stack([outcome.predictions - margin, outcome.predictions + margin])

    def sets(self, neighbours: Voters, outcome: Outcome, coverage: float) -> list[Targets]:
        """Return each query's plausible classes, likeliest first. There may be none."""
        assert outcome.shares is not None
        threshold, difficulties = self._threshold(coverage), self._difficulty_of(neighbours)
        order = np.argsort(-outcome.shares, axis=1, kind="stable")
        shares = np.take_along_axis(outcome.shares, order, axis=1)
        voted = np.take_along_axis(neighbours.targets, order, axis=1)
        passes = (shares > 0) & (_nonconformity(shares, 0.0, difficulties[:, None]) <= threshold)
        sets = [classes[passed] for classes, passed in zip(voted, passes, strict=True)]
        if threshold > 0:  # The voted classes alone cover too seldom, so others are added.
            commonest = np.argsort(-self._priors, kind="stable")
            classes, priors = self._classes[commonest], self._priors[commonest]
            for query, (chosen, difficulty) in enumerate(zip(sets, difficulties, strict=True)):
                added = classes[_nonconformity(0.0, priors, difficulty) <= threshold]
                sets[query] = np.concatenate([chosen, added[~np.isin(added, chosen)]])
        return sets

    def _threshold(self, coverage: float) -> float:
        count = len(self._scores)
        # Without the rounding, 0.9 x 10 could come out just above 9 in floating point.
        rank = max(1, math.ceil(round((count + 1) * coverage, 9)))
        if rank > count:
            needed = math.ceil(round(coverage / max(1 - coverage, 1e-18), 6))
            which = " that tuning did not learn from" if self._tuned else ""
            remedy = "add rows or ask" if needed <= MAX_ROWS else "ask"
            raise InvalidInputError(
                f"Too few rows for coverage {coverage}: it takes {needed:,} rows{which} to "
                f"calibrate on, and there are {count:,}; {remedy} for less.",
                json_pointer("coverage"),
            )
        return float(self._scores[rank - 1])

    def _mean_distances(self, neighbours: Voters) -> Floats:
        return np.asarray(neighbours.distances[:, : self._k].mean(axis=1))

    def _tie_breaks(self, neighbours: Voters) -> Floats:
        """Return a repeatable draw from [0, 1): a golden-ratio hash of neighbours' positions."""
        sums = neighbours.positions[:, : self._k].sum(axis=1)
        return np.asarray(sums * (math.sqrt(5) - 1) / 2 % 1)

    def _difficulty_of(self, neighbours: Voters) -> Floats:
        return self._difficulty(self._mean_distances(neighbours), self._tie_breaks(neighbours))

    def _difficulty(self, distances: Floats, tie_breaks: Floats) -> Floats:
        """Return a factor that rises from ½ towards 1 with distance, jittered to break ties."""
        return 1 - (1 - 1e-6 * tie_breaks) * self._median / (2 * self._median + distances)

    def _scale(self, spreads: Floats, difficulties: Floats) -> Floats:
        return spreads + self._mean_error * difficulties


def _calibration_rows(dataset: Dataset, k: int) -> Sample:
    """Sample the stored rows; after tuning, only those that it did not learn from."""
    limit = min(MAX_ROWS, max(MIN_ROWS, MAX_NEIGHBOURS // k))
    rows = unlearned_rows(dataset, limit)
    if dataset.rows < 2 or not rows.size:
        raise InvalidInputError("Too few rows to calibrate coverage or novelty on; add some first.")
    return rows


def spread(neighbours: Voters, outcome: Outcome) -> Floats:
    """Return how far, on weighted average, the neighbours' targets are from the prediction."""
    gaps = neighbours.targets[:, : outcome.weights.shape[1]] - outcome.predictions[:, None]
    return np.asarray(np.sum(np.abs(outcome.weights * gaps), axis=1))


def _nonconformity(shares: Floats | float, priors: Floats | float, difficulty: Floats) -> Floats:
    """Score a class: below 0 by its share of the vote or, with no share, above 0 by its rarity."""
    return np.where(np.greater(shares, 0), shares * (difficulty / 4 - 1), 1 - priors * difficulty)
