"""The loss of a softmax vote among a batch of rows, and its gradient by their coordinates.

This is neighbourhood components analysis (Goldberger et al., 2004) in the form of ModernNCA (Ye et
al., 2024): a row's weight is e^(-distance), and the loss is log-loss or squared error.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Ints, Mask, Singles
from vizinho.kernels import In1D, In2D, Out1D, Out2D, kernel

Codes = NDArray[np.int32]

# Added to a class's probability, so that a mislabelled row cannot dominate the log-loss.
SMOOTHING = 0.002
# Keeps the gradient of a distance finite at zero, and covers the rounding of its square.
SOFTENING = 1e-3


class Labels(NamedTuple):
    """What the loss knows of each row. The last axis is the rows'."""

    targets: Singles
    """[targets, rows]: standardised numbers, or classes' codes."""
    weights: Singles
    groups: Codes
    """A row gets no vote from its own group, which with no groups is itself."""
    times: Codes
    deadlines: Codes
    """A row gets votes only from those whose time is less than its deadline."""

    def take(self, rows: Ints | slice) -> "Labels":
        return Labels._make(np.ascontiguousarray(part[..., rows]) for part in self)


def vote_losses(
    queries: Singles, points: Singles, asking: Labels, voting: Labels, classify: Mask,
    emphasis: Singles, room: Singles | None = None,
) -> tuple[Singles, Singles]:  # fmt: skip
    """Return each target's mean loss, and the derivatives of their sum times `emphasis`.

    Those are by half of each squared distance, [queries, points].
    """
    pairs = np.matmul(queries, np.ascontiguousarray(points.T), out=room)
    losses = np.zeros(len(classify), np.float32)
    lengths = [np.einsum("ij,ij->i", rows, rows) for rows in (queries, points)]
    shares = asking.weights / asking.weights.sum()
    _vote(
        pairs, lengths[0], lengths[1], asking.targets, shares, asking.groups, asking.deadlines,
        voting.targets, voting.weights, voting.groups, voting.times, classify, emphasis, losses,
    )  # fmt: skip
    return losses, pairs


def coordinate_gradients(points: Singles, derivatives: Singles) -> Singles:
    """Carry `vote_losses`' derivatives back to the points, the first of which were the queries."""
    count = len(derivatives)
    ones = np.ones(len(points), np.float32)
    gradients: Singles = (ones[:count] @ derivatives)[:, None] * points
    gradients -= derivatives.T @ points[:count]
    gradients[:count] += (derivatives @ ones)[:, None] * points[:count] - derivatives @ points
    return gradients


@kernel(fastmath=True, error_model="numpy")
def _vote(
    pairs: Out2D[Singles], query_lengths: In1D[Singles], lengths: In1D[Singles],
    truths: In2D[Singles], shares: In1D[Singles], query_groups: In1D[Codes],
    deadlines: In1D[Codes], targets: In2D[Singles], weights: In1D[Singles], groups: In1D[Codes],
    times: In1D[Codes], classify: In1D[Mask], emphasis: In1D[Singles], losses: Out1D[Singles],
) -> None:  # fmt: skip
    """Turn the dot products in `pairs` into derivatives, and add up the losses."""
    single, count = np.float32, pairs.shape[1]
    zero, one, far = single(0), single(1), single(1e9)
    distances, votes = np.empty(count, single), np.empty(count, single)
    for query in range(len(pairs)):
        row, group, deadline = pairs[query], query_groups[query], deadlines[query]
        own = query_lengths[query]
        for j in range(count):
            square = abs(own + lengths[j] - single(2) * row[j]) + single(SOFTENING)
            may_vote = (groups[j] != group) & (times[j] < deadline)
            distances[j] = np.sqrt(square) + (zero if may_vote else far)
            row[j] = 0
        shift = far
        for j in range(count):
            shift = distances[j] if distances[j] < shift else shift
        if shift >= far:
            continue
        total = zero
        for j in range(count):
            # e^-x as (1 - x/256)^256, which is vectorised. The cut keeps clear of subnormals.
            excess = distances[j] - shift
            vote = one - min(excess, single(30)) * single(1 / 256)
            for _ in range(8):
                vote *= vote
            votes[j] = vote * weights[j] * (one if excess < single(30) else zero)
            total += votes[j]

        for target in range(len(targets)):
            truth, theirs, is_class = truths[target, query], targets[target], classify[target]
            # What a row brings to the vote: whether its class is right, or its error.
            expected = zero
            for j in range(count):
                hit = one if theirs[j] == truth else zero
                expected += votes[j] * (hit if is_class else theirs[j] - truth)
            expected /= total
            if is_class:
                loss = np.log(single(1 + SMOOTHING) / (expected + single(SMOOTHING)))
                slope = -one / (expected + single(SMOOTHING))
            else:
                loss, slope = expected * expected, single(2) * expected
            losses[target] += shares[query] * loss
            slope *= shares[query] * emphasis[target] / total
            for j in range(count):
                hit = one if theirs[j] == truth else zero
                brought = hit if is_class else theirs[j] - truth
                row[j] += slope * votes[j] * (expected - brought) / distances[j]
