"""Reshaping coordinates so that a soft vote of each row's neighbours predicts it well.

This is neighbourhood components analysis, over lists of neighbours that each round finds anew.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types
from scipy import sparse

from vizinho.arrays import Floats, Ints, Singles, Targets
from vizinho.kernels import kernel, reads, writes
from vizinho.learn.dataset import others_than
from vizinho.learn.tune.time_budget import Budget
from vizinho.search import Index, Metric

NEIGHBOURS = 50
STEPS = 12
# How far a parameter may move in one round: further off, the lists of neighbours no longer hold.
STRIDE = 2.0
WEIGHING_ROUNDS, MIXING_ROUNDS = 3, 2
# Pulls toward equal weights and toward no mixing. They fade as rows are added.
WEIGHING_PULL, MIXING_PULL = 3.0, 30.0
# Keeps a row that nothing explains, perhaps mislabelled, from ruling the loss.
LEAST_SHARE = 0.05


class Lesson(NamedTuple):
    """Rows to learn from. The first few also act as queries."""

    points: Singles
    queries: Singles
    """Where those would lie had their own targets not helped to place them."""
    targets: Targets | Singles
    weights: Singles
    classify: bool


class _SoftVote:
    """A differentiable stand-in for the error of predicting the queries from their neighbours."""

    def __init__(self, lesson: Lesson, shape: Callable[[Singles], Singles]) -> None:
        count = len(lesson.queries)
        index = Index(shape(lesson.points).astype(np.float64), Metric())
        reach = min(NEIGHBOURS + 1, len(lesson.points))
        _, found = index.search(shape(lesson.queries).astype(np.float64), reach)
        self.near = found[others_than(np.arange(count), found)].reshape(count, -1)

        theirs, own = lesson.targets[self.near], lesson.targets[:count, None]
        self._classify = lesson.classify
        self._merits = (theirs == own if lesson.classify else theirs - own).astype(np.float32)
        self._says = lesson.weights[self.near]
        self._stakes = lesson.weights[:count] / lesson.weights[:count].sum()

    def loss(self, squares: Singles) -> tuple[float, Singles]:
        """Return the log of the loss, and its slope along each squared distance."""
        distances = np.sqrt(squares.reshape(self.near.shape) + 1e-4)
        # The floor keeps clear of subnormal numbers, which are slow.
        votes = self._says * np.exp((distances.min(axis=1, keepdims=True) - distances).clip(-30))
        votes /= votes.sum(axis=1, keepdims=True)
        merit = np.einsum("ij,ij->i", votes, self._merits)
        if self._classify:
            losses = np.log((1 + LEAST_SHARE) / (merit + LEAST_SHARE))
            slopes = -1 / (merit + LEAST_SHARE)
        else:
            losses, slopes = merit**2, 2 * merit
        loss = float(self._stakes @ losses) + 1e-4
        votes *= (merit[:, None] - self._merits) / distances
        return float(np.log(loss)), votes * (self._stakes * slopes / (2 * loss))[:, None]


def learn_weights(lesson: Lesson, families: Ints, budget: Budget) -> Singles:
    """Return a factor for each coordinate: one shared, times its family's, times its own."""
    width = len(families)
    pull = WEIGHING_PULL / len(lesson.queries)
    in_family = np.bincount(families)[families] > 1
    logs = np.zeros(1 + width + families.max() + 1)

    def squared_factors(logs: Floats) -> Singles:
        own = logs[1 : 1 + width] + in_family * logs[1 + width :][families]
        return np.asarray(np.exp(logs[0] + own), np.float32)

    def objective(logs: Floats) -> tuple[float, Floats]:
        factors = squared_factors(logs)
        loss, slopes = vote.loss(gaps @ factors)
        each = slopes.ravel() @ gaps * factors
        gradient = np.concatenate([[each.sum()], each, np.bincount(families, in_family * each)])
        # Quadratic near zero and then linear, so that a clear case can go all the way.
        strain = np.hypot(1, logs[1:])
        gradient[1:] += pull * logs[1:] / strain
        return loss + pull * np.sum(strain - 1), gradient

    for done in range(WEIGHING_ROUNDS):
        budget.say("weighing the columns", done / WEIGHING_ROUNDS)
        vote = _SoftVote(lesson, np.sqrt(squared_factors(logs)).__mul__)
        gaps = lesson.points[vote.near]
        gaps -= lesson.queries[:, None]
        gaps = np.square(gaps, out=gaps).reshape(-1, width)
        if done == 0:
            squares = gaps.sum(axis=1)
            logs[0] = min(range(-3, 8), key=lambda log: vote.loss(squares * 2.718**log)[0])
        logs = _descend(objective, logs, budget)
        if budget.left < budget.used / (done + 1) / 2:
            break
    return np.sqrt(squared_factors(logs))


def learn_mixing(lesson: Lesson, budget: Budget) -> Singles:
    """Return a square matrix that mixes the coordinates: a scale, times identity plus a change."""
    points, queries = lesson.points, lesson.queries
    width = points.shape[1]
    pull = MIXING_PULL / len(queries)
    changes = np.zeros(1 + width * width)

    def matrix(changes: Floats) -> Singles:
        mixing = np.eye(width) + changes[1:].reshape(width, width)
        return np.asarray(np.exp(changes[0]) * mixing, np.float32)

    def objective(changes: Floats) -> tuple[float, Floats]:
        mixing = matrix(changes)
        asked, stored = queries @ mixing, points @ mixing
        squares = np.empty(vote.near.shape, np.float32)
        _squared_distances(asked, stored, vote.near, squares)
        loss, slopes = vote.loss(squares)
        starts = np.arange(0, slopes.size + 1, slopes.shape[1])
        links = sparse.csr_array(
            (slopes.ravel(), vote.near.ravel(), starts), (len(queries), len(points))
        )
        each = 2 * queries.T @ (links.sum(axis=1)[:, None] * asked - links @ stored)
        each += 2 * points.T @ (links.sum(axis=0)[:, None] * stored - links.T @ asked)
        gradient = np.exp(changes[0]) * each.ravel() + 2 * pull * changes[1:]
        return loss + pull * np.sum(changes[1:] ** 2), np.append(np.sum(each * mixing), gradient)

    for done in range(MIXING_ROUNDS):
        budget.say("combining the columns", done / MIXING_ROUNDS)
        vote = _SoftVote(lesson, matrix(changes).__rmatmul__)
        changes = _descend(objective, changes, budget)
        if budget.left < budget.used / (done + 1) / 2:
            break
    return matrix(changes)


def _descend(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, budget: Budget
) -> Floats:
    from scipy import optimize  # Slow to import, and most starts never tune.

    def stop_when_late(_: Floats) -> None:
        if not budget.left:
            raise StopIteration

    found = optimize.minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(start - STRIDE, start + STRIDE),
        callback=stop_when_late,
        options={"maxiter": STEPS, "maxfun": 2 * STEPS},
    )
    return np.asarray(found.x) if np.isfinite(found.fun) else start


@kernel(
    types.void(reads("float32", 2), reads("float32", 2), reads("int64", 2), writes("float32", 2)),
    fastmath=True,
)
def _squared_distances(queries: Singles, points: Singles, near: Ints, out: Singles) -> None:
    for query in range(len(near)):
        for j in range(near.shape[1]):
            total, row = np.float32(0), near[query, j]
            for i in range(queries.shape[1]):
                gap = queries[query, i] - points[row, i]
                total += gap * gap
            out[query, j] = total
