"""The vote for some instances, from which each output is worked out."""

from typing import Any, NamedTuple

import numpy as np

from vizinho.arrays import Floats, Mask
from vizinho.catalog.neighbours import Neighbours
from vizinho.catalog.target_view import TargetView
from vizinho.learn.scores import class_share
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Outcome, Voters, Voting


class Answer(NamedTuple):
    """One target's vote. Instances with fewer rows than `min_k` have `neighbours` and no more."""

    target: TargetView
    options: PredictOptions
    voting: Voting
    neighbours: Neighbours
    voters: Voters
    outcome: Outcome
    calibration: Any = None
    """The target's `Calibration`, if an option needs it."""
    has_vote: Mask | None = None
    """Which instances `voters` and `outcome` are about, unless all."""
    is_sure: Mask | None = None
    """Which of those are within `min_probability` and `max_novelty`, if either is set."""
    novelty: Floats | None = None
    further: tuple["Answer", ...] = ()
    """These two come with the first target's answer: what all share, and the others' answers."""

    @property
    def size(self) -> int:
        return len(self.neighbours.distances)

    def share_of(self, classes: Any) -> Floats:
        """Return the probability of one class, or of a class for each instance."""
        return class_share(np.atleast_1d(classes), self.voters, self.outcome)

    def by_threshold(self, threshold: float) -> "Answer":
        """Predict the positive class where its probability reaches this, and else the other."""
        if (positive := self.target.positive) is None:  # Another of the targets has two classes.
            return self
        [negative] = self.target.class_counts.keys() - {positive}
        predictions = np.where(self.share_of(positive) >= threshold, positive, negative)
        return self._replace(outcome=self.outcome._replace(predictions=predictions))


def with_gaps(values: Any, is_present: Mask) -> Any:
    """Spread values over the places that have one. A gap is None in a list, and NaN in an array."""
    if isinstance(values, list):
        present = iter(values)
        return [next(present) if has_value else None for has_value in is_present.tolist()]
    spread = np.full((len(is_present), *values.shape[1:]), np.nan)
    spread[is_present] = values
    return spread
