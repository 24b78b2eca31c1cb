"""The one way from a query's neighbours to its prediction."""

from typing import NamedTuple, cast

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.predict.averages import average, average_signed
from vizinho.predict.kriging import DEFAULT_NUGGETS, MAX_KRIGING_K, krige
from vizinho.predict.linear import fit_planes, fit_sparse_planes
from vizinho.predict.spacings import measure_spacings
from vizinho.predict.vote import vote, vote_signed
from vizinho.predict.weighting import CODES, KERNELS, NO_ROW_WEIGHTS
from vizinho.vocabulary import Aggregator, Task, Weighting

# Spacings that nobody keeps are measured 1 MiB at a time, which stays in the cache.
_SPACINGS_AT_ONCE = 2**17


class Voters(NamedTuple):
    """Neighbours with their targets. Every array is [queries, k], nearest first.

    Places at an infinite distance are padding, for a query with fewer rows, and get no weight.
    """

    distances: Floats
    positions: Ints
    """Each row's place in write order: it rises, is never reused and has gaps."""
    targets: Targets
    weights: Floats | None = None
    """The rows' own weights."""
    offsets: Floats | None = None
    """Neighbour minus query, [queries, k, width]; `linear` and `kriging` need it."""
    keys: Ints | None = None
    """Where the offsets' last columns are sparse entries, the dimension that each stands for."""
    class_weights: Floats | None = None
    """They multiply the rows' weights in a classification, and only there."""
    spacings: Floats | None = None
    """[queries, k (k + 1) / 2], from `with_spacings`. Kriging then needs no offsets."""


class Voting(NamedTuple):
    """How neighbours become a prediction."""

    task: Task
    k: int
    weights: Weighting
    aggregator: Aggregator
    """With `kriging`, only `mean`."""
    length_scale: float | None = None
    """For `exponential` and `kriging`, as a distance. With None it follows each query's voters."""
    nugget: float | None = None
    """For `kriging`: a target's noise, as a share of the variance that distance explains."""

    @property
    def reach(self) -> int:
        """How many neighbours to fetch: a kernel takes its width from the first one left out."""
        return self.k + (self.weights in KERNELS)

    @property
    def is_possible(self) -> bool:
        """Whether the weighting takes this k and this aggregator."""
        return self.weights != "kriging" or (self.k <= MAX_KRIGING_K and self.aggregator == "mean")

    @property
    def needs_offsets(self) -> bool:
        """Whether the neighbours must come with their offsets."""
        is_linear = self.aggregator == "linear" and self.task == "regression"
        return is_linear or self.weights == "kriging"

    def cells(self, width: int) -> int:
        """Return how many numbers a query's vote holds, which its time follows too."""
        spacings = self.k if self.weights == "kriging" else 0
        return self.reach * (width + spacings if self.needs_offsets else 1)


class Outcome(NamedTuple):
    """The predictions, and how they came about."""

    predictions: Targets
    """Without meaning for a query that has no voter."""
    weights: Floats
    """Each of the k neighbours' weight, summing to 1. Kriging's may be negative."""
    shares: Floats | None
    """Classification only: a class's share at its nearest neighbour, and 0 at its others."""


def decide(voters: Voters, voting: Voting) -> Outcome:
    """Predict from the first k neighbours. A query's result never depends on the others."""
    distances, _, targets, row_weights, offsets, keys, class_weights, _ = voters
    task, k, weighting, aggregator, length_scale, _ = voting
    queries, found = distances.shape
    weights = np.empty((queries, min(k, found)))
    code, length_scale = CODES[weighting], length_scale or 0.0
    if is_signed := weighting == "kriging":
        _fill_kriging_weights(voters, voting, weights)
        row_weights = None  # They are in the weights now.
    if class_weights is not None and task == "classification":
        row_weights = class_weights if row_weights is None else class_weights * row_weights
    if row_weights is None:
        row_weights = NO_ROW_WEIGHTS

    if task == "classification":
        winners, shares = np.empty(queries, np.int64), np.empty(weights.shape)
        labels = as_codes(targets)
        if is_signed:
            vote_signed(row_weights, labels, weights, shares, winners)
        else:
            vote(distances, row_weights, code, length_scale, labels, weights, shares, winners)
        return Outcome(winners if labels is targets else winners.view(np.float64), weights, shares)

    values = np.empty(queries)
    targets = targets.astype(np.float64, copy=False)
    if is_signed:
        average_signed(targets, weights, values)
        return Outcome(values, weights, None)
    is_median = aggregator == "median"
    average(distances, row_weights, code, length_scale, targets, is_median, weights, values)
    if aggregator == "linear":
        assert offsets is not None
        if keys is None:
            fit_planes(offsets, targets, weights, values)
        else:
            fit_sparse_planes(offsets, keys, targets, weights, values)
    return Outcome(values, weights, None)


def as_codes(targets: Targets) -> Ints:
    """Fractional labels vote by their bits; adding zero makes -0.0 and 0.0 the same."""
    return cast("Ints", targets if targets.dtype.kind == "i" else (targets + 0.0).view(np.int64))


def with_spacings(voters: Voters, k: int) -> Voters:
    """Measure once what kriging needs of the offsets, for any constants and any k up to this."""
    return voters._replace(spacings=_spacings(voters, k, slice(None)))


def _spacings(voters: Voters, k: int, part: slice) -> Floats:
    distances = voters.distances[part, :k]
    queries, k = distances.shape
    if voters.spacings is not None and voters.spacings.shape[1] >= k * (k + 1) // 2:
        return voters.spacings[part]
    assert voters.offsets is not None
    keys = np.empty((queries, k, 0), np.int64) if voters.keys is None else voters.keys[part]
    spacings = np.zeros((queries, k * (k + 1) // 2))
    measure_spacings(distances, voters.offsets[part], keys, spacings)
    return spacings


def _fill_kriging_weights(voters: Voters, voting: Voting, weights: Floats) -> None:
    constants = voting.length_scale or 0.0, voting.nugget or DEFAULT_NUGGETS[voting.task]
    step = max(1, 2 * _SPACINGS_AT_ONCE // voting.k**2)
    for start in range(0, len(weights), step):
        part = slice(start, start + step)
        row_weights = NO_ROW_WEIGHTS if voters.weights is None else voters.weights[part]
        spacings = _spacings(voters, voting.k, part)
        krige(voters.distances[part], spacings, row_weights, *constants, weights[part])
