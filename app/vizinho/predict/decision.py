"""The one way from a query's neighbours to its prediction."""

from typing import Any, NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.predict.averages import average
from vizinho.predict.linear import fit_planes, fit_sparse_planes
from vizinho.predict.vote import vote
from vizinho.predict.weighting import CODES, KERNELS, NO_ROW_WEIGHTS
from vizinho.vocabulary import Aggregator, Task, Weighting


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
    """Neighbour minus query, [queries, k, width]; only `linear` needs it."""
    keys: Ints | None = None
    """Where the offsets' last columns are sparse entries, the dimension that each stands for."""
    class_weights: Floats | None = None
    """They multiply the rows' weights in a classification, and only there."""


class Voting(NamedTuple):
    """How neighbours become a prediction."""

    task: Task
    k: int
    weights: Weighting
    aggregator: Aggregator

    @property
    def reach(self) -> int:
        """How many neighbours to fetch: a kernel takes its width from the first one left out."""
        return self.k + (self.weights in KERNELS)

    @property
    def fits_planes(self) -> bool:
        """Whether the neighbours must come with their offsets."""
        return self.task == "regression" and self.aggregator == "linear"


class Outcome(NamedTuple):
    """The predictions, and how they came about."""

    predictions: Targets
    """Without meaning for a query that has no voter."""
    weights: Floats
    """Each of the k neighbours' weight, summing to 1."""
    shares: Floats | None
    """Classification only: a class's share at its nearest neighbour, and 0 at its others."""


def decide(voters: Voters, voting: Voting) -> Outcome:
    """Predict from the first k neighbours. A query's result never depends on the others."""
    distances, _, targets, row_weights, offsets, keys, class_weights = voters
    task, k, weighting, aggregator = voting
    if class_weights is not None and task == "classification":
        row_weights = class_weights if row_weights is None else class_weights * row_weights
    if row_weights is None:
        row_weights = NO_ROW_WEIGHTS
    queries, found = distances.shape
    weights = np.empty((queries, min(k, found)))
    code = CODES[weighting]

    if task == "classification":
        winners, shares = np.empty(queries, np.int64), np.empty(weights.shape)
        # Fractional labels vote by their bits; adding zero makes -0.0 and 0.0 the same.
        whole = targets.dtype.kind == "i"
        labels: Any = targets if whole else (targets + 0.0).view(np.int64)
        vote(distances, row_weights, code, labels, weights, shares, winners)
        return Outcome(winners if whole else winners.view(np.float64), weights, shares)

    values = np.empty(queries)
    targets = targets.astype(np.float64, copy=False)
    average(distances, row_weights, code, targets, aggregator == "median", weights, values)
    if aggregator == "linear":
        assert offsets is not None
        if keys is None:
            fit_planes(offsets, targets, weights, values)
        else:
            fit_sparse_planes(offsets, keys, targets, weights, values)
    return Outcome(values, weights, None)
