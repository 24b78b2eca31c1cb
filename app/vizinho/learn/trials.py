"""Trying distances and ways of voting on rows that they did not learn from."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from vizinho.arrays import Floats
from vizinho.learn.budget import Budget
from vizinho.learn.calibration import share_of
from vizinho.learn.dataset import Dataset, Sample, leave_one_out
from vizinho.learn.tuning import Tuning
from vizinho.predict import Neighbours, Voting, decide
from vizinho.search import Index, Metric
from vizinho.vocabulary import Task, Weighting

# Neighbouring values of k differ by less than the noise in comparing them.
COUNTS = (1, 2, 3, 5, 8, 13, 20, 35, 60, 100)
WEIGHTINGS: tuple[Weighting, ...] = ("uniform", "distance", "distance_squared", "triangular")
LINEAR_COUNTS = (15, 40, 100)
LINEAR_WEIGHTINGS: tuple[Weighting, ...] = ("distance_squared", "triangular")
# Wider than this, a local fit makes every prediction slow, and has too few neighbours to pay.
MAX_LINEAR_WIDTH = 128


class Space:
    """Rows under a distance that is not stored, searched as a dataset would search them."""

    def __init__(
        self, dataset: Dataset, rows: Sample, tuning: Tuning | None, metric: Metric
    ) -> None:
        self._rows = rows
        self._map = tuning.bind(dataset.encoder) if tuning else np.asarray
        vectors = self._map(rows.encoded)
        self.width = vectors.shape[1]
        # So few queries would not repay building an accelerator.
        self._index = Index(
            vectors, Metric() if tuning else metric, accelerate=False, threads=dataset.threads
        )

    def search(self, encoded: Floats, k: int, *, offsets: bool = False) -> Neighbours:
        rows, index, queries = self._rows, self._index, self._map(encoded)
        distances, found = index.search(queries, min(k, rows.size))
        return Neighbours(
            distances,
            rows.positions[found],
            rows.targets[found],
            None if rows.weights is None else rows.weights[found],
            index.vectors(found) - index.place(queries)[:, None] if offsets else None,
        )


class Trials:
    """The losses of each candidate distance under each way of voting, summed over folds."""

    def __init__(self, task: Task, rows: Sample) -> None:
        self._task, self._others = task, rows.size - 1
        self._unit = float(np.ptp(rows.targets.astype(np.float64))) or 1.0
        self._losses: defaultdict[int, defaultdict[Voting, float]]
        self._losses = defaultdict(lambda: defaultdict(float))
        self._entrants: int | None = None
        self.rows = 0

    def run(self, spaces: list[Space], rows: Sample, budget: Budget) -> None:
        """Try the spaces on as many of the rows as there is time for, all on the same ones."""
        # A candidate that misses a fold can no longer be compared.
        self._entrants = min(self._entrants or len(spaces), len(spaces))
        votings = self._votings(max(space.width for space in spaces))
        reach = max(voting.reach for voting in votings)
        offsets = any(voting.aggregator == "linear" for voting in votings)
        for part in while_there_is_time(rows, budget, "comparing settings"):
            for entrant, space in enumerate(spaces[: self._entrants]):
                for piece, found in leave_one_out(space, part, reach, offsets=offsets):
                    stakes = np.ones(piece.size) if piece.weights is None else piece.weights
                    for voting in votings:
                        self._losses[entrant][voting] += stakes @ self._loss(piece, found, voting)
            self.rows += part.size
        for losses in self._losses.values():
            for voting in set(losses) - set(votings):
                del losses[voting]

    def winner(self) -> tuple[int, Voting]:
        """Return the best space's place in the list and its best voting; in a tie, the simplest."""
        pairs = [(n, voting) for n in range(self._entrants or 0) for voting in self._losses[n]]
        return min(pairs, key=lambda pair: self._losses[pair[0]][pair[1]])

    def _votings(self, width: int) -> list[Voting]:
        task = self._task
        votings = [Voting(task, k, weights, "mean") for k in COUNTS for weights in WEIGHTINGS]
        if task == "regression" and width <= MAX_LINEAR_WIDTH:
            votings += [
                Voting(task, k, weights, "linear")
                for k in LINEAR_COUNTS
                for weights in LINEAR_WEIGHTINGS
            ]
        return [voting for voting in votings if voting.k <= self._others]

    def _loss(self, rows: Sample, found: Neighbours, voting: Voting) -> Floats:
        outcome = decide(found, voting)
        if outcome.shares is None:
            return np.square((outcome.predictions - rows.targets) / self._unit)
        # Mistakes alone are too few to rank settings by; the Brier score steadies them.
        brier = 1 - 2 * share_of(rows.targets, found, outcome) + np.sum(outcome.shares**2, axis=1)
        return np.asarray(brier + (outcome.predictions != rows.targets))


def while_there_is_time(rows: Sample, budget: Budget, stage: str) -> Iterator[Sample]:
    """Yield the rows in random order, in growing parts, until the next would run late."""
    order, done = np.random.default_rng(0).permutation(rows.size), 0
    begun, count = budget.used, 32
    while count > 0 and done < rows.size:
        budget.say(stage, done / rows.size)
        yield rows.take(order[done : done + count])
        done += count
        count = min(3 * done, int(done * budget.left / (budget.used - begun + 1e-9)))
        count *= count >= 32
