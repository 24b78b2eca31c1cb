"""What a way of voting loses on each row, and whether one loses less than another."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.learn.scores import Predicted
from vizinho.learn.tune.sample_index import for_target
from vizinho.learn.tune.training_set import TrainingSet
from vizinho.predict import Voters, Voting, decide
from vizinho.vocabulary import Task

# While choosing, a class with no vote counts as this probable: the score's own floor would let
# one such row outweigh fifty ordinary ones.
LEAST_SHARE = 1e-4
# Keeps the ratio of two losses finite, and a target that is always right from outweighing others.
LEAST_LOSS = 1e-6


class Judged(NamedTuple):
    """Some rows, and for each target their voters."""

    places: Ints
    voters: list[Voters]

    @classmethod
    def of(cls, rows: TrainingSet, places: Ints, voters: Voters) -> "Judged":
        """Leave out the rows that nobody may judge."""
        if not (has_voters := np.isfinite(voters.distances[:, 0])).all():
            places = places[has_voters]
            voters = Voters._make(None if part is None else part[has_voters] for part in voters)
        return cls(places, [for_target(voters, target) for target in rows.targets])


def for_task(voting: Voting, task: Task) -> Voting:
    """Several targets share one way of voting, whose aggregator is for the numbers alone."""
    return voting._replace(
        task=task, aggregator=voting.aggregator if task == "regression" else "mean"
    )


def predict(
    rows: TrainingSet,
    pieces: Iterable[Judged],
    voting: Voting,
    positives: Sequence[float | None] = (),
) -> list[Predicted]:
    """Return each target's predictions."""
    found: list[list[Predicted]] = [[] for _ in rows.targets]
    for places, voters in pieces:
        for at, (target, own) in enumerate(zip(rows.targets, voters, strict=True)):
            outcome = decide(own, for_task(voting, target.task))
            positive = positives[at] if positives else None
            found[at].append(Predicted.of(target.values[places], own, outcome, positive))
    return [Predicted.joined(own) for own in found]


class Losses(NamedTuple):
    """[targets, rows], each row's times its weight."""

    losses: Floats
    """Log-loss, or squared error over the target's variance."""
    mistakes: Floats
    """1 for a wrong class. For a number, the loss again."""
    groups: Ints

    @classmethod
    def of(
        cls,
        rows: TrainingSet,
        places: Ints,
        predicted: Sequence[Predicted],
        least: float = LEAST_SHARE,
    ) -> "Losses":
        losses, mistakes = np.empty((2, len(predicted), len(places)))
        for at, (target, (guesses, shares, _)) in enumerate(
            zip(rows.targets, predicted, strict=True)
        ):
            truth = target.values[places]
            if shares is None:
                errors = np.subtract(guesses, truth, dtype=np.float64) / spread_of(target.values)
                losses[at] = mistakes[at] = np.square(errors.clip(-1e50, 1e50))
            else:
                losses[at], mistakes[at] = -np.log(shares.clip(least, 1)), guesses != truth
            weights = rows.loss_weights(target)[places]
            losses[at] *= weights
            mistakes[at] *= weights
        return cls(losses, mistakes, rows.groups[places])

    @property
    def total(self) -> float:
        """The geometric mean over the targets, in which each counts alike whatever its unit."""
        return float(np.exp(np.log(self.losses.mean(axis=1) + LEAST_LOSS).mean()))

    def lead_over(self, other: "Losses") -> float:
        """Return by how many standard errors the loss is less than the other's on the same rows."""
        usual = (self.losses + other.losses).mean(axis=1, keepdims=True) + LEAST_LOSS
        return self._z_score(((other.losses - self.losses) / usual).sum(axis=0))

    def lag_behind(self, other: "Losses") -> float:
        """Return by how many standard errors it makes more mistakes, on its worst target."""
        return max(map(self._z_score, self.mistakes - other.mistakes))

    def _z_score(self, gaps: Floats) -> float:
        """For mistakes this is McNemar's. A group's rows share their luck, so they count as one."""
        sums = np.bincount(self.groups, gaps)
        return float(sums.sum() / (np.linalg.norm(sums) or 1.0))


def spread_of(values: Floats | Ints) -> float:
    """Return the standard deviation, however huge or tiny; 1 for a constant."""
    numbers = values.astype(np.float64)
    extent = float(np.ptp(numbers))
    return (extent and extent * float(((numbers - numbers[0]) / extent).std())) or 1.0
