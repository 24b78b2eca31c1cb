"""Class-conditional (Mondrian) conformal label sets: each class has a bound of its own.

A row's score falls as its class's share of the vote rises. Few voters leave most classes tied at
no share, so a wider vote parts them. What is still tied is parted at random, or it would be
covered too often.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.learn.conformal import bounding_rank, rows_needed
from vizinho.learn.dataset import concatenated
from vizinho.learn.scores import class_share, classes_of
from vizinho.predict import Outcome, Voters, Voting, decide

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
        self._classes, codes = classes_of(truth)
        stored = np.array([counts[code] for code in self._classes.tolist()])
        self._priors, self._rows = stored / stored.sum(), np.bincount(codes)
        scores = np.where(support > 0, -support, _unvoted(self._priors[codes], difficulties))
        self._scores = scores[np.lexsort((scores, codes))]
        self._latest: Bounds | None = None

    def assured(self, coverage: float) -> Targets:
        """Return the classes for which the coverage holds one by one."""
        return self._classes[self._bounds(coverage).is_assured]

    def of(
        self, voters: Voters, outcome: Outcome, difficulties: Floats, draws: Floats, coverage: float
    ) -> list[Targets]:
        """Return each query's plausible classes, likeliest first. There is at least one."""
        bounds, classes = self._bounds(coverage), self._classes
        shares = _widened(voters, outcome, draws)
        queries, places = shares.nonzero()
        voted, support = voters.targets[queries, places], shares[queries, places]
        codes = np.searchsorted(classes, voted)
        codes[classes.take(codes, mode="clip") != voted] = len(classes)
        # To leave out a class that has the whole vote would make no set more useful.
        passes = (-support <= bounds.by_class[codes]) | (support >= 1)
        is_likeliest = places == shares.argmax(axis=1)[queries]
        passes |= is_likeliest & (np.bincount(queries, passes) == 0)[queries]
        # The prediction comes first among classes that tie with it.
        support += WIDER_WEIGHT * (voted == outcome.predictions[queries])
        members = queries[passes], voted[passes], support[passes]
        if len(bounds.unvoted):
            scores = _unvoted(self._priors[bounds.unvoted], difficulties[:, None])
            joins = scores <= bounds.by_class[bounds.unvoted]
            columns = np.searchsorted(bounds.unvoted, codes)
            has_vote = bounds.unvoted.take(columns, mode="clip") == codes
            joins[queries[has_vote], columns[has_vote]] = False
            rows, columns = joins.nonzero()
            more = rows, classes[bounds.unvoted[columns]], -scores[joins]
            members = (
                np.concatenate([members[0], more[0]]),
                concatenated([members[1], more[1]]),
                np.concatenate([members[2], more[2]]),
            )
        queries, labels, support = members
        labels = labels[np.lexsort((-support, queries))]
        ends = np.bincount(queries, minlength=len(shares)).cumsum().tolist()
        return [labels[start:stop] for start, stop in pairwise([0, *ends])]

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
    shares = np.zeros((len(own), max(own.shape[1], wider.shape[1])))
    shares[:, : wider.shape[1]] = WIDER_WEIGHT * wider
    shares[:, : own.shape[1]] += own
    return np.asarray(shares * (1 + CHANCE_WEIGHT * draws[:, None]))


def _unvoted(priors: Floats, difficulties: Floats) -> Floats:
    """Score classes that have no vote: above all others, and the higher the rarer they are."""
    return np.asarray(1 - priors * difficulties)
