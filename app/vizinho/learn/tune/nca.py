"""Neighbourhood components analysis (NCA; Goldberger et al., 2004), for classes and for numbers.

It reshapes coordinates so that a softmax vote of each row's neighbours predicts it well. The vote
is over the nearest rows only, which each round finds anew.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Singles, Targets
from vizinho.kernels import In2D, Out2D, Out3D, kernel
from vizinho.learn.splits import others_than
from vizinho.learn.tune.lbfgs import minimise
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.search import Index, Metric

# Judgements, guided by the tables in docs/choosing-k.md. More of each costs more time.
NEIGHBOURS = 50
STEPS = 12
WEIGHING_ROUNDS, MIXING_ROUNDS = 3, 2
# How far a parameter may move in one round: further off, the lists of neighbours no longer hold.
MAX_MOVE = 2.0
# Regularisation toward equal weights and toward no mixing, divided by the number of queries.
WEIGHING_PENALTY, MIXING_PENALTY = 3.0, 30.0
# Added to a class's probability, so that a mislabelled row cannot dominate the log loss.
SMOOTHING = 0.05


class TrainingSet(NamedTuple):
    """Rows to train on. The first few also act as queries."""

    points: Singles
    queries: Singles
    """Where those would lie had their own targets not helped to place them."""
    rare: Singles
    keys: Ints
    """With `rare`, the rows' sparse entries. Each is weighed, but none is mixed."""
    targets: Targets | Singles
    weights: Singles
    classify: bool


class _SoftmaxLoss:
    """A differentiable stand-in for the error of predicting the queries from their neighbours."""

    def __init__(
        self, train: TrainingSet, transform: Callable[[Singles], Singles], rare: Singles
    ) -> None:
        """The neighbours are those under this transform, and with `rare` for the rows' own."""
        count, keys = len(train.queries), train.keys
        points, queries = (
            np.hstack([transform(rows), rare[: len(rows)], keys[: len(rows)]], dtype=np.float64)
            for rows in (train.points, train.queries)
        )
        reach = min(NEIGHBOURS + 1, len(points))
        _, found = Index(points, Metric(), keys.shape[1]).search(queries, reach)
        self.near = found[others_than(np.arange(count), found)].reshape(count, -1)
        a, b = train.rare[:count, None], train.rare[self.near]
        self.rare_squares = a * a + b * b - 2 * a * b * (keys[:count, None] == keys[self.near])

        theirs, own = train.targets[self.near], train.targets[:count, None]
        self._classify = train.classify
        # What a neighbour brings to the vote: whether its class is right, or its error.
        self._values = (theirs == own if train.classify else theirs - own).astype(np.float32)
        self._neighbour_weights = train.weights[self.near]
        self._query_weights = train.weights[:count] / train.weights[:count].sum()

    def loss(self, squares: Singles) -> tuple[float, Singles]:
        """Return the log of the loss, and its derivative by each squared distance."""
        distances = np.sqrt(squares.reshape(self.near.shape) + 1e-4)
        # The floor keeps clear of subnormal numbers, which are slow.
        logits = (distances.min(axis=1, keepdims=True) - distances).clip(-30)
        votes = self._neighbour_weights * np.exp(logits)
        votes /= votes.sum(axis=1, keepdims=True)
        expected = np.einsum("ij,ij->i", votes, self._values)
        if self._classify:
            losses = np.log((1 + SMOOTHING) / (expected + SMOOTHING))
            derivatives = -1 / (expected + SMOOTHING)
        else:
            losses, derivatives = expected**2, 2 * expected
        loss = float(self._query_weights @ losses) + 1e-4
        votes *= (expected[:, None] - self._values) / distances
        derivatives = self._query_weights * derivatives / (2 * loss)
        return float(np.log(loss)), votes * derivatives[:, None]


def learn_weights(train: TrainingSet, groups: Ints, budget: TimeBudget) -> Singles:
    """Return a factor for each coordinate and entry: a shared one, × its group's, × its own."""
    width = len(groups)
    penalty = WEIGHING_PENALTY / len(train.queries)
    in_group = np.bincount(groups)[groups] > 1
    logs = np.zeros(1 + width + groups.max() + 1)

    def squared_factors(logs: Floats) -> Singles:
        own = logs[1 : 1 + width] + in_group * logs[1 + width :][groups]
        return np.asarray(np.exp(logs[0] + own), np.float32)

    def objective(logs: Floats) -> tuple[float, Floats]:
        factors = squared_factors(logs)
        loss, derivatives = softmax.loss(differences @ factors)
        each = derivatives.ravel() @ differences * factors
        gradient = np.concatenate([[each.sum()], each, np.bincount(groups, in_group * each)])
        # A pseudo-Huber penalty: linear far from zero, so that a useless column can reach 0.
        huber = np.hypot(1, logs[1:])
        gradient[1:] += penalty * logs[1:] / huber
        return loss + penalty * np.sum(huber - 1), gradient

    for done in budget.rounds("weighing the columns", WEIGHING_ROUNDS):
        factors, rare_factors = np.split(np.sqrt(squared_factors(logs)), [train.points.shape[1]])
        softmax = _SoftmaxLoss(train, factors.__mul__, train.rare * rare_factors)
        differences = train.points[softmax.near]
        differences -= train.queries[:, None]
        np.square(differences, out=differences)
        if len(rare_factors):
            differences = np.concatenate([differences, softmax.rare_squares], axis=2)
        differences = differences.reshape(-1, width)
        if done == 0:
            squares = differences.sum(axis=1)
            logs[0] = min(range(-3, 8), key=lambda log: softmax.loss(squares * 2.718**log)[0])
        logs = minimise(objective, logs, MAX_MOVE, STEPS, lambda: not budget.left)
    return np.sqrt(squared_factors(logs))


def learn_mixing(train: TrainingSet, budget: TimeBudget) -> Singles:
    """Return a square matrix that mixes the coordinates: a scale, times identity plus a change."""
    points, queries = train.points, train.queries
    width = points.shape[1]
    penalty = MIXING_PENALTY / len(queries)
    changes = np.zeros(1 + width * width)

    def matrix(changes: Floats) -> Singles:
        mixing = np.eye(width) + changes[1:].reshape(width, width)
        return np.asarray(np.exp(changes[0]) * mixing, np.float32)

    def objective(changes: Floats) -> tuple[float, Floats]:
        mixing = matrix(changes)
        mixed = queries @ mixing, points @ mixing
        squares = np.empty(softmax.near.shape, np.float32)
        _squared_distances(*mixed, softmax.near, squares)
        loss, derivatives = softmax.loss(squares + softmax.rare_squares.sum(axis=2))
        gradients = np.zeros((2, *points.shape), np.float32)
        _add_gradients(*mixed, softmax.near, derivatives, gradients)
        each = queries.T @ gradients[0, : len(queries)] + points.T @ gradients[1]
        gradient = np.exp(changes[0]) * each.ravel() + 2 * penalty * changes[1:]
        return loss + penalty * np.sum(changes[1:] ** 2), np.append(np.sum(each * mixing), gradient)

    for _ in budget.rounds("combining the columns", MIXING_ROUNDS):
        softmax = _SoftmaxLoss(train, matrix(changes).__rmatmul__, train.rare)
        changes = minimise(objective, changes, MAX_MOVE, STEPS, lambda: not budget.left)
    return matrix(changes)


@kernel(fastmath=True)
def _squared_distances(
    queries: In2D[Singles], points: In2D[Singles], near: In2D[Ints], out: Out2D[Singles]
) -> None:
    for query in range(len(near)):
        for j in range(near.shape[1]):
            total, row = np.float32(0), near[query, j]
            for i in range(queries.shape[1]):
                gap = queries[query, i] - points[row, i]
                total += gap * gap
            out[query, j] = total


@kernel(fastmath=True)
def _add_gradients(
    queries: In2D[Singles], points: In2D[Singles], near: In2D[Ints],
    derivatives: In2D[Singles], out: Out3D[Singles],
) -> None:  # fmt: skip
    """Carry derivatives by squared distances back to the queries, out[0], and points, out[1]."""
    for query in range(len(near)):
        for j in range(near.shape[1]):
            factor, row = np.float32(2) * derivatives[query, j], near[query, j]
            for i in range(queries.shape[1]):
                change = factor * (queries[query, i] - points[row, i])
                out[0, query, i] += change
                out[1, row, i] -= change
