"""Class-conditional (Mondrian) conformal label sets: each class has a bound of its own.

A row's score falls as its class's share of the vote rises. Few voters leave most classes tied at
no share, so a wider vote parts them. What is still tied is parted at random, or it would be
covered too often.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.kernels import In1D, In2D, Strided2D, inlined, kernel
from vizinho.learn.conformal import bounding_rank, rows_needed
from vizinho.learn.scores import class_share
from vizinho.predict import Outcome, Voters, Voting, as_codes, decide

# On Banking77 with 20 rows a class and k = 5, sets average 34 classes with no wider vote, 7.7
# with 32 neighbours, 5.1 with 64 and 5.0 with 128.
WIDER_VOTE = Voting("classification", 63, "triangular", "mean")
# Each of these is small enough only to part ties in the one before: the wider vote, then chance.
WIDER_WEIGHT, CHANCE_WEIGHT = 1e-4, 1e-12


class Bounds(NamedTuple):
    """The highest score at which each class joins a set, for one coverage."""

    coverage: float
    by_class: Floats
    """And last, for a class that no calibration row has."""
    is_assured: Mask
    unvoted: Ints
    """The classes whose bound is so high that they may join with no vote at all."""


class LabelSets:
    def __init__(
        self, truth: Targets, support: Floats, difficulties: Floats, counts: Mapping[float, int]
    ) -> None:
        self._dtype = truth.dtype
        self._classes, codes = np.unique(as_codes(truth), return_inverse=True)
        stored = np.array([counts[label] for label in self._classes.view(truth.dtype).tolist()])
        self._priors, self._rows = stored / stored.sum(), np.bincount(codes)
        scores = _scores(support, self._priors[codes], difficulties)
        self._scores = scores[np.lexsort((scores, codes))]
        self._latest: Bounds | None = None

    def assured(self, coverage: float) -> Targets:
        """Return the classes for which the coverage holds one by one."""
        return cast("Targets", self._classes[self._bounds(coverage).is_assured].view(self._dtype))

    def of(
        self, voters: Voters, outcome: Outcome, difficulties: Floats, draws: Floats, coverage: float
    ) -> list[Targets]:
        """Return each query's plausible classes, likeliest first. There is at least one."""
        bounds, labels = self._bounds(coverage), as_codes(voters.targets)
        queries, members, scores = _members(
            _widened(voters, outcome, draws), labels, as_codes(outcome.predictions), difficulties,
            self._classes, self._priors, bounds.by_class, bounds.unvoted,
        )  # fmt: skip
        members = members[np.lexsort((scores, queries))].view(self._dtype)
        ends = np.bincount(queries, minlength=len(labels)).cumsum().tolist()
        return [members[start:stop] for start, stop in pairwise([0, *ends])]

    def _bounds(self, coverage: float) -> Bounds:
        """Give the classes that have few rows one bound between them.

        A bound that is a class's single worst row puts it in far too many sets: on Banking77
        with ten rows a class they average 13 classes, and 4.7 with a shared bound.
        """
        if (latest := self._latest) and latest.coverage == coverage:
            return latest
        rows, least, enough = self._rows, rows_needed(coverage), rows_needed(coverage, spare=1)
        is_own = rows >= enough
        shared = self._scores[np.repeat(~is_own, rows)]
        if len(shared) < enough:
            # They are too few even together. The worst of a few rows still covers most of their
            # class; the worst of one or two would only put it in every set.
            shared, is_own = self._scores, rows >= least / 2
        by_class = np.full(len(rows) + 1, np.sort(shared)[bounding_rank(len(shared), coverage) - 1])
        places = rows.cumsum() - rows + bounding_rank(rows, coverage) - 1
        by_class[:-1][is_own] = self._scores[places[is_own]]
        unvoted = np.flatnonzero(by_class[:-1] > 0)
        self._latest = latest = Bounds(coverage, by_class, is_own & (rows >= least), unvoted)
        return latest


def support_for(classes: Targets, voters: Voters, outcome: Outcome, draws: Floats) -> Floats:
    """Return each query's share for the given class, with its ties parted."""
    return class_share(classes, voters, outcome._replace(shares=_widened(voters, outcome, draws)))


def _widened(voters: Voters, outcome: Outcome, draws: Floats) -> Floats:
    own, wider = outcome.shares, decide(voters, WIDER_VOTE).shares
    assert own is not None
    assert wider is not None
    return _added(own, wider, draws)


@kernel()
def _added(own: In2D[Floats], wider: In2D[Floats], draws: In1D[Floats]) -> Floats:
    shares = np.zeros((len(own), max(own.shape[1], wider.shape[1])))
    for q in range(len(own)):
        for j in range(shares.shape[1]):
            share = WIDER_WEIGHT * wider[q, j] if j < wider.shape[1] else 0
            share += own[q, j] if j < own.shape[1] else 0
            shares[q, j] = share * (1 + CHANCE_WEIGHT * draws[q])
    return shares


@inlined
def _score(support: float, prior: float, difficulty: float) -> float:
    """Classes that have no vote score above all others, and the higher the rarer they are."""
    return -support if support else 1 - prior * difficulty


@kernel()
def _scores(support: In1D[Floats], priors: In1D[Floats], difficulties: In1D[Floats]) -> Floats:
    scores = np.empty(len(support))
    for row in range(len(scores)):
        scores[row] = _score(support[row], priors[row], difficulties[row])
    return scores


@inlined
def _place(classes: Ints, label: int) -> int:
    """A class that no calibration row has comes last."""
    place = int(np.searchsorted(classes, label))
    return place if place < len(classes) and classes[place] == label else len(classes)


@kernel()
def _members(
    shares: In2D[Floats], labels: Strided2D[Ints], predictions: In1D[Ints],
    difficulties: In1D[Floats],
    classes: In1D[Ints], priors: In1D[Floats], bounds: In1D[Floats], unvoted: In1D[Ints],
) -> tuple[Ints, Ints, Floats]:  # fmt: skip
    """Return the query, the class and the score of each member of each set."""
    most = len(shares) * (shares.shape[1] + len(unvoted))
    queries, members, scores = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
    last_voted_in, count = np.full(len(bounds), -1), 0
    for q in range(len(shares)):
        first = count
        for j, share in enumerate(shares[q]):
            if share:
                place = _place(classes, labels[q, j])
                last_voted_in[place] = q
                # To leave out a class that has the whole vote would make no set more useful.
                if -share <= bounds[place] or share >= 1:
                    # The prediction comes first among classes that tie with it.
                    lead = WIDER_WEIGHT * (labels[q, j] == predictions[q])
                    queries[count], members[count], scores[count] = q, labels[q, j], -share - lead
                    count += 1
        if count == first:
            j = shares[q].argmax()
            queries[count], members[count], scores[count] = q, labels[q, j], -shares[q, j]
            count += 1
        for place in unvoted:
            score = _score(0, priors[place], difficulties[q])
            if last_voted_in[place] != q and score <= bounds[place]:
                queries[count], members[count], scores[count] = q, classes[place], score
                count += 1
    return queries[:count], members[:count], scores[:count]
