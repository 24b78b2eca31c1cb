"""The rows that a tuning works on, and the folds in which it validates what it learns."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.encoding import Encoder
from vizinho.learn.dataset import Sample
from vizinho.learn.scores import normalised_weights
from vizinho.learn.tuning import Tuning
from vizinho.search import Metric
from vizinho.vocabulary import Task

# A fold validates on a sixth of the rows, and on no more than it takes to tell settings apart.
FOLDS, VALIDATION_ROWS = 6, 2_500


class TargetValues(NamedTuple):
    """One target's value in each row."""

    task: Task
    values: Targets
    class_weights: Floats | None


class Fold(NamedTuple):
    """Places among the rows, in random order."""

    train: Ints
    validation: Ints


class Candidate(NamedTuple):
    """A distance that may be stored. None stands for the plain one."""

    tuning: Tuning | None
    by_fold: Sequence[Tuning | None]
    """For each of the first folds, one like it that did not learn from the validation rows."""


class TrainingSet:
    """Encoded rows with all their targets, and the plain distance between them."""

    def __init__(
        self, samples: Sequence[Sample], tasks: Sequence[Task], encoder: Encoder, metric: Metric,
        missing: Mapping[str, float],
    ) -> None:  # fmt: skip
        """The samples are of the same rows, one for each target."""
        self._samples, self._tasks = samples, tasks
        self.encoder, self.metric, self.missing = encoder, metric, missing
        rows = samples[0]
        self.size, self.encoded, self.weights = rows.size, rows.encoded, rows.weights
        self.targets = [
            TargetValues(task, sample.targets, sample.class_weights)
            for task, sample in zip(tasks, samples, strict=True)
        ]
        self.times, alone = rows.times, np.arange(rows.size)
        self.groups = alone
        """Numbered from 0. A row with no group makes one of its own."""
        if rows.groups is not None:
            groups = np.where(rows.groups < 0, -1 - alone, rows.groups)
            self.groups = np.unique(groups, return_inverse=True)[1]

    def take(self, rows: Ints | Mask) -> "TrainingSet":
        first = self._samples[0].take(rows)
        others = [one._replace(encoded=self.encoded[:, :0]).take(rows) for one in self._samples[1:]]
        return TrainingSet([first, *others], self._tasks, self.encoder, self.metric, self.missing)

    def loss_weights(self, target: TargetValues) -> Floats:
        """Return how much each row counts in a target's loss, with a mean of 1."""
        weights = normalised_weights(self.weights, self.size)
        if target.class_weights is not None:
            weights = normalised_weights(weights * target.class_weights, self.size)
        return weights * self.size

    @cached_property
    def folds(self) -> list[Fold]:
        """Each leaves out whole groups. Under `time` there is one, which leaves out the latest."""
        random = np.random.default_rng(0)
        order = random.permutation(self.size)
        ranks = random.permutation(int(self.groups.max()) + 1)[self.groups]
        if self.times is None:
            count = min(int(ranks.max()) + 1, max(FOLDS, self.size // VALIDATION_ROWS))
            masks = [(ranks % count != fold, ranks % count == fold) for fold in range(count)]
        else:
            masks = [self._latest_fold(self.times, ranks)]
        return [
            Fold(order[train[order]], order[validation[order]][:VALIDATION_ROWS])
            for train, validation in masks
        ]

    def _latest_fold(self, times: Ints, ranks: Ints) -> tuple[Mask, Mask]:
        cut = max(np.quantile(times, 1 - 1 / FOLDS, method="higher"), np.unique(times)[:2][-1])
        late = times >= cut
        # Where most groups last into the latest period, only some of them can be left out.
        if np.isin(ranks, ranks[late]).mean() > 0.5 and len(np.unique(ranks)) < self.size:
            late &= np.isin(ranks, np.unique(ranks[late])[::3])
        return (times < cut) & ~np.isin(ranks, ranks[late]), late

    @cached_property
    def validated_folds(self) -> list[Fold]:
        """The first folds, which together have rows enough to choose by."""
        before = np.cumsum([0, *(len(fold.validation) for fold in self.folds[:-1])])
        return self.folds[: np.count_nonzero(before < 0.8 * VALIDATION_ROWS)]
