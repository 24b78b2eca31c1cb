"""A distance from several networks. Validation rows tell how to start them and when to stop."""

import itertools
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.cancellation import stop_if_abandoned
from vizinho.learn.network import InputReader
from vizinho.learn.scores import classes_of, normalised_weights
from vizinho.learn.tune.inputs import choose_inputs
from vizinho.learn.tune.joining import joined
from vizinho.learn.tune.losses import spread_of
from vizinho.learn.tune.soft_vote import Labels, vote_losses
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tune.training import HIDDEN, WIDTH, Layers, Start, Trainer
from vizinho.learn.tune.training_set import Candidate, Fold, TrainingSet
from vizinho.learn.tuning import Tuning, term_dimensions, term_values

# The first is for any table. The others are tried if time allows: for a noisy target, and for
# one that follows fine detail.
STARTS = (Start(2.0, 1.0), Start(0.4, 0.3), Start(5.0, 0.3))
# More networks gain ever less, and each adds to a prediction's time and to what is stored. These
# many weights take 1.3 MB.
MAX_NETWORKS, MAX_WEIGHTS = 6, 500_000
# No network gets more than its part of the time, as if there were this many.
WANTED_NETWORKS = 3
MAX_STEPS = 2_000
# Training stops once it has gone on half as long again, and this many steps, with no gain.
PATIENCE = 30
# The rows that vote when training is checked.
CHECK_VOTERS = 3_000
# A number this little correlated with its own rank has outliers that would drown the other rows.
SKEWED = 0.95

_STAGE = "learning a distance"


class _Trial(NamedTuple):
    """A network for each fold, from the step at which they together did best."""

    loss: float
    start: Start
    steps: int
    networks: list[Layers]
    seconds: float
    """What it took one of them to get there."""


def learn_ensemble(rows: TrainingSet, budget: TimeBudget) -> Candidate | None:
    """Cross-validate each start, and then train the best on all rows, as often as time allows."""
    budget.announce(_STAGE)
    networks = _Networks(rows)
    if not networks.size:
        return None
    count = int(np.clip(MAX_WEIGHTS // networks.size, 1, MAX_NETWORKS))
    folds, trials, longest = rows.validated_folds, list[_Trial](), 0.0
    share = min(1, len(folds) / min(count, WANTED_NETWORKS))
    for at, start in enumerate(STARTS):
        if trials and budget.left < longest + count * trials[0].seconds:
            break
        own = budget.part(budget.left * share, (0.5 - 0.5 / 2**at, 0.5 - 0.25 / 2**at))
        trials.append(networks.cross_validate(start, folds, own))
        longest = max(longest, own.used)
    best = min(trials, key=lambda trial: trial.loss)
    if not best.steps:
        return None

    # A network that is cut short would make the others worse.
    whole, again = list[Layers](), budget.part(budget.left, (0.5, 1.0))
    while len(whole) < count and again.left > 0.8 * best.seconds:
        again.announce(_STAGE, len(whole) / count)
        whole.append(networks.train(np.arange(rows.size), best, again))
    # One network does worse than several, so where it is cheap each fold gets several too.
    by_fold = [[layers] for layers in best.networks]
    while (
        len(by_fold[0]) < min(count, WANTED_NETWORKS) and again.left > 2 * len(folds) * best.seconds
    ):
        for fold, trained in zip(folds, by_fold, strict=True):
            trained.append(networks.train(fold.train, best, again))
    tuning = networks.tuning([*whole, *best.networks][:count])
    return Candidate(tuning, [networks.tuning(own) for own in by_fold])


class _Networks:
    """What all the networks for some rows have in common."""

    def __init__(self, rows: TrainingSet) -> None:
        dimensions = term_dimensions(rows.encoder, rows.metric)
        values = term_values(rows.encoded, rows.encoder, rows.metric)
        self._rows, self._seeds = rows, itertools.count()
        self._inputs = choose_inputs(values, rows.encoder, dimensions, rows.missing)
        inputs = [one.input for one in self._inputs]
        self._entries = InputReader(inputs, rows.encoder, dimensions).read(values)
        self._labels, self._classify = _labels(rows)
        self.size = sum(one.vectors for one in inputs) * (HIDDEN + WIDTH)
        """About how many weights each has."""

    def cross_validate(self, start: Start, folds: list[Fold], budget: TimeBudget) -> _Trial:
        """Train in step, since one fold's few rows would stop at a lucky moment."""
        trainers = [self._trainer(fold.train, start) for fold in folds]
        best, steps = _Trial(np.inf, start, 0, [one.averaged() for one in trainers], 0.0), 0
        while steps < min(MAX_STEPS, 1.5 * best.steps + PATIENCE) and budget.left:
            for _ in range(max(4, steps // 6)):
                budget.announce(_STAGE, min(1, steps / MAX_STEPS))
                for trainer in trainers:
                    trainer.step()
                steps += 1
                if not budget.left:
                    break
            networks = [trainer.averaged() for trainer in trainers]
            losses = np.sum([*map(self._summed_losses, networks, folds)], axis=0)
            if (loss := np.log(losses.clip(1e-6)).mean()) < best.loss:
                best = _Trial(loss, start, steps, networks, budget.used / len(folds))
        return best

    def train(self, rows: Ints, like: _Trial, budget: TimeBudget) -> Layers:
        trainer = self._trainer(rows, like.start)
        while trainer.steps < like.steps and budget.left:
            stop_if_abandoned()
            trainer.step()
        return trainer.averaged()

    def tuning(self, networks: list[Layers]) -> Tuning:
        shown = self._rows.folds[0].train[:CHECK_VOTERS]
        placed = [(layers, layers.forward(self._entries, shown)[0]) for layers in networks]
        return joined(self._rows, self._inputs, placed)

    def _trainer(self, rows: Ints, start: Start) -> Trainer:
        seed = next(self._seeds)
        return Trainer(self._inputs, self._entries, self._labels, self._classify, rows, start, seed)

    def _summed_losses(self, layers: Layers, fold: Fold) -> Floats:
        queries, voters = fold.validation, fold.train[:CHECK_VOTERS]
        points, _ = layers.forward(self._entries, np.append(queries, voters))
        losses, _ = vote_losses(
            points[: len(queries)], points[len(queries) :], self._labels.take(queries),
            self._labels.take(voters), self._classify, np.ones(len(self._classify), np.float32),
        )  # fmt: skip
        return losses.astype(np.float64) * len(queries)


def _labels(rows: TrainingSet) -> tuple[Labels, Mask]:
    """Return the labels, and which of their targets are classes. A skewed number comes twice."""
    targets: list[tuple[Floats | Ints, bool]] = []
    for task, values, _ in rows.targets:
        codes = classes_of(values)[1]
        if task == "classification":
            targets.append((codes, True))
            continue
        ranks = np.sort(codes).searchsorted(codes)
        plain, ranked = ((one - one.mean()) / spread_of(one) for one in (values, ranks))
        targets += [(plain, False), (ranked, False)][: 1 + (np.mean(plain * ranked) < SKEWED)]
    # The vote is shared, so with several targets it cannot follow each one's class weights.
    weights = normalised_weights(rows.weights, rows.size) * rows.size
    weights = rows.loss_weights(rows.targets[0]) if len(rows.targets) == 1 else weights
    times = np.zeros(rows.size) if rows.times is None else rows.times
    deadlines = times + 1 if rows.times is None else times
    numbers, classify = zip(*targets, strict=True)
    labels = Labels(
        np.array(numbers, np.float32),
        weights.clip(1e-6).astype(np.float32),
        *(keys.astype(np.int32) for keys in (rows.groups, times, deadlines)),
    )
    return labels, np.array(classify)
