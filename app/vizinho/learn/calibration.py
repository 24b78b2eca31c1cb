"""How sure a prediction is, judged by how stored rows fare when they are left out."""

import math

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.dataset import Dataset, leave_one_out
from vizinho.learn.tuning import HELD_OUT_ONE_IN, is_held_out
from vizinho.predict import Outcome, Voters, Voting, decide

# With this many rows, a coverage of 0.9 has a standard error of 0.004.
MAX_ROWS = 5_000
# A k in the thousands makes do with fewer rows.
MIN_ROWS, MAX_NEIGHBOURS = 1_000, 20_000_000


class Calibration:
    """Conformal intervals and label sets, and novelty, for one version and one way of voting."""

    def __init__(
        self, voting: Voting, targets: Targets, remoteness: Floats, evidence: Floats, tuned: bool
    ) -> None:
        """`evidence` has a column for each row, as `calibrate` gathers it."""
        self._k, self._tuned = voting.k, tuned
        self._remoteness = np.sort(remoteness)
        self._typical = float(np.median(remoteness) or remoteness.mean() or 1.0)
        if voting.task == "classification":
            classes, codes, counts = np.unique(targets, return_inverse=True, return_counts=True)
            self._classes, self._priors = classes, counts / len(targets)
            lots, shares = evidence
            scores = _implausibility(shares, self._priors[codes], self._doubt(remoteness, lots))
        else:
            lots, errors, spreads = evidence
            self._floor = float(errors.mean() or 1.0)
            scores = errors / self._scale(spreads, self._doubt(remoteness, lots))
        self._scores = np.sort(scores)

    def novelty(self, neighbours: Voters) -> Floats:
        """Return the share of stored rows that lie closer to their neighbours than each query."""
        closer = np.searchsorted(self._remoteness, _remoteness(neighbours, self._k))
        return np.asarray(closer / len(self._remoteness))

    def intervals(self, neighbours: Voters, outcome: Outcome, coverage: float) -> Floats:
        """Return [low, high] for each query: narrow where its neighbours are near and agree."""
        scale = self._scale(spread(neighbours, outcome), self._doubt_of(neighbours))
        margin = self._threshold(coverage) * scale
        return np.column_stack([outcome.predictions - margin, outcome.predictions + margin])

    def sets(self, neighbours: Voters, outcome: Outcome, coverage: float) -> list[Targets]:
        """Return each query's plausible classes, likeliest first. There may be none."""
        assert outcome.shares is not None
        threshold, doubts = self._threshold(coverage), self._doubt_of(neighbours)
        order = np.argsort(-outcome.shares, axis=1, kind="stable")
        shares = np.take_along_axis(outcome.shares, order, axis=1)
        voted = np.take_along_axis(neighbours.targets, order, axis=1)
        passes = (shares > 0) & (_implausibility(shares, 0.0, doubts[:, None]) <= threshold)
        sets = [classes[passed] for classes, passed in zip(voted, passes, strict=True)]
        if threshold > 0:  # The vote alone misses too often, so classes that nobody named join.
            commonest = np.argsort(-self._priors, kind="stable")
            classes, priors = self._classes[commonest], self._priors[commonest]
            for query, (named, doubt) in enumerate(zip(sets, doubts, strict=True)):
                joining = classes[_implausibility(0.0, priors, doubt) <= threshold]
                sets[query] = np.concatenate([named, joining[~np.isin(joining, named)]])
        return sets

    def _threshold(self, coverage: float) -> float:
        count = len(self._scores)
        # Without the rounding, 0.9 x 10 would pass 9 by a hair.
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

    def _doubt_of(self, neighbours: Voters) -> Floats:
        return self._doubt(_remoteness(neighbours, self._k), _lots(neighbours, self._k))

    def _doubt(self, remoteness: Floats, lots: Floats) -> Floats:
        """Rise from ½ towards 1 with distance. Scores seldom tie with it, and ties over-cover."""
        return 1 - (1 - 1e-6 * lots) * self._typical / (2 * self._typical + remoteness)

    def _scale(self, spreads: Floats, doubts: Floats) -> Floats:
        return spreads + self._floor * doubts


def calibrate(dataset: Dataset, voting: Voting) -> Calibration:
    """Predict stored rows from the others; after tuning, only those it did not learn from."""
    limit = min(MAX_ROWS, max(MIN_ROWS, MAX_NEIGHBOURS // voting.k))
    rows = dataset.sample(limit * HELD_OUT_ONE_IN if dataset.tuning else limit)
    if dataset.tuning:
        rows = rows.take(is_held_out(rows.ids))
    if dataset.rows < 2 or not rows.size:
        raise InvalidInputError("Too few rows to calibrate coverage or novelty on; add some first.")

    remoteness, evidence = [], []
    for piece, found in leave_one_out(dataset, rows, voting.reach, offsets=voting.fits_planes):
        outcome = decide(found, voting)
        if voting.task == "classification":
            facts = [share_of(piece.targets, found, outcome)]
        else:
            facts = [np.abs(outcome.predictions - piece.targets), spread(found, outcome)]
        remoteness.append(_remoteness(found, voting.k))
        evidence.append([_lots(found, voting.k), *facts])
    return Calibration(
        voting, rows.targets, np.hstack(remoteness), np.hstack(evidence), dataset.tuning is not None
    )


def share_of(classes: Targets, neighbours: Voters, outcome: Outcome) -> Floats:
    """Return the share of each query's vote that went to the given class."""
    voters = neighbours.targets[:, : outcome.weights.shape[1]]
    return np.asarray(np.sum(outcome.weights * (voters == classes[:, None]), axis=1))


def spread(neighbours: Voters, outcome: Outcome) -> Floats:
    """Return how far, on weighted average, the neighbours' targets are from the prediction."""
    gaps = neighbours.targets[:, : outcome.weights.shape[1]] - outcome.predictions[:, None]
    return np.asarray(np.sum(outcome.weights * np.abs(gaps), axis=1))


def _remoteness(neighbours: Voters, k: int) -> Floats:
    return np.asarray(neighbours.distances[:, :k].mean(axis=1))


def _lots(neighbours: Voters, k: int) -> Floats:
    """Draw a number in [0, 1) from who the neighbours are, for where even distances tie."""
    return np.asarray(neighbours.positions[:, :k].sum(axis=1) * (math.sqrt(5) - 1) / 2 % 1)


def _implausibility(shares: Floats | float, priors: Floats | float, doubts: Floats) -> Floats:
    """Score a class: below 0 by its share of the vote or, with no share, above 0 by its rarity."""
    return np.where(np.greater(shares, 0), shares * (doubts / 4 - 1), 1 - priors * doubts)
