"""Choosing a distance and a way of voting by their losses on validation rows."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.encoding import Encoder
from vizinho.learn.dataset import Dataset, Sample
from vizinho.learn.scores import class_share
from vizinho.learn.splits import leave_one_out, others_than
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tuning import Tuning
from vizinho.predict import Voters, Voting, decide
from vizinho.search import Index, Metric, split_keys
from vizinho.vocabulary import Task, Weighting

# Neighbouring values of k differ by less than the noise in comparing them.
KS = (1, 2, 3, 5, 8, 13, 20, 35, 60, 100)
WEIGHTINGS: tuple[Weighting, ...] = ("distance", "distance_squared", "triangular")
LINEAR_KS = (15, 40, 100)
LINEAR_WEIGHTINGS: tuple[Weighting, ...] = ("distance_squared", "triangular")
# Wider than this, a local fit makes every prediction slow, and has too few neighbours to pay.
MAX_LINEAR_WIDTH = 64
# However short the time: a choice or a score from fewer rows would be luck.
MIN_VALIDATION_ROWS = 256
# A more complex distance must win by this many standard errors, as in the one-SE rule.
MIN_GAIN = 0.5


class SampleIndex:
    """Rows under a distance that is not stored, searched as a dataset would search them."""

    def __init__(
        self, dataset: Dataset, rows: Sample, tuning: Tuning | None, metric: Metric
    ) -> None:
        self._rows, self._entries = rows, len(dataset.encoder.sparse_columns)
        self._map = tuning.bind(dataset.encoder) if tuning else np.asarray
        vectors = self._map(rows.encoded)
        metric = Metric() if tuning else metric
        self._index = Index(vectors, metric, self._entries, threads=dataset.threads)

    def find_judges(self, rows: Sample, k: int, *, offsets: bool = False) -> Voters:
        return self.find_voters(rows.encoded, k + 1, offsets=offsets, own=rows.positions)

    def find_voters(
        self, encoded: Floats, k: int, *, offsets: bool = False, own: Ints | None = None
    ) -> Voters:
        rows, index, queries = self._rows, self._index, self._map(encoded)
        distances, found = index.search(queries, min(k, rows.size))
        if own is not None:
            others, shape = others_than(own, rows.positions[found]), (len(own), -1)
            distances, found = distances[others].reshape(shape), found[others].reshape(shape)
        weights = None if rows.weights is None else rows.weights[found]
        balance = None if rows.class_weights is None else rows.class_weights[found]
        voters = Voters(distances, rows.positions[found], rows.targets[found], weights)
        voters = voters._replace(class_weights=balance)
        if not offsets:
            return voters
        values, keys = split_keys(index.offsets(queries, found), self._entries)
        return voters._replace(offsets=values, keys=keys if self._entries else None)


class CrossValidation:
    """The loss of each candidate distance under each way of voting, on each validation row."""

    def __init__(self, task: Task, rows: Sample, encoder: Encoder) -> None:
        self._target_range = float(np.ptp(rows.targets.astype(np.float64))) or 1.0
        self._max_weight = 1.0 if rows.weights is None else rows.weights.max() or 1.0
        votings = [Voting(task, k, weights, "mean") for k in KS for weights in WEIGHTINGS]
        is_narrow = encoder.width <= MAX_LINEAR_WIDTH and not encoder.sparse_columns
        if task == "regression" and is_narrow:
            linear = product(LINEAR_KS, LINEAR_WEIGHTINGS)
            votings += [Voting(task, k, weights, "linear") for k, weights in linear]
        self._votings = [voting for voting in votings if voting.k < rows.size]
        self._losses: list[Floats] = []

    def run(self, candidates: list[SampleIndex], rows: Sample, budget: TimeBudget) -> None:
        """Score every candidate on the same rows: as many as there is time for."""
        for part in parts_in_time(rows, budget, "comparing settings"):
            self._losses.append(np.array([self._losses_of(one, part) for one in candidates]))

    def winner(self) -> tuple[int, Voting]:
        """Return the best candidate's place, in a list that is simplest first, and its voting."""
        # A candidate that missed a fold for lack of time cannot be compared.
        count = min(map(len, self._losses))
        losses = np.concatenate([part[:count] for part in self._losses], axis=2)
        votings, best = losses.sum(axis=2).argmin(axis=1), 0
        for other in range(1, count):
            gains = losses[best, votings[best]] - losses[other, votings[other]]
            if gains.mean() > MIN_GAIN * gains.std() / len(gains) ** 0.5:
                best = other
        return best, self._votings[votings[best]]

    def _losses_of(self, candidate: SampleIndex, rows: Sample) -> Floats:
        """Return the losses, [votings, rows]."""
        reach = max(voting.reach for voting in self._votings)
        offsets = any(voting.needs_offsets for voting in self._votings)
        losses = [
            [self._loss(piece, found, voting) for voting in self._votings]
            for piece, found in leave_one_out(candidate, rows, reach, offsets=offsets)
        ]
        return np.hstack(losses) * (1 if rows.weights is None else rows.weights / self._max_weight)

    def _loss(self, rows: Sample, found: Voters, voting: Voting) -> Floats:
        outcome = decide(found, voting)
        if outcome.shares is None:
            return np.square((outcome.predictions - rows.targets) / self._target_range)
        # Mistakes alone are too few to rank settings by; the Brier score steadies them.
        own = class_share(rows.targets, found, outcome)
        brier = 1 - 2 * own + np.sum(outcome.shares**2, axis=1)
        return np.asarray(brier + (outcome.predictions != rows.targets))


def parts_in_time(rows: Sample, budget: TimeBudget, stage: str) -> Iterator[Sample]:
    """Yield the rows in random order, in growing parts, until the next would run late."""
    order, done = np.random.default_rng(0).permutation(rows.size), 0
    begun, count = budget.used, MIN_VALIDATION_ROWS
    while count >= MIN_VALIDATION_ROWS / 4 and done < rows.size:
        budget.announce(stage, done / rows.size)
        yield rows.take(order[done : done + count])
        done += count
        count = min(3 * done, int(done * budget.left / (budget.used - begun + 1e-9)))
