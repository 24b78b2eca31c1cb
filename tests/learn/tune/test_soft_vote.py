import numpy as np
import pytest

from vizinho.learn.tune.soft_vote import (
    SMOOTHING,
    SOFTENING,
    Labels,
    coordinate_gradients,
    vote_losses,
)

QUERIES, EMPHASIS = 12, np.array([1, 0.5], np.float32)


def plain_losses(points, labels):
    distances = np.sqrt(np.square(points[:QUERIES, None] - points).sum(axis=2) + SOFTENING)
    may_vote = labels.groups[:QUERIES, None] != labels.groups
    may_vote &= labels.times < labels.deadlines[:QUERIES, None]
    votes, judged = np.exp(-distances) * labels.weights * may_vote, may_vote.any(axis=1)
    votes = votes[judged] / votes[judged].sum(axis=1, keepdims=True)
    classes, numbers = labels.targets
    right = (votes * (classes[:QUERIES][judged, None] == classes)).sum(axis=1)
    losses = (
        np.log((1 + SMOOTHING) / (right + SMOOTHING)),
        (votes @ numbers - numbers[:QUERIES][judged]) ** 2,
    )
    return np.array(losses) @ labels.weights[:QUERIES][judged] / labels.weights[:QUERIES].sum()


@pytest.mark.parametrize("seed", range(3))
def test_losses_and_gradients_match_a_plain_formula_under_groups_and_time(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 3)).astype(np.float32)
    targets = np.array([rng.integers(3, size=40), rng.normal(size=40)], np.float32)
    groups, times = rng.integers(8, size=(2, 40), dtype=np.int32)
    labels = Labels(targets, rng.uniform(0.5, 2, 40).astype(np.float32), groups, times, times)
    asking, classify = labels.take(slice(QUERIES)), np.array([True, False])
    losses, derivatives = vote_losses(points[:QUERIES], points, asking, labels, classify, EMPHASIS)
    assert losses == pytest.approx(plain_losses(points, labels), rel=0.01)

    nudges = 1e-5 * np.eye(points.size).reshape(-1, *points.shape)
    rises = [plain_losses(points + by, labels) - plain_losses(points - by, labels) for by in nudges]
    gradients = coordinate_gradients(points, derivatives).ravel()
    assert gradients == pytest.approx(np.array(rises) @ EMPHASIS / 2e-5, abs=0.004)
