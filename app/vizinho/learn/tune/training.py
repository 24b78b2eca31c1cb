"""Training one network, by AdamW on the loss of a softmax vote."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Ints, Mask, Singles
from vizinho.kernels import In1D, In2D, Out1D, Out2D, kernel
from vizinho.learn.network import Entries, Slots, add_vectors
from vizinho.learn.tune.inputs import LearnedInput
from vizinho.learn.tune.soft_vote import Labels, coordinate_gradients, vote_losses

# These were chosen on the tables that docs/accuracy.md names as having guided the method.
WIDTH, HIDDEN = 32, 160
BATCH, QUERIES = 1024, 384
RATE, GAIN_RATE, DECAY, DROPOUT = 0.003, 0.04, 0.1, 0.15
WARM_UP_STEPS, AVERAGED_STEPS = 10, 50
# Rows of a wider table are mostly zeros, so its weights start no smaller than at this width.
INITIAL_CAP = 300


class Start(NamedTuple):
    """How a network begins. Training stops early, so this shapes what it ends as."""

    scale: float
    """The first layer's weights lie within this over the root of their number."""
    ramp_gain: float


class Layers(NamedTuple):
    """As `Network` has them."""

    table: Singles
    output: Singles

    def forward(
        self, entries: Entries, rows: Ints, masks: Singles | None = None
    ) -> tuple[Singles, Singles]:
        """Return the rows' coordinates and hidden units, under dropout's `masks` if any."""
        masks = np.ones((1, HIDDEN), np.float32) if masks is None else masks
        points, hidden = (np.empty((len(rows), size), np.float32) for size in (WIDTH, HIDDEN))
        _first_layer(*entries, rows, self.table, masks, points, hidden)
        points += hidden @ self.output
        # Distances come from dot products, which round less about the origin.
        points -= points[:64].mean(axis=0)
        return points, hidden


class _Weights:
    """An array that AdamW moves, and its running average, which is what gets used."""

    def __init__(self, values: Singles, rate: float, decay: float) -> None:
        self.values, self.average = values, values.copy()
        self._moments = np.zeros((2, values.size), np.float32)
        self._rate, self._decay = rate, decay

    def descend(self, gradients: Singles, step: int) -> None:
        rate = self._rate * min(1, step / WARM_UP_STEPS)
        averaging = max(1 / AVERAGED_STEPS, 5 / (step + 5))
        arrays = self.values.ravel(), gradients.ravel(), self._moments, self.average.ravel()
        _adamw(*arrays, step, rate, self._decay, averaging)


class Trainer:
    def __init__(
        self, inputs: list[LearnedInput], entries: Entries, labels: Labels, classify: Mask,
        rows: Ints, start: Start, seed: int,
    ) -> None:  # fmt: skip
        """It learns from these `rows` of `entries` and `labels`."""
        self._entries, self._labels, self._classify, self._rows = entries, labels, classify, rows
        self._random = random = np.random.default_rng(seed)
        self._bases = [one.basis for one in inputs if one.basis is not None]
        blanking = [one.blanking for one in inputs for _ in range(one.input.vectors)]
        self._blanking = np.array([*blanking, 0], np.float32)

        # Each input has a gain, and a curve's ramps one more. Gains learn quickly, so a useless
        # input fades before its many weights can fit noise.
        sizes = [size for basis in self._bases for size in (1, basis.shape[1] - 1)]
        sizes += [1] * (1 + len(inputs) - len(self._bases))
        self._gain_of = np.repeat(np.arange(len(sizes)), sizes)
        gains = np.ones(len(sizes), np.float32)
        gains[1 : 2 * len(self._bases) : 2] = start.ramp_gain
        self._gains = _Weights(gains, GAIN_RATE, 0)

        def layer(inputs: int, outputs: int, bound: float) -> _Weights:
            values = random.uniform(-bound, bound, (inputs, outputs))
            return _Weights(values.astype(np.float32), RATE, DECAY)

        bound = start.scale / min(sum(sizes), INITIAL_CAP) ** 0.5
        self._first = layer(sum(sizes), WIDTH + HIDDEN, bound)
        self._output = layer(HIDDEN, WIDTH, HIDDEN**-0.5)
        # Drawing dropout's masks takes long, so each step takes a stretch of these.
        kept = random.random((2 * BATCH, HIDDEN)) >= DROPOUT
        self._masks = (kept / (1 - DROPOUT)).astype(np.float32)
        self._pairs = np.empty((min(QUERIES, len(rows)), min(BATCH, len(rows))), np.float32)
        self._usual_losses = np.ones(len(classify), np.float32)
        self.steps = 0

    def step(self) -> None:
        random, first, output = self._random, self._first.values, self._output.values
        batch = random.choice(self._rows, min(BATCH, len(self._rows)), replace=False)
        shown = (random.random(len(self._blanking)) >= self._blanking)[:, None]
        gains = self._gains.values[self._gain_of, None]
        layers = Layers(self._table(first * gains) * shown, output)
        points, hidden = layers.forward(self._entries, batch, self._masks[random.integers(BATCH) :])

        # Each target's loss counts in proportion to its usual size, as in a geometric mean.
        labels = self._labels.take(batch)
        losses, derivatives = vote_losses(
            points[:QUERIES], points, labels.take(slice(QUERIES)), labels, self._classify,
            np.reciprocal(self._usual_losses), self._pairs,
        )  # fmt: skip
        self._usual_losses += 0.1 * (losses.clip(1e-6) - self._usual_losses)

        by_point, by_table = coordinate_gradients(points, derivatives), np.zeros_like(layers.table)
        by_hidden = by_point @ (output.T / np.float32(1 - DROPOUT))
        _backward(*self._entries, batch, by_point, by_hidden, hidden, by_table)
        by_first = np.empty_like(first)
        _change_basis([basis.T for basis in self._bases], by_table * shown, by_first)
        by_gain = np.bincount(self._gain_of, np.einsum("ij,ij->i", by_first, first))
        self.steps += 1
        self._output.descend(hidden.T @ by_point, self.steps)
        self._first.descend(by_first * gains, self.steps)
        self._gains.descend(by_gain.astype(np.float32), self.steps)
        # At zero an input could never come back.
        self._gains.values.clip(0.01, out=self._gains.values)

    def averaged(self) -> Layers:
        table = self._table(self._first.average * self._gains.average[self._gain_of, None])
        return Layers(table * (1 - self._blanking[:, None]), self._output.average.copy())

    def _table(self, first: Singles) -> Singles:
        table = np.empty((len(self._blanking), first.shape[1]), np.float32)
        _change_basis(self._bases, first, table)
        return table


def _change_basis(blocks: list[Singles], vectors: Singles, out: Singles) -> None:
    """Multiply by a block-diagonal matrix: these blocks, and then the identity."""
    row = column = 0
    for block in blocks:
        height, width = block.shape
        np.matmul(block, vectors[column : column + width], out=out[row : row + height])
        row, column = row + height, column + width
    out[row:] = vectors[column:]


@kernel(fastmath=True)
def _first_layer(
    ends: In1D[Ints], slots: In1D[Slots], amounts: In1D[Singles], rows: In1D[Ints],
    table: In2D[Singles], masks: In2D[Singles], points: Out2D[Singles], hidden: Out2D[Singles],
) -> None:  # fmt: skip
    sums = np.empty(table.shape[1], np.float32)
    width, units = points.shape[1], sums[points.shape[1] :]
    for at, row in enumerate(rows):
        for i in range(len(sums)):
            sums[i] = table[-1, i]
        start, mask = ends[row], masks[at % len(masks)]
        add_vectors(table, slots[start:], amounts[start:], ends[row + 1] - start, sums)
        for i in range(width):
            points[at, i] = sums[i]
        for i in range(len(units)):
            hidden[at, i] = max(units[i], np.float32(0)) * mask[i]


@kernel(fastmath=True)
def _backward(
    ends: In1D[Ints], slots: In1D[Slots], amounts: In1D[Singles], rows: In1D[Ints],
    by_point: In2D[Singles], by_hidden: In2D[Singles], hidden: In2D[Singles],
    by_table: Out2D[Singles],
) -> None:  # fmt: skip
    sums = np.empty(by_table.shape[1], np.float32)
    width, units = by_point.shape[1], sums[by_point.shape[1] :]
    for at, row in enumerate(rows):
        for i in range(width):
            sums[i] = by_point[at, i]
        for i in range(len(units)):
            units[i] = by_hidden[at, i] * np.float32(hidden[at, i] > 0)
        for entry in range(ends[row], ends[row + 1]):
            slot, amount = slots[entry], amounts[entry]
            for i in range(len(sums)):
                by_table[slot, i] += amount * sums[i]
        for i in range(len(sums)):
            by_table[-1, i] += sums[i]


@kernel(fastmath=True, error_model="numpy")
def _adamw(
    parameters: Out1D[Singles], gradients: In1D[Singles], moments: Out2D[Singles],
    average: Out1D[Singles], step: int, rate: float, decay: float, averaging: float,
) -> None:  # fmt: skip
    single = np.float32
    size = single(rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step))
    kept, means, squares = single(1 - rate * decay), moments[0], moments[1]
    for i in range(len(parameters)):
        # Without the tiny term, an idle parameter's moments would decay into slow subnormals.
        gradient = gradients[i] + single(1e-15)
        means[i] += single(0.1) * (gradient - means[i])
        squares[i] += single(0.01) * (gradient * gradient - squares[i])
        change = size * means[i] / (np.sqrt(squares[i]) + single(1e-8))
        parameters[i] = kept * parameters[i] - change
        average[i] += single(averaging) * (parameters[i] - average[i])
