"""The best way of voting under one distance, found by coordinate descent on validation rows."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vizinho.arrays import Ints
from vizinho.learn.tune.losses import Judged, Losses, predict
from vizinho.learn.tune.sample_index import SampleIndex
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tune.training_set import TrainingSet
from vizinho.predict import Voting
from vizinho.predict.decision import with_spacings

# Neighbouring values of k differ by less than the noise in comparing them.
KS = (1, 2, 3, 5, 8, 12, 20, 32, 48, 64, 100, 160, 250, 500)
# Kriging's work grows with the cube of k. `linear` needs as many offsets.
MAX_OFFSETS = 64
NUGGETS = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
# Length scales are the usual distance to this neighbour, times a power of two.
USUAL_NEIGHBOUR = 20
# Wider than this, a local fit makes every prediction slow, and has too few neighbours to pay.
MAX_LINEAR_WIDTH = 64
# A smaller k is as good if it loses no more than this share more, which users would not notice.
AS_GOOD = 0.002

Axes = Mapping[str, Sequence[Any]]


def find_voters(index: SampleIndex, places: Ints) -> Iterator[Judged]:
    """Find the voters that any way of voting may need."""
    for piece, voters in index.search(places, KS[-1], MAX_OFFSETS):
        voters = with_spacings(voters, MAX_OFFSETS)
        if index.width > MAX_LINEAR_WIDTH or voters.keys is not None:
            voters = voters._replace(offsets=None, keys=None)
        yield Judged.of(index.rows, piece, voters)


class VotingSearch:
    def __init__(self, rows: TrainingSet, pieces: Iterable[Judged]) -> None:
        self._rows, self._pieces = rows, list(pieces)
        self.places = np.concatenate([piece.places for piece in self._pieces])
        self._tried: dict[Voting, Losses] = {}

    def losses(self, voting: Voting) -> Losses:
        if voting not in self._tried:
            predicted = predict(self._rows, self._pieces, voting)
            self._tried[voting] = Losses.of(self._rows, self.places, predicted)
        return self._tried[voting]

    def finalists(self, budget: TimeBudget) -> list[Voting]:
        """Return the best of each kind of voting that there is time for, with its smallest k."""
        found: list[tuple[Voting, Axes]] = []
        for start, axes in self._kinds():
            budget.announce("comparing ways of voting")
            if found and not budget.left:
                break
            # The first goes all the way, however short the time: its start is only a guess.
            allowed = budget if found else replace(budget, seconds=math.inf)
            found.append((self._descend(start, axes, allowed), axes))
        return [self._with_fewest(voting, axes["k"]) for voting, axes in found]

    def _kinds(self) -> Iterator[tuple[Voting, Axes]]:
        """Yield where to start, and the values that each field may take."""
        voters = [piece.voters[0] for piece in self._pieces]
        distances = np.concatenate([one.distances[:, :USUAL_NEIGHBOUR] for one in voters])
        apart = distances[(distances > 0) & (distances < np.inf)]
        usual = float(np.median(apart)) if len(apart) else 1.0

        def lengths(powers: Iterable[float]) -> list[float]:
            return [float(f"{usual * 2**power:.3g}") for power in powers]

        ks = [k for k in KS if k <= voters[0].distances.shape[1]]
        near = [k for k in ks if k <= MAX_OFFSETS]
        start = Voting("regression", ks[-1], "exponential", "mean")
        scales = lengths(np.arange(-8, 4, 0.5))
        yield start._replace(length_scale=scales[13]), {"length_scale": scales, "k": ks}

        scales = lengths(range(-2, 7))
        kriging = Voting("regression", near[-2:][0], "kriging", "mean", scales[4], 0.03)
        yield kriging, {"nugget": NUGGETS, "length_scale": scales, "k": near}
        # Only this lets an exact duplicate decide alone.
        yield Voting("regression", near[-3:][0], "distance_squared", "mean"), {"k": ks}
        has_numbers = any(target.task == "regression" for target in self._rows.targets)
        if has_numbers and voters[0].offsets is not None:
            yield Voting("regression", near[-1], "distance_squared", "linear"), {"k": near}

    def _descend(self, best: Voting, axes: Axes, budget: TimeBudget) -> Voting:
        """Move one field at a time to a neighbouring value, for as long as the loss falls."""
        start = None
        while start != best:
            start = best
            for field, values in axes.items():
                for way in (-1, 1):
                    at = values.index(getattr(best, field)) + way
                    while 0 <= at < len(values) and budget.left:
                        other = best._replace(**{field: values[at]})
                        if self.losses(other).total >= self.losses(best).total:
                            break
                        best, at = other, at + way
        return best

    def _with_fewest(self, best: Voting, ks: Sequence[int]) -> Voting:
        least = self.losses(best).total
        for k in reversed(ks[: ks.index(best.k)]):
            least = min(least, loss := self.losses(best._replace(k=k)).total)
            if loss > least * (1 + AS_GOOD):
                break
            best = best._replace(k=k)
        return best
