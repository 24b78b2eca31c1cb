"""Trying distances and ways of voting on rows that they did not learn from."""

from collections.abc import Iterator

import numpy as np

from vizinho.arrays import Floats
from vizinho.learn.calibration import share_of
from vizinho.learn.dataset import Dataset, Sample, leave_one_out
from vizinho.learn.tune.time_budget import Budget
from vizinho.learn.tuning import Tuning
from vizinho.predict import Voters, Voting, decide
from vizinho.search import Index, Metric
from vizinho.vocabulary import Task, Weighting

# Neighbouring values of k differ by less than the noise in comparing them.
COUNTS = (1, 2, 3, 5, 8, 13, 20, 35, 60, 100)
WEIGHTINGS: tuple[Weighting, ...] = ("distance", "distance_squared", "triangular")
LINEAR_COUNTS = (15, 40, 100)
LINEAR_WEIGHTINGS: tuple[Weighting, ...] = ("distance_squared", "triangular")
# Wider than this, a local fit makes every prediction slow, and has too few neighbours to pay.
MAX_LINEAR_WIDTH = 64
# However short the time: a choice or a score from fewer rows would be luck.
FEWEST_ROWS = 256
# A more complex distance must win by this many standard errors.
LEAD = 0.5


class Space:
    """Rows under a distance that is not stored, searched as a dataset would search them."""

    def __init__(
        self, dataset: Dataset, rows: Sample, tuning: Tuning | None, metric: Metric
    ) -> None:
        self._rows = rows
        self._map = tuning.bind(dataset.encoder) if tuning else np.asarray
        vectors = self._map(rows.encoded)
        self._index = Index(vectors, Metric() if tuning else metric, threads=dataset.threads)

    def find_voters(self, encoded: Floats, k: int, *, offsets: bool = False) -> Voters:
        rows, index, queries = self._rows, self._index, self._map(encoded)
        distances, found = index.search(queries, min(k, rows.size))
        return Voters(
            distances,
            rows.positions[found],
            rows.targets[found],
            None if rows.weights is None else rows.weights[found],
            index.vectors(found) - index.place(queries)[:, None] if offsets else None,
        )


class Trials:
    """The loss of each candidate distance under each way of voting, on each row tried."""

    def __init__(self, task: Task, rows: Sample) -> None:
        self._unit = float(np.ptp(rows.targets.astype(np.float64))) or 1.0
        self._heaviest = 1.0 if rows.weights is None else rows.weights.max() or 1.0
        votings = [Voting(task, k, weights, "mean") for k in COUNTS for weights in WEIGHTINGS]
        if task == "regression" and rows.encoded.shape[1] <= MAX_LINEAR_WIDTH:
            votings += [
                Voting(task, k, weights, "linear")
                for k in LINEAR_COUNTS
                for weights in LINEAR_WEIGHTINGS
            ]
        self._votings = [voting for voting in votings if voting.k < rows.size]
        self._losses: list[Floats] = []

    def run(self, spaces: list[Space], rows: Sample, budget: Budget) -> None:
        """Try the spaces on as many of the rows as there is time for, all on the same ones."""
        for part in while_there_is_time(rows, budget, "comparing settings"):
            self._losses.append(np.array([self._try(space, part) for space in spaces]))

    def winner(self) -> tuple[int, Voting]:
        """Return the place of the best space, in a list that is simplest first, and its voting."""
        # A space that missed a fold for lack of time cannot be compared.
        entrants = min(map(len, self._losses))
        losses = np.concatenate([part[:entrants] for part in self._losses], axis=2)
        votings, best = losses.sum(axis=2).argmin(axis=1), 0
        for rival in range(1, entrants):
            gains = losses[best, votings[best]] - losses[rival, votings[rival]]
            if gains.mean() > LEAD * gains.std() / len(gains) ** 0.5:
                best = rival
        return best, self._votings[votings[best]]

    def _try(self, space: Space, rows: Sample) -> Floats:
        """Return the losses, [votings, rows]."""
        reach = max(voting.reach for voting in self._votings)
        offsets = any(voting.fits_planes for voting in self._votings)
        losses = [
            [self._loss(piece, found, voting) for voting in self._votings]
            for piece, found in leave_one_out(space, rows, reach, offsets=offsets)
        ]
        return np.hstack(losses) * (1 if rows.weights is None else rows.weights / self._heaviest)

    def _loss(self, rows: Sample, found: Voters, voting: Voting) -> Floats:
        outcome = decide(found, voting)
        if outcome.shares is None:
            return np.square((outcome.predictions - rows.targets) / self._unit)
        # Mistakes alone are too few to rank settings by; the Brier score steadies them.
        brier = 1 - 2 * share_of(rows.targets, found, outcome) + np.sum(outcome.shares**2, axis=1)
        return np.asarray(brier + (outcome.predictions != rows.targets))


def while_there_is_time(rows: Sample, budget: Budget, stage: str) -> Iterator[Sample]:
    """Yield the rows in random order, in growing parts, until the next would run late."""
    order, done = np.random.default_rng(0).permutation(rows.size), 0
    begun, count = budget.used, FEWEST_ROWS
    while count >= FEWEST_ROWS / 4 and done < rows.size:
        budget.say(stage, done / rows.size)
        yield rows.take(order[done : done + count])
        done += count
        count = min(3 * done, int(done * budget.left / (budget.used - begun + 1e-9)))
